<script lang="ts">
  const { label, text }: { label: string; text: string } = $props();

  let input: HTMLInputElement;
  let copied = $state<string>();

  /** Where the clipboard is closed to the page, the text is at least selected. */
  async function copy(): Promise<void> {
    input.select();
    copied = await navigator.clipboard?.writeText(text).then(
      () => text,
      () => undefined,
    );
  }
</script>

<div class="fields">
  <label class="labelled grows">{label}<input type="text" readonly value={text} bind:this={input} /></label>
  <button onclick={copy}>{copied === text ? 'Copied' : 'Copy'}</button>
</div>
