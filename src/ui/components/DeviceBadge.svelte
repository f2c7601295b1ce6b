<script lang="ts">
  import { CPU_DESCRIPTION, describeAdapter, findAdapter } from '../../kernels/adapter.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  const probe = $derived(findAdapter(settings.device, async () => navigator.gpu));
  const used = $derived(runs.selected?.isLive && runs.selected.device);
</script>

<p class="note" data-testid="device">
  {#await probe}
    Looking for a GPU…
  {:then adapter}
    {#if used}
      <strong>{used}</strong>
    {:else if adapter && settings.device === 'auto'}
      <strong>{describeAdapter(adapter)} or the CPU</strong> · a short check picks for each model
    {:else}
      <strong>{adapter ? describeAdapter(adapter) : CPU_DESCRIPTION}</strong>
    {/if}
    {#if !adapter && settings.device === 'auto'}· this browser offers no hardware GPU{/if}
  {:catch}
    <strong>No WebGPU adapter</strong> · choose another device in Settings
  {/await}
</p>

<style>
  strong {
    color: var(--text);
    font-weight: 600;
  }
</style>
