<script lang="ts">
  import { PLUGIN_PRESET } from '../../training/config/presets.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { presetsOf, TASKS } from '../train/gallery.ts';

  const { withPlugin }: { withPlugin?: boolean } = $props();

  const offersPlugin = $derived(
    withPlugin ?? (settings.preset === PLUGIN_PRESET || settings.ownCode?.parts.includes('environment')),
  );
</script>

{#if offersPlugin}<option value={PLUGIN_PRESET}>Your environment: From reward alone</option>{/if}
{#each TASKS as task (task.env)}
  <optgroup label={task.title}>
    {#each presetsOf(task) as { name, title } (name)}<option value={name}>{title}</option>{/each}
  </optgroup>
{/each}
