<!-- NLAC's reasoning: each decision is a row. -->
<script lang="ts">
  import { TOP_GRADE } from '../../algorithms/nlac/roles.ts';
  import { valueAt } from '../../training/config/edits.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';

  /** A `still` one never changes. */
  const { run, still }: { run: Pick<RunRecord, 'reviews'> & Partial<RunRecord>; still?: boolean } = $props();

  const id = $props.id();
  const READING_MILLISECONDS = 6000;
  const TOLD = 3;

  /** Iterations come faster than anyone can read. */
  let shown = $state.raw<RunRecord['reviews']>();
  let held = $state(false);

  $effect(() => {
    if (!shown || (!held && run.status !== 'running')) shown = run.reviews;
  });
  $effect(() => {
    if (held || run.status !== 'running') return;
    const timer = setInterval(() => (shown = run.reviews), READING_MILLISECONDS);
    return () => clearInterval(timer);
  });

  const absence = $derived.by(() => {
    const headStart = Number(run.config && valueAt(run.config, 'algorithm.headStart'));
    if ((run.metrics?.length ?? 0) > headStart) {
      return 'This run’s reviews were not kept: a run’s file holds none. Another iteration writes new ones.';
    }
    const first = `The critic first learns what follows an action, and writes reviews from iteration ${headStart + 1}.`;
    return run.status === 'finished' ? `${first} This run ended before that.` : first;
  });

  const lastLine = (text: string): string => text.trim().split('\n').at(-1)!;
</script>

<section class="card" aria-labelledby={id}>
  <div class="row spread">
    <h2 {id}>The critic’s reasoning{shown ? `, in iteration ${shown.iteration}` : ''}</h2>
    {#if shown && !still && (held || run.isLive)}<button
        class="small"
        aria-pressed={held}
        onclick={() => (held = !held)}
      >
        Keep these
      </button>{/if}
  </div>
  {#if shown}
    <ol aria-label="Decisions">
      {#each shown.rows as { task, past, attempts, refined }, i (i)}
        <li class="decision">
          <div class="state" style:grid-row="span {attempts.length}">
            <h3>State</h3>
            <p>{lastLine(task)}</p>
            {#if past.length && past.every(({ action, observation }) => observation.startsWith(action))}
              {#each past as { observation }, j (j)}<p>{observation}</p>{/each}
            {:else if past.length}
              <p class="note">After {past.map(({ action }) => action).join(', ')}:</p>
              <p>{past.at(-1)?.observation}</p>
            {/if}
          </div>
          {#each attempts as { action, futures, critique }, j (j)}
            <div class="attempt">
              <div>
                <h3>{j ? 'Alternative' : 'Action'}</h3>
                <strong>{action}</strong>
              </div>
              <div>
                <h3>Imagined futures</h3>
                <ul class="endings">
                  {#each futures as { won, ending }, k (k)}<li class={{ won }}>
                      {ending.replace(/ steps?|\.$/g, '')}
                    </li>{/each}
                </ul>
                {#each futures.slice(0, TOLD) as { ending, story }, k (k)}
                  {#if story}<p class="note">{ending} {story}</p>{/if}
                {/each}
              </div>
              <div>
                <h3>Critique</h3>
                <p>{critique.text} <b>Grade {critique.grade} of {TOP_GRADE}.</b></p>
              </div>
            </div>
          {/each}
          <div class="refined" style:grid-row="1 / span {attempts.length}">
            <h3>Refined action</h3>
            <strong>{refined}</strong>
            <p class="note">{refined === attempts[0].action ? 'Kept' : 'Changed'}</p>
          </div>
        </li>
      {/each}
    </ol>
    <p class="note">The policy learns the refined action from the state alone. It never sees a critique.</p>
  {:else}
    <p class="note">{absence}</p>
  {/if}
</section>

<style>
  .decision {
    display: grid;
    grid-template-columns: minmax(0, 3fr) minmax(0, 8fr) minmax(0, 2fr);
    gap: 0.7rem 1.2rem;
    padding-block: 0.8rem;
    border-top: 1px solid var(--line);
    font-size: 0.9rem;
    overflow-wrap: anywhere;
  }
  .attempt {
    display: grid;
    grid-column: 2;
    grid-template-columns: minmax(0, 2fr) minmax(0, 5fr) minmax(0, 2.4fr);
    gap: 0.4rem 1.2rem;
  }
  .refined {
    grid-column: 3;
    padding: 0.5rem 0.7rem;
    border-radius: 0.5rem;
    background: var(--sunken);
  }
  h3 {
    color: var(--muted);
    font-size: 0.75rem;
  }
  .endings {
    display: flex;
    flex-wrap: wrap;
    gap: 0.2rem;
    margin-block: 0.15rem;
  }
  .endings li {
    padding: 0 0.35rem;
    border-radius: 0.3rem;
    background: var(--sunken);
    font-size: 0.75rem;
  }
  .endings .won,
  [aria-pressed='true'] {
    background: color-mix(in srgb, var(--gain) 25%, var(--card));
  }
  @media (max-width: 860px) {
    .decision,
    .attempt {
      display: flex;
      flex-direction: column;
    }
  }
</style>
