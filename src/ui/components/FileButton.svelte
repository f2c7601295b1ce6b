<script lang="ts">
  interface Props {
    label: string;
    /** Without it, a folder is chosen. */
    accept?: string;
    multiple?: boolean;
    small?: boolean;
    take: (files: File[]) => unknown;
  }
  const { label, accept, multiple, small, take }: Props = $props();

  let input: HTMLInputElement;

  function chosen(): void {
    if (input.files?.length) void take([...input.files]);
    input.value = '';
  }
</script>

<button class={{ small }} onclick={() => input.click()}>{label}</button>
<input hidden type="file" {accept} {multiple} webkitdirectory={!accept} bind:this={input} onchange={chosen} />
