<script lang="ts">
  import { CPU_DESCRIPTION, describeAdapter, findAdapter } from '../../kernels/adapter.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  const probe = $derived(findAdapter(settings.device, async () => navigator.gpu));
</script>

<p class="note" data-testid="device">
  {#await probe}
    Looking for a GPU…
  {:then adapter}
    <strong>
      {(runs.selected?.isLive && runs.selected.device) || (adapter ? describeAdapter(adapter) : CPU_DESCRIPTION)}
    </strong>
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
