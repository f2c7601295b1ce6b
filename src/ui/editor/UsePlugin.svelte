<!-- From code that runs to a run or an experiment. -->
<script lang="ts">
  import { algorithmsFor } from '../../training/config/plugin-use.ts';
  import PresetOptions from '../components/PresetOptions.svelte';
  import { design } from '../experiments/design.svelte.ts';
  import { consent } from '../state/consent.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import type { Source } from './draft.svelte.ts';
  import type { Trial } from './trial.ts';

  const { source, trial, ready }: { source: Source; trial?: Trial; ready: boolean } = $props();

  const parts = $derived(trial?.parts ?? []);
  const isSetFunction = $derived(parts.includes('setFunction') && !parts.includes('estimator'));
  /** An idea is best tried first where the answer comes in seconds. */
  let preset = $derived(!settings.isUntouched ? settings.preset : isSetFunction ? 'rosa-bandit' : 'alfworld-quick');
  const isFree = $derived(ready && !runs.active);

  function adopt(): void {
    if (preset !== settings.preset) settings.choosePreset(preset);
    consent.trust(source);
    const plugin = { ...source, settings: {}, reward: parts.includes('reward') };
    settings.usePlugin({ plugin, parts, defaults: trial!.defaults });
  }

  function train(): void {
    adopt();
    void runs.start().then((run) => run && route.go('run'));
  }

  function compare(): void {
    adopt();
    const own = algorithmsFor(parts);
    design.methods = [...own, isSetFunction ? 'rosa' : 'grpo'];
    design.sweeps =
      own.length === 0 && parts.includes('reward') ? [{ path: 'plugin.reward', values: 'true, false' }] : [];
    route.go('experiments');
  }
</script>

<section class="card" aria-label="Use it">
  <div class="fields">
    <label class="labelled grows">
      {parts.includes('environment') ? 'With the model and batch of' : 'On the task'}
      <select bind:value={preset}><PresetOptions /></select>
    </label>
    <button class="primary" aria-disabled={!isFree} onclick={() => isFree && train()}>Train with it</button>
    <button aria-disabled={!isFree} onclick={() => isFree && compare()}>
      Compare with {isSetFunction ? 'ROSA' : 'GRPO'}
    </button>
  </div>
  {#if runs.active}<p class="note">{runs.active.title} is under way. Stop it to start another.</p>{/if}
</section>

<style>
  .fields > .grows {
    flex-basis: 100%;
  }
  button {
    flex: auto;
  }
</style>
