<script lang="ts">
  import { ticks } from 'd3-array';
  import { percent } from '../../core/format.ts';
  import { AXIS_TITLES, compactCount, meanCurves, type Band } from '../../training/comparison/curves.ts';
  import type { BudgetUnit, Contender } from '../../training/comparison/results.ts';
  import { runColour } from '../state/theme.svelte.ts';

  interface Props {
    contenders: Contender[];
    unit: BudgetUnit;
    band: Band;
    /** The budget, if the curves may not have reached it. */
    end?: number;
  }
  const { contenders, unit, band, end: budget = 1 }: Props = $props();

  const MARGIN = { left: 44, right: 16, top: 10, bottom: 44 };

  let [width, height] = $state([0, 0]);
  const curves = $derived(meanCurves(contenders, band));
  const end = $derived(Math.max(1, budget, ...curves.map(({ points }) => points.at(-1)!.x)));
  const xOf = (spent: number): number => MARGIN.left + (spent / end) * (width - MARGIN.left - MARGIN.right);
  const yOf = (rate: number): number => MARGIN.top + (1 - rate) * (height - MARGIN.top - MARGIN.bottom);
  /** Past the palette, dashes tell the lines apart. */
  const dashes = (i: number): string => ['none', '8 4', '2 4'][Math.floor(i / 7) % 3];
</script>

<div bind:clientWidth={width} bind:clientHeight={height}>
  {#if width > 0}
    <svg
      {width}
      {height}
      role="img"
      aria-label="Held-out success against the budget spent. The table has the final figures."
    >
      {#each [0, 0.25, 0.5, 0.75, 1] as rate (rate)}
        <path d="M{MARGIN.left} {yOf(rate)}H{width - MARGIN.right}" stroke="var(--line)" />
        <text x={MARGIN.left - 7} y={yOf(rate) + 4} text-anchor="end">{percent(rate)}</text>
      {/each}
      {#each ticks(0, end, Math.min(end, width / 110)) as spent (spent)}
        <text x={xOf(spent)} y={yOf(0) + 19} text-anchor="middle">{compactCount(spent)}</text>
      {/each}
      <text x={xOf(end / 2)} y={height - 5} text-anchor="middle">{AXIS_TITLES[unit]}</text>
      {#each curves as { label, points }, i (label)}
        {const line = (edge: 'low' | 'mean' | 'high') => points.map((point) => `${xOf(point.x)},${yOf(point[edge])}`)}
        <polygon
          points={[...line('low'), ...line('high').reverse()].join(' ')}
          fill={runColour(i + 1)}
          opacity="0.14"
        />
        <polyline points={line('mean').join(' ')} stroke={runColour(i + 1)} stroke-dasharray={dashes(i)} />
      {/each}
    </svg>
  {/if}
</div>
<ul class="row" aria-label="Curves">
  {#each curves as { label }, i (label)}
    <li>
      <svg width="22" height="8" aria-hidden="true">
        <polyline points="0,4 22,4" stroke={runColour(i + 1)} stroke-dasharray={dashes(i)} />
      </svg>
      {label}
    </li>
  {/each}
</ul>

<style>
  div {
    position: relative;
    height: 19rem;
  }
  div svg {
    position: absolute;
  }
  text {
    fill: var(--muted);
    font-size: 0.8rem;
  }
  polyline {
    fill: none;
    stroke-width: 3;
    stroke-linejoin: round;
  }
  ul {
    justify-content: center;
    gap: 0.2rem 1.2rem;
    font-size: 0.9rem;
    font-weight: 550;
    overflow-wrap: anywhere;
  }
</style>
