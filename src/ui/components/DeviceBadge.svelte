<script lang="ts">
  import { settings } from '../state/settings.svelte.ts';
  import { trainer } from '../state/trainer.ts';
  import { training } from '../state/training.svelte.ts';

  const probe = $derived(trainer.describeDevice(settings.device));
</script>

<p class="note" data-testid="device">
  {#await probe}
    Looking for a GPU…
  {:then { kind, description }}
    <strong>{(training.pace && training.current?.device) || description}</strong>
    {#if kind === 'cpu' && settings.device === 'auto'}· this browser offers no hardware GPU{/if}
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
