<!-- From code that runs to a run or an experiment. -->
<script lang="ts">
  import { LOSS_PRESET, PLUGIN_PRESET } from '../../training/config/presets.ts';
  import ActionButton from '../components/ActionButton.svelte';
  import PresetOptions from '../components/PresetOptions.svelte';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { startDraft } from '../train/start-draft.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { adopt } from './adoption.ts';
  import { compareLabel, designComparison } from './baseline.ts';
  import type { CodeFile } from './code-files.svelte.ts';
  import CodeNotice from './CodeNotice.svelte';
  import type { Trial } from './trial.ts';

  const { file, trial, state }: { file: CodeFile; trial?: Trial; state: 'trying' | 'broken' | 'ready' } = $props();

  const parts = $derived(trial?.parts ?? []);
  const isSetFunction = $derived(parts.includes('setFunction') && !parts.includes('estimator'));
  /** An idea is best tried first where the answer comes in seconds. */
  const suited = $derived.by(() => {
    if (parts.includes('environment')) return PLUGIN_PRESET;
    if (isSetFunction) return 'rosa-bandit';
    return parts.includes('loss') ? LOSS_PRESET : 'alfworld-quick';
  });
  /** Another task's settings count on a warm start, and that preset needs an environment. */
  const keepsDraft = $derived(
    !settings.isUntouched && (settings.preset === PLUGIN_PRESET) === parts.includes('environment'),
  );
  let preset = $derived(keepsDraft ? settings.preset : suited);
  const isReady = $derived(state === 'ready');

  function use(): void {
    if (preset !== settings.preset) settings.choosePresetUndoably(preset, file.name);
    adopt(file, trial!);
  }

  function train(): void {
    use();
    void startDraft();
  }

  function compare(): void {
    use();
    designComparison(file, trial!);
    route.go('experiments');
  }
</script>

<section class="card" aria-label="Use it">
  <div class="fields">
    <label class="labelled grows">
      {parts.includes('environment') ? 'With the model and batch of' : 'On the task'}
      <select bind:value={preset}><PresetOptions withPlugin={parts.includes('environment')} /></select>
    </label>
    <ActionButton primary label="Train with it" enabled={isReady && !runs.active} act={train} />
    <ActionButton label={compareLabel(file, trial)} enabled={isReady} act={compare} />
  </div>
  {#if runs.active}<p class="note">{runs.active.title} is under way. Stop it to start another.</p>{/if}
  {#if state !== 'trying'}<CodeNotice />{/if}
</section>

<style>
  .fields > .grows {
    flex-basis: 100%;
  }
  .fields > :global(button) {
    flex: auto;
  }
</style>
