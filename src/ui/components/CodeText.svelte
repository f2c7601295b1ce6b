<script lang="ts">
  const { code }: { code: string } = $props();

  /** Invisible characters could make code read as other than it runs. */
  const visible = $derived(
    code.replace(/[\p{Cf}\u2028\u2029\r]/gu, (character) => `⟨U+${character.codePointAt(0)!.toString(16)}⟩`),
  );
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (text that scrolls must be reachable by keyboard) -->
<pre tabindex="0" role="group" aria-label="Code">{visible}</pre>

<style>
  pre {
    max-height: 45vh;
    margin: 0;
    padding: 0.7rem 0.9rem;
    overflow-y: auto;
    border-radius: 0.5rem;
    background: var(--sunken);
    font-family: var(--mono);
    font-size: 0.8rem;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
