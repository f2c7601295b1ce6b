<script lang="ts">
  import { untrack } from 'svelte';
  import type { Band } from '../../training/comparison/chart.ts';
  import { contendersOf, unitOf, withLeaders } from '../../training/comparison/contenders.ts';
  import { configDifferences } from '../../training/comparison/differences.ts';
  import { methodsIn, pairedDifferences, seedsToAdd } from '../../training/comparison/paired.ts';
  import { addedSeedsNote, reportBundle } from '../../training/comparison/report.ts';
  import { trialRows, TRIALS_CAPTION } from '../../training/comparison/tuning.ts';
  import type { StoredExperiment } from '../../workers/run-store/database.ts';
  import DeleteButton from '../components/DeleteButton.svelte';
  import TextTable from '../components/TextTable.svelte';
  import { fileName, saveFile } from '../save-file.ts';
  import { allows } from '../state/run-status.ts';
  import { runs } from '../state/runs.svelte.ts';
  import Comparison from './Comparison.svelte';
  import { experiments, membersOf, revisionOf } from './experiments.svelte.ts';
  import { saveMetrics } from './exports.ts';
  import { histories } from './histories.svelte.ts';
  import MemberList from './MemberList.svelte';
  import PairedAnswer from './PairedAnswer.svelte';
  import QueueProgress from './QueueProgress.svelte';

  const { experiment }: { experiment: StoredExperiment } = $props();

  const { name, runs: members, planned, tuning, addedSeeds } = $derived(experiment);
  const withTrials = $derived(membersOf(experiment));
  const place = $derived(experiments.waiting.findIndex(({ id }) => id === experiment.id));
  const measured = $derived(histories.measured(members));
  const finished = $derived(measured.filter(({ history }) => history.after));
  const unit = $derived(unitOf(members[0].config));
  const differences = $derived(configDifferences(members));
  const prolonged = $derived(members.filter((member) => histories.isProlonged(member)));
  const statuses = $derived(members.filter((one) => !prolonged.includes(one)).map(({ id }) => runs.statusOf(id)));
  const done = $derived(statuses.filter((status) => status === 'finished').length);
  const isBusy = $derived(
    [...statuses, ...(tuning?.trials ?? []).map(({ id }) => runs.statusOf(id))].some(
      (status) => status && !allows(status, 'delete'),
    ),
  );
  const isOpen = $derived(planned && done < statuses.length);
  const versions = $derived(String([revisionOf(experiment), withTrials.map(({ id }) => histories.versionOf(id))]));
  const trials = $derived(histories.measured(tuning?.trials ?? []).filter(({ history }) => history.after));
  const tuned = $derived(tuning && trials.length === tuning.trials.length ? { path: tuning.path, trials } : undefined);
  const contenders = $derived(contendersOf(finished, unit, experiments.scripted));
  let baseline = $state<string>();
  const paired = $derived(pairedDifferences(contenders, baseline));
  const isComplete = $derived(!isOpen && finished.length === done);
  const moreSeeds = $derived(seedsToAdd(paired, [...new Set(members.map(({ config }) => config.seed))]));
  const doing = $derived.by(() => {
    if (place > 0) return 'Waiting';
    if (place === 0 && experiments.queue.state === 'stopping') return 'Stopping';
    if (place === 0) {
      return tuning?.isDone === false ? `Tuning, ${trials.length} of ${tuning.trials.length}` : 'Running';
    }
    if (isBusy) return statuses.includes('elsewhere') ? 'Running in another tab' : 'Running';
    if (done === statuses.length) return 'Finished';
    return planned ? 'Stopped' : 'The others were deleted';
  });

  $effect(() => {
    void versions;
    untrack(() => void experiments.load(experiment));
  });

  async function saveReport(band: Band): Promise<void> {
    const comparison = { runs: finished, contenders, baseline, band, tuning: tuned, addedSeeds };
    saveFile(`${fileName(name)}.zip`, await reportBundle(comparison), 'application/zip');
  }
</script>

<section class="card" aria-labelledby="experiment-title">
  <div class="row spread">
    <div class="title">
      <h2 id="experiment-title">{name}</h2>
      <p class="note" data-testid="experiment">{done} of {members.length} runs · {doing}</p>
    </div>
    <div class="row">
      {#if place >= 0}<button class="small" onclick={() => experiments.stop(experiment)}>Stop</button>
      {:else}
        {#if isOpen && !isBusy}<button class="small" onclick={() => experiments.enqueue(experiment)}>
            Go on
          </button>{/if}
        <DeleteButton
          what="this experiment{planned ? ' and its runs' : ''}"
          act={() => experiments.delete(experiment)}
        />
      {/if}
    </div>
  </div>
  {#if isOpen}<QueueProgress label="Progress of the experiment" members={withTrials} />{/if}
  {#each prolonged as { id, label, config } (id)}
    <p class="notice">{label}, seed {config.seed} has been given another budget since, so it is left out.</p>
  {/each}
  <Comparison
    title={name}
    {contenders}
    drawn={contendersOf(withLeaders(measured), unit)}
    {unit}
    end={members[0].config.budget[unit]}
  >
    {#snippet further(band)}
      <button class="small" onclick={() => saveMetrics(fileName(name), finished)}>JSONL</button>
      <button class="small primary" onclick={() => saveReport(band)}>Whole report</button>
    {/snippet}
  </Comparison>
  {#if !planned}<p class="note">
      These runs were not planned together. Check below that their budgets and tasks are equal.
    </p>{/if}
  <MemberList members={withTrials} />
</section>
{#if paired.length > 0}
  <PairedAnswer
    differences={paired}
    labels={methodsIn(contenders).map(({ label }) => label)}
    chooseBaseline={(label) => (baseline = label)}
    {isComplete}
  >
    {#if addedSeeds}<p class="note">{addedSeedsNote(addedSeeds)}</p>{/if}
    {#if planned && isComplete && place < 0 && moreSeeds.length > 0}
      <div class="row">
        <button onclick={() => experiments.addSeeds(experiment, moreSeeds)}>
          Add {moreSeeds.length} seed{moreSeeds.length === 1 ? '' : 's'}
        </button>
      </div>
    {/if}
  </PairedAnswer>
{/if}
{#if tuned}
  <section class="card" aria-labelledby="tuning-title">
    <h2 id="tuning-title">Tuning</h2>
    <TextTable label="Tuning trials" {...trialRows(tuned.trials, tuned.path)} />
    <p class="note">{TRIALS_CAPTION}</p>
  </section>
{/if}
{#if differences.rows.length > 0}
  <section class="card" aria-labelledby="differences-title">
    <h2 id="differences-title">Where the configs differ</h2>
    <TextTable
      label="Differences"
      header={['Setting', ...differences.labels]}
      rows={differences.rows.map(({ path, values }) => [path, ...values])}
    />
  </section>
{/if}

<style>
  .title {
    flex: 1 1 12rem;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
