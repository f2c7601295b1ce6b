<script lang="ts">
  import { groupBy, sum } from '../../core/arrays.ts';
  import { storageText } from '../../core/format.ts';
  import type { StoredRun } from '../../workers/run-store/database.ts';
  import FileButton from '../components/FileButton.svelte';
  import RunRow from '../runs/RunRow.svelte';
  import { offline } from '../state/offline.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { storedRuns } from '../state/stored-runs.svelte.ts';

  let chosenIds = $state.raw<string[]>([]);
  let space = $state.raw<{ usage?: number; quota?: number; isKept: boolean }>();

  const chosen = $derived(chosenIds.flatMap((id) => storedRuns.find(id) ?? []));
  const shelves = $derived(groupBy(storedRuns.runs, ({ experiment }) => experiment));
  const bytes = $derived(sum(storedRuns.runs.flatMap((run) => Object.values(run.bytes))));

  $effect(() => void (route.view === 'runs' && storedRuns.refresh()));
  $effect(() => {
    void bytes;
    if (route.view !== 'runs' || !navigator.storage) return;
    Promise.all([navigator.storage.estimate(), navigator.storage.persisted()]).then(
      ([estimate, isKept]) => (space = { ...estimate, isKept }),
      () => undefined,
    );
  });

  async function compare(): Promise<void> {
    await storedRuns.work(async () => {
      if (chosen.length < 2) throw new Error('Tick two finished runs or more to compare them.');
      if (groupBy(chosen, ({ env }) => env).size > 1) {
        throw new Error('These runs play different environments. Choose runs of one.');
      }
      await (await import('../experiments/experiments.svelte.ts')).experiments.gather(chosen);
      route.go('experiments');
    });
  }
</script>

{#snippet list(runs: StoredRun[], label: string)}
  <ul aria-label={label}>
    {#each runs as run (run.id)}
      <RunRow
        {run}
        chosen={chosenIds.includes(run.id)}
        choose={(on) => (chosenIds = on ? [...chosenIds, run.id] : chosenIds.filter((id) => id !== run.id))}
      />
    {/each}
  </ul>
{/snippet}

<section class="card" aria-labelledby="runs-title" aria-busy={storedRuns.working}>
  <div class="row spread">
    <div>
      <h2 id="runs-title">Your runs</h2>
      <p class="note" data-testid="storage">
        They take {storageText(bytes)} before compression.
        {#if space?.quota}The site uses {storageText(space.usage ?? 0)} of the {storageText(space.quota)} that this browser
          allows.{/if}
        {#if offline.ready}It works offline.{/if}
      </p>
    </div>
    <div class="row">
      {#if storedRuns.runs.length > 1}<button onclick={compare}>Compare the ticked</button>{/if}
      {#if storedRuns.runs.length > 0}<button onclick={() => storedRuns.exportAll()}>Export all</button>{/if}
      <FileButton label="Import runs" accept=".zip,.safetensors" multiple take={(files) => storedRuns.import(files)} />
      <FileButton label="Import a folder" take={(files) => storedRuns.importFolder(files)} />
    </div>
  </div>
  {#if storedRuns.fault}<p class="alert" role="alert">{storedRuns.fault}</p>{/if}
  {#if storedRuns.runs.length === 0}
    <div class="empty">
      <h3>No runs yet.</h3>
      <p>
        Every run is kept here as it trains, with its last checkpoint and its best. A file from <code>
          gymlet export
        </code> can be dropped here too.
      </p>
    </div>
  {:else}
    {#if shelves.has(undefined)}{@render list(shelves.get(undefined)!, 'Stored runs')}{/if}
    {#each shelves as [experiment, runs] (experiment)}
      {#if experiment}
        <details>
          <summary>
            {runs[0].detail} <span class="note">{runs.length} {runs.length === 1 ? 'run' : 'runs'}</span>
          </summary>
          {@render list(runs, runs[0].detail)}
        </details>
      {/if}
    {/each}
    <p class="note">
      The rates are on held-out tasks. The best was picked by that rate, so it flatters a little.
      {#if !space?.isKept}The browser may clear these runs when its disk runs short, and Safari after a week without a
        visit unless Gymlet is installed, so export what matters.{/if}
    </p>
  {/if}
</section>

<style>
  summary {
    padding-block: 0.6rem;
    border-top: 1px solid var(--line);
    font-weight: 620;
    cursor: pointer;
    overflow-wrap: anywhere;
  }
  summary span {
    font-weight: 400;
  }
</style>
