<script lang="ts">
  import { CPU_DESCRIPTION, describeAdapter, findAdapter } from '../../kernels/adapter.ts';
  import { offline } from '../state/offline.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  /** The service worker can give a page the headers for threads, but only from its next load on. */
  const isReloadFaster = $derived(offline.ready && !crossOriginIsolated && navigator.hardwareConcurrency > 1);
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
    {#if !adapter && isReloadFaster}· a reload will use all cores{/if}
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
