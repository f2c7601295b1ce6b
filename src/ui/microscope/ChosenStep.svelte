<!-- What the agent read, did and got at the chosen step. -->
<script lang="ts">
  import type { Cell } from '../../algorithms/credit/estimator.ts';
  import { given } from '../../algorithms/credit/figures.ts';
  import { seenBefore, type Episode } from '../../core/episode.ts';

  const { episode, cell }: { episode: Episode; cell: Cell } = $props();

  const { action, observation, reward, milestone, valid } = $derived(episode.steps[cell.t]);
  const clipped = (text: string): string => (text.length > 400 ? `${text.slice(0, 150)} … ${text.slice(-230)}` : text);
</script>

<div class="step" data-testid="step">
  <p class="note">
    Episode {cell.i + 1}, {episode.success ? 'won' : 'lost'}, step {cell.t + 1} of {episode.steps.length}
  </p>
  <p class="seen">{clipped(seenBefore(episode, cell.t))}</p>
  <p>
    {#if action}<strong>→ {action}</strong>{/if}
    {#if milestone}<span class="tag star">★ {milestone}</span>{/if}
    {#if valid === false}<span class="tag">invalid</span>{/if}
    <span class="tag">reward {reward === null ? 'missing' : given(reward)}</span>
  </p>
  <p class="seen">{clipped(observation)}</p>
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
</style>
