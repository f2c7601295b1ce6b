<!-- Everything here acts on the one run that it names. -->
<script lang="ts">
  import { stallOf } from '../../training/stalls.ts';
  import ActionButton from '../components/ActionButton.svelte';
  import { route } from '../state/route.svelte.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { allows } from '../state/run-status.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import GoOnForm from './GoOnForm.svelte';
  import RunProgress from './RunProgress.svelte';

  const { run }: { run: RunRecord } = $props();

  let isChanging = $state(false);
  const toggle = $derived(allows(run.status, 'pause') || run.status === 'stopping' ? 'pause' : 'resume');
  const isHalted = $derived(allows(run.status, 'change'));

  const stall = $derived(stallOf(run.config, run.metrics, run.status === 'finished'));

  function copySettings(): void {
    settings.copyFrom(run.config, run.card.preset, `The next run has the settings of ${run.title}.`);
    route.go('train');
  }

  function startFromWeights(): void {
    settings.startFrom({ id: run.id, name: run.title }, run.config, run.card.preset);
    route.go('train');
  }
</script>

<section class="card" aria-label="Run controls">
  <div class="bar">
    <div class="name">
      <h2>{run.title}</h2>
      <p class="note">{run.card.detail}</p>
    </div>
    <div class="progress"><RunProgress {run} /></div>
    <div class="row">
      <ActionButton
        label={toggle === 'pause' ? 'Pause' : 'Resume'}
        enabled={runs.allows(run, toggle)}
        primary={run.status === 'interrupted'}
        act={() => runs.command(run, toggle)}
      />
      <ActionButton label="Step" enabled={runs.allows(run, 'step')} act={() => runs.command(run, 'step')} />
      <ActionButton label="Stop" enabled={runs.allows(run, 'stop')} act={() => runs.command(run, 'stop')} />
    </div>
  </div>
  <div class="row more">
    {#if run.savedIteration !== undefined}
      <a href="#try">Try its agent</a>
      <button class="small" onclick={() => runs.download(run)}>Download</button>
    {/if}
    {#if !settings.controls}<button class="small" onclick={copySettings}>Copy its settings</button>{/if}
    {#if !settings.controls && run.savedIteration !== undefined && run.kind !== 'chat'}
      <button class="small" onclick={startFromWeights}>Start a run from its weights</button>
    {/if}
    {#if isHalted}
      <button class="small" aria-expanded={isChanging} onclick={() => (isChanging = !isChanging)}>
        {run.status === 'finished' ? 'Train it further' : 'Change and resume'}
      </button>
    {/if}
    {#if run.activity}<p class="note activity" data-testid="activity">{run.activity.text}</p>{/if}
  </div>
  {#if isHalted && isChanging}<GoOnForm {run} ondone={() => (isChanging = false)} />{/if}
  {#if run.fault}<p class="alert" role="alert">{run.fault}</p>{/if}
  {#if run.status === 'interrupted'}
    <p class="notice" data-testid="notice">
      Run {run.title} was interrupted. Resume goes on from {run.heldOut.length > 0
        ? `iteration ${run.savedIteration}`
        : `step ${run.warmSteps} of the warm start`}.
    </p>
  {:else if run.notice}<p class="notice" data-testid="notice">{run.notice}</p>{/if}
  {#if stall}<p class="notice" aria-live="polite" data-testid="stall">{stall.message}</p>{/if}
  {#if run.remark}<p class="note">{run.remark}</p>{/if}
  {#if isHalted && runs.active}
    <p class="note">It can go on once {runs.active.title} has finished or been stopped.</p>
  {/if}
</section>

<style>
  .card {
    gap: 0.6rem;
    padding-block: 0.8rem;
  }
  .bar {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0.8rem 1.75rem;
  }
  .name {
    flex: 0 1 24rem;
    min-width: 0;
    overflow-wrap: anywhere;
  }
  h2 {
    font-size: 1.25rem;
  }
  .progress {
    flex: 1 1 16rem;
  }
  .more {
    font-size: 0.9rem;
  }
  .activity {
    flex: 1 1 12rem;
    min-width: 0;
  }
</style>
