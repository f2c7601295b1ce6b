<script lang="ts">
  import { chosenFiles } from '../dropped-files.ts';
  import { access } from '../state/access.svelte.ts';

  interface Props {
    label: string;
    /** Matches a file of the wanted folder, which may lie inside the chosen one. */
    marker: RegExp;
    disabled?: boolean;
    choose: (name: string) => void;
  }
  const { label, marker, disabled, choose }: Props = $props();

  let input: HTMLInputElement;

  function take(): void {
    if (input.files?.length) choose(access.add(chosenFiles(input.files), marker));
    input.value = '';
  }
</script>

<button type="button" {disabled} onclick={() => input.click()}>{label}</button>
<input hidden type="file" webkitdirectory bind:this={input} onchange={take} />
