<script lang="ts">
  import { meanCurves, plotCurves, type Band } from '../../training/comparison/chart.ts';
  import type { BudgetUnit, Contender } from '../../training/comparison/results.ts';
  import { runColour } from '../state/theme.svelte.ts';

  interface Props {
    contenders: Contender[];
    unit: BudgetUnit;
    band: Band;
    /** The budget, if the curves may not have reached it. */
    end?: number;
  }
  const { contenders, unit, band, end }: Props = $props();

  let width = $state(0);
  let height = $state(0);
  const curves = $derived(meanCurves(contenders, band));
  /** Past the palette, dashes tell the lines apart. */
  const lineOf = (i: number) => ({ colour: runColour(i), dashes: ['none', '8 4', '2 4'][Math.floor(i / 7) % 3] });
  const style = $derived({
    frame: { left: 44, right: width - 16, top: 10, bottom: height - 44 },
    gridColour: 'var(--line)',
    textColour: 'var(--muted)',
    lineWidth: 3,
    lineOf,
  });
</script>

<div bind:clientWidth={width} bind:clientHeight={height}>
  {#if width > 0}
    <svg
      {width}
      {height}
      role="img"
      aria-label="Held-out success against the budget spent. The table has the final figures."
    >
      <!-- eslint-disable-next-line svelte/no-at-html-tags -- The plot holds numbers and fixed words, and no method's label. -->
      {@html plotCurves(curves, unit, style, end)}
    </svg>
  {/if}
</div>
<ul class="row" aria-label="Curves">
  {#each curves as { label }, i (label)}
    <li>
      <svg width="22" height="8" aria-hidden="true">
        <polyline points="0,4 22,4" stroke={lineOf(i).colour} stroke-dasharray={lineOf(i).dashes} />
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
    font-size: 0.8rem;
  }
  polyline {
    stroke-width: 3;
  }
  ul {
    justify-content: center;
    gap: 0.2rem 1.2rem;
    font-size: 0.9rem;
    font-weight: 550;
    overflow-wrap: anywhere;
  }
</style>
