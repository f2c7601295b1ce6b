<script lang="ts">
  import Designer from '../experiments/Designer.svelte';
  import ExperimentCard from '../experiments/ExperimentCard.svelte';
  import { experiments } from '../experiments/experiments.svelte.ts';
  import { route } from '../state/route.svelte.ts';

  const { all, shown } = $derived(experiments);
</script>

<div class="sides">
  <div class="stack">
    {#if route.view === 'experiments'}<Designer />{/if}
    {#if all.length > 1}
      <section class="card" aria-labelledby="earlier-title">
        <h2 id="earlier-title">Your experiments</h2>
        {#each all as { id, name, created, runs } (id)}
          <button aria-pressed={id === shown?.id} onclick={() => (experiments.shownId = id)}>
            {name}
            <span class="note">
              {runs.length} runs · {new Date(created).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}
              {experiments.waiting.some((queued) => queued.id === id) ? '· queued' : ''}
            </span>
          </button>
        {/each}
      </section>
    {/if}
  </div>
  <div class="stack">
    {#each [...experiments.queue.faults, experiments.fault ?? []].flat() as fault, i (i)}<p class="alert" role="alert">
        {fault}
      </p>{/each}
    {#if experiments.queue.device?.why}<p class="note">{experiments.queue.device.why}</p>{/if}
    {#if shown}
      {#if route.view === 'experiments'}<ExperimentCard experiment={shown} />{/if}
    {:else}
      <div class="card empty">
        <h2>One run is an anecdote.</h2>
        <p>
          Queue a few methods on a few seeds, and their mean curves, intervals and held-out results appear here. The
          task alfworld-quick takes seconds a run. Every run is kept, so the queue can go on after a reload.
        </p>
      </div>
    {/if}
  </div>
</div>

<style>
  .sides {
    display: grid;
    grid-template-columns: 25rem minmax(0, 1fr);
    gap: var(--gap);
    align-items: start;
  }
  button {
    display: grid;
    padding-block: 0.4rem;
    overflow-wrap: anywhere;
    text-align: left;
  }
  button span {
    font-weight: 400;
  }
  [aria-pressed='true'] {
    border-color: var(--accent);
  }
  @media (max-width: 960px) {
    .sides {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
