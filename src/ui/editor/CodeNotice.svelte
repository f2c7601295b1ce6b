<!-- For wherever the settings' plugin is trained, queued or shared. -->
<script lang="ts">
  import { normalisedCode } from '../../plugins/settings.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { codeFiles, tidied } from './code-files.svelte.ts';

  const plugin = $derived(settings.ownCode?.plugin);
  const shown = $derived(codeFiles.open && tidied(codeFiles.open));
  const held = $derived(`${plugin?.name === shown?.name ? 'another version of ' : ''}${plugin?.name}`);
</script>

{#if plugin && shown && !settings.controls && shown.code !== normalisedCode(plugin.code)}
  <p class="notice" data-testid="code-notice">
    {#if route.view === 'editor'}
      Train, Experiments and Share still have {held}. The buttons above give them the code on screen, once it runs.
    {:else}This uses {held}, and not the code in the <a href="#editor">Editor</a>.{/if}
  </p>
{/if}
