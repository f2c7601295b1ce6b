<!-- Each agent's policy as a diff, beside the credit that caused it. -->
<script lang="ts">
  import { diffWords } from 'diff';
  import type { Revision } from '../../algorithms/instructions/revision.ts';
  import { WHOLE_TEAM } from '../../algorithms/langmarl/critic.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';

  const { run, fromFirst = false }: { run: Pick<RunRecord, 'revisions'>; fromFirst?: boolean } = $props();
  const id = $props.id();

  /** Undefined follows the latest. */
  let chosen = $derived<number | undefined>(fromFirst ? 0 : undefined);
  const index = $derived(chosen ?? run.revisions.length - 1);
  const revision: Revision | undefined = $derived(run.revisions[index]);
  const rounded = (score: number): number => Number(score.toFixed(2));

  function verdictOn({ kept, validation }: Revision): string {
    if (!validation) return kept ? 'Adopted without a test.' : 'No policy was rewritten.';
    const scores = `it scored ${rounded(validation.after)} on the validation episodes, against ${rounded(validation.before)}`;
    return `${kept ? 'Kept' : 'Discarded'}: ${scores}.`;
  }

  function notesOn(agent: string, { credits }: Revision) {
    return credits.flatMap(({ score, notes }, i) =>
      notes
        .filter((note) => [agent, WHOLE_TEAM].includes(note.agent))
        .map((note) => ({ ...note, score, episode: i + 1 })),
    );
  }
</script>

<section class="card" aria-labelledby={id}>
  <div class="row spread">
    <h2 {id}>Credit, and what it changed</h2>
    {#if revision}
      <select
        aria-label="Iteration to read"
        bind:value={() => index, (value) => (chosen = value < run.revisions.length - 1 ? value : undefined)}
      >
        {#each run.revisions as { kept }, i (i)}<option value={i}>Iteration {i + 1}{kept ? ' ✓' : ''}</option>{/each}
      </select>
    {/if}
  </div>
  {#if revision}
    <p data-testid="revision"><strong>{verdictOn(revision)}</strong></p>
    {#each revision.credits as { failure }, i (i)}
      {#if failure !== undefined}
        <p class="alert">
          Episode {i + 1} gave no credit, because the critic’s reply could not be read: <em>{failure}</em>
        </p>
      {/if}
    {/each}
    {#if revision.credits.some(({ ending }) => ending)}
      <details>
        <summary>How the episodes ended</summary>
        {#each revision.credits as { score, ending }, i (i)}
          <p class="note">Episode {i + 1}, score {rounded(score)}: {ending}</p>
        {/each}
      </details>
    {/if}
    {#each Object.entries(revision.before) as [agent, before] (agent)}
      {const advice = $derived(revision.advice[agent] ?? revision.advice[WHOLE_TEAM])}
      <div class="agent" role="group" aria-label={agent}>
        <div>
          <h3>{revision.credits.length ? `Credit for ${agent}` : `Feedback for ${agent}`}</h3>
          <ul>
            {#each notesOn(agent, revision) as { episode, score, verdict, note } (episode)}
              <li>
                <b class={verdict}>{verdict}</b>
                <span>{note} <span class="note">Episode {episode}, score {rounded(score)}</span></span>
              </li>
            {/each}
          </ul>
          {#if advice}<p><strong>Advice:</strong> {advice}</p>{/if}
        </div>
        <div>
          <h3>
            {agent}’s policy{revision.after[agent] === before ? ', unchanged' : revision.kept ? '' : ', as proposed'}
          </h3>
          <p class="policy">
            {#each diffWords(before, revision.after[agent]) as { added, removed, value }, i (i)}
              {#if added}<ins>{value}</ins>{:else if removed}<del>{value}</del>{:else}{value}{/if}
            {/each}
          </p>
        </div>
      </div>
    {/each}
  {:else}
    <p class="note">It appears here after the first iteration.</p>
  {/if}
</section>

<style>
  .agent {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr));
    gap: 0.8rem 2rem;
    padding-top: 0.8rem;
    border-top: 1px solid var(--line);
    font-size: 0.9rem;
    overflow-wrap: anywhere;
  }
  .agent > div,
  ul {
    display: grid;
    align-content: start;
    gap: 0.4rem;
  }
  li {
    display: grid;
    grid-template-columns: 4.2rem minmax(0, 1fr);
    align-items: start;
    gap: 0.6rem;
  }
  li b {
    border-radius: 1rem;
    background: var(--sunken);
    font-size: 0.78rem;
    font-weight: 600;
    text-align: center;
  }
  .policy {
    padding: 0.6rem 0.8rem;
    border-radius: 0.5rem;
    background: var(--sunken);
    white-space: pre-line;
  }
  li .helped,
  ins {
    background: color-mix(in srgb, var(--gain) 25%, var(--card));
  }
  li .hurt,
  del {
    background: color-mix(in srgb, var(--loss) 25%, var(--card));
  }
</style>
