<!-- The chosen step, and its advantage worked out under each estimator. -->
<script lang="ts">
  import type { Cell } from '../../algorithms/credit/estimator.ts';
  import { seenBefore } from '../../core/episode.ts';
  import { figure } from '../../core/format.ts';
  import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
  import type { Panel } from './scope.svelte.ts';

  const { episode, cell, panels }: { episode: CreditedEpisode; cell: Cell; panels: Panel[] } = $props();

  const { action, observation, reward, milestone } = $derived(episode.steps[cell.t]);
  const clipped = (text: string): string => (text.length > 400 ? `${text.slice(0, 150)} … ${text.slice(-230)}` : text);
</script>

<div class="step" data-testid="step">
  <p class="note">
    Episode {cell.i + 1}, {episode.success ? 'won' : 'lost'}, step {cell.t + 1} of {episode.steps.length}
  </p>
  <p class="seen">{clipped(seenBefore(episode, cell.t))}</p>
  <p>
    <strong>→ {action}</strong>
    {#if milestone}<span class="tag star">★ {milestone}</span>{/if}
    <span class="tag">reward {reward === null ? 'missing' : figure(reward)}</span>
  </p>
  <p class="seen">{clipped(observation)}</p>
</div>
<div class="sums">
  {#each panels as { name, title, explain } (name)}
    {const { workings, total } = $derived(explain(cell))}
    <div role="group" aria-label="Arithmetic of {title}">
      <h3>{title}</h3>
      <p class="total">{total}</p>
      {#each workings as working (working.title)}
        <h4>{working.title}{working.weight === 1 ? '' : `, × ${figure(working.weight)}`}</h4>
        {#each working.lines as line, k (k)}
          <p class={{ formula: !line.endsWith('.') }}>
            {#each line.split(/\^(\d+)/) as part, j (j)}{#if j % 2}<sup>{part}</sup>{:else}{part}{/if}{/each}
          </p>
        {/each}
      {/each}
    </div>
  {/each}
</div>

<style>
  .step {
    display: grid;
    gap: 0.15rem;
    padding: 0.7rem 0.9rem;
    border-radius: 0.6rem;
    background: var(--sunken);
    overflow-wrap: anywhere;
  }
  .seen {
    font-size: 0.88rem;
  }
  .tag {
    display: inline-block;
    background: var(--card);
    white-space: normal;
  }
  .star {
    background: var(--gold-wash);
    color: var(--gold);
  }
  .sums {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr));
    gap: 1rem 1.5rem;
    font-size: 0.88rem;
    overflow-wrap: anywhere;
  }
  .total {
    font-size: 1.15rem;
    font-weight: 650;
  }
  h4 {
    margin: 0.6rem 0 0.1rem;
    color: var(--muted);
    font-size: 0.78rem;
  }
  .formula {
    margin-block: 0.15rem;
    padding-left: 0.6rem;
    border-left: 2px solid var(--accent);
    font-weight: 550;
  }
  sup {
    line-height: 0;
  }
</style>
