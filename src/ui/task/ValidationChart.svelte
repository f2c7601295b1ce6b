<script lang="ts">
  import { ticks } from 'd3-array';
  import { percent } from '../../core/format.ts';
  import { bestOf, type Check } from '../../training/validation.ts';

  const { checks }: { checks: Check[] } = $props();

  const HEIGHT = 170;
  const FRAME = { left: 44, right: 20, top: 10, bottom: 24 };

  let width = $state(0);
  /** Where a judge or tests would have to score the replies, only the loss is measured. */
  const hasScore = $derived(checks[0].score !== undefined);
  const valueOf = ({ score, loss = 0 }: Check): number => score ?? loss;
  const top = $derived(hasScore ? 1 : Math.max(1, ...checks.map(valueOf)));
  const last = $derived(checks.at(-1)!.step);
  const best = $derived(bestOf(checks)!);
  const xOf = (step: number): number => FRAME.left + (step / last) * (width - FRAME.left - FRAME.right);
  const yOf = (value: number): number => FRAME.top + (1 - value / top) * (HEIGHT - FRAME.top - FRAME.bottom);
  const written = (value: number): string => (hasScore ? percent(value) : value.toFixed(2));
</script>

<figure bind:clientWidth={width}>
  <svg width="100%" height={HEIGHT} role="img" aria-label="Validation by step of the warm start">
    {#if width > 0}
      {#each ticks(0, top, 2) as value (value)}
        <line x1={xOf(0)} x2={xOf(last)} y1={yOf(value)} y2={yOf(value)} />
        <text x={xOf(0) - 6} y={yOf(value) + 4} text-anchor="end">{written(value)}</text>
      {/each}
      {#each ticks(0, last, Math.min(4, last)) as step (step)}
        <text x={xOf(step)} y={HEIGHT - 6} text-anchor="middle">{step}</text>
      {/each}
      <polyline points={checks.map((check) => `${xOf(check.step)},${yOf(valueOf(check))}`).join(' ')} />
      <circle cx={xOf(best.step)} cy={yOf(valueOf(best))} r="5" />
    {/if}
  </svg>
  <figcaption class="note" data-testid="validation">
    The {hasScore ? 'mean reward' : 'loss'} on validation rows, by step of the warm start. The dot marks the best weights:
    {written(valueOf(best))} at step {best.step}.
  </figcaption>
</figure>

<style>
  figure {
    min-width: 0;
    margin: 0;
  }
  line {
    stroke: var(--line);
  }
  text {
    fill: var(--muted);
    font-size: 0.8rem;
  }
  polyline {
    fill: none;
    stroke: var(--accent);
    stroke-width: 3;
    stroke-linejoin: round;
  }
  circle {
    fill: var(--accent);
  }
</style>
