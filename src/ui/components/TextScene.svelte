<!-- For a plugin's environment, of which the page knows only the text. -->
<script lang="ts">
  import type { PictureProps } from '../picture-props.ts';

  const { steps }: PictureProps = $props();
</script>

<p>{steps.at(-1)?.observation ?? 'The episode begins.'}</p>

<style>
  p {
    height: 4rem;
    padding: 0.6rem 0.8rem;
    overflow: hidden;
    border-radius: 0.5rem;
    background: var(--sunken);
    overflow-wrap: anywhere;
    white-space: pre-line;
  }
</style>
