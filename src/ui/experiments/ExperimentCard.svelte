<script lang="ts">
  import { untrack } from 'svelte';
  import { mean } from '../../core/arrays.ts';
  import { contendersOf, unitOf, withLeaders } from '../../training/comparison/contenders.ts';
  import { configDifferences } from '../../training/comparison/differences.ts';
  import type { StoredExperiment } from '../../workers/run-store/database.ts';
  import DeleteButton from '../components/DeleteButton.svelte';
  import TextTable from '../components/TextTable.svelte';
  import { fileName } from '../save-file.ts';
  import { storedRuns } from '../state/stored-runs.svelte.ts';
  import Comparison from './Comparison.svelte';
  import { experiments } from './experiments.svelte.ts';
  import { saveMetrics } from './exports.ts';

  const { experiment }: { experiment: StoredExperiment } = $props();

  const { name, runs, planned } = $derived(experiment);
  const place = $derived(experiments.waiting.findIndex(({ id }) => id === experiment.id));
  const measured = $derived(experiments.measuredRuns(experiment));
  const finished = $derived(measured.filter(({ history }) => history.after));
  const unit = $derived(unitOf(runs[0].config));
  const differences = $derived(configDifferences(runs));
  const storedCount = $derived(runs.filter(({ id }) => storedRuns.find(id)?.state === 'finished').length);
  const done = $derived(Math.max(storedCount, finished.length));
  const activity = $derived(runs.map(({ id }) => experiments.queue.standings[id]?.activity).find(Boolean));
  const doing = $derived(
    place > 0
      ? 'Waiting'
      : place === 0
        ? experiments.queue.state === 'stopping'
          ? 'Stopping'
          : 'Running'
        : done === runs.length
          ? 'Finished'
          : planned
            ? 'Stopped'
            : 'The others were deleted',
  );

  $effect(() => {
    void [experiment.id, storedCount];
    untrack(() => void experiments.load(experiment));
  });
</script>

<section class="card" aria-labelledby="experiment-title">
  <div class="row spread">
    <div class="title">
      <h2 id="experiment-title">{name}</h2>
      <p class="note" data-testid="experiment">{done} of {runs.length} runs · {doing}</p>
    </div>
    <div class="row">
      {#if place >= 0}<button class="small" onclick={() => experiments.stop(experiment)}>Stop</button>
      {:else}
        {#if planned && done < runs.length}<button class="small" onclick={() => experiments.enqueue(experiment)}>
            Go on
          </button>{/if}
        <DeleteButton
          what="this experiment{planned ? ' and its runs' : ''}"
          act={() => experiments.delete(experiment)}
        />
      {/if}
    </div>
  </div>
  {#if planned && done < runs.length}<progress
      aria-label="Progress of the experiment"
      value={mean(runs.map(({ id }) => experiments.progressOf(id)))}
    ></progress>{/if}
  {#if activity && place === 0}<p class="note activity">{activity}</p>{/if}
  <Comparison
    title={name}
    contenders={contendersOf(finished, unit, experiments.scriptedFor(experiment))}
    drawn={contendersOf(withLeaders(measured), unit)}
    {unit}
    end={runs[0].config.budget[unit]}
  >
    <button class="small" onclick={() => saveMetrics(fileName(name), finished)}>JSONL</button>
  </Comparison>
  {#if !planned}<p class="note">
      These runs were not planned together. Check below that their budgets and tasks are equal.
    </p>{/if}
</section>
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
