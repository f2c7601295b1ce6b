<!-- For wherever the settings' plugin is trained, queued or shared. -->
<script lang="ts">
  import { normalisedCode } from '../../plugins/settings.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { codeFiles, tidied } from './code-files.svelte.ts';

  const plugin = $derived(settings.ownCode?.plugin);
  const shown = $derived(codeFiles.open && tidied(codeFiles.open));
</script>

{#if plugin && shown && !settings.controls && shown.code !== normalisedCode(plugin.code)}
  <p class="notice" data-testid="code-notice">
    New runs, experiments and links use {plugin.name === shown.name ? 'another version of ' : ''}{plugin.name}, and not
    the code {#if route.view === 'editor'}on screen.{:else}in the <a href="#editor">Editor</a>.{/if}
  </p>
{/if}

<style>
  p {
    overflow-wrap: anywhere;
  }
</style>
