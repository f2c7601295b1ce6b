<script lang="ts">
  import { untrack } from 'svelte';
  import uPlot from 'uplot';
  import 'uplot/dist/uPlot.min.css';
  import { mean, range } from '../../core/arrays.ts';
  import { percent } from '../../core/format.ts';
  import { stageStarts } from '../../training/curriculum.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { runColour, theme } from '../state/theme.svelte.ts';

  /** The stages of `staged` are marked. */
  const { runs, iterations, staged }: { runs: RunRecord[]; iterations: number; staged?: RunRecord } = $props();

  const SMOOTHING = 5;
  const MAX_POINTS = 500;
  /** Past this many evaluations, their dots would run together. */
  const MAX_DOTS = 60;

  let host: HTMLDivElement;
  let width = $state(0);
  let height = $state(0);
  let plot = $state.raw<uPlot>();

  const data = $derived.by((): uPlot.AlignedData => {
    const done = Math.max(0, ...runs.map(({ metrics }) => metrics.length));
    const stride = Math.ceil((done + 1) / MAX_POINTS);
    const marked = runs.flatMap(({ heldOut }) => heldOut.map(({ iteration }) => iteration));
    const spaced = range(Math.floor(done / stride) + 1).map((i) => i * stride);
    const xs = [...new Set([...spaced, ...marked, Math.max(1, iterations)])].sort((a, b) => a - b);
    const series = runs.flatMap(({ metrics, heldOut }) => {
      const measured = Object.fromEntries(heldOut.map(({ iteration, outcome }) => [iteration, outcome.success]));
      const smoothed = (x: number): number =>
        mean(metrics.slice(Math.max(0, x - SMOOTHING * stride), x).map(({ success }) => success));
      return [xs.map((x) => (x >= 1 && x <= metrics.length ? smoothed(x) : null)), xs.map((x) => measured[x] ?? null)];
    });
    return [xs, ...series];
  });

  function markStages({ ctx, bbox }: uPlot, xOf: (iteration: number) => number, colour: string, font: string): void {
    ctx.save();
    ctx.setLineDash([4 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
    Object.assign(ctx, {
      strokeStyle: colour,
      fillStyle: colour,
      font,
      lineWidth: uPlot.pxRatio,
      textAlign: 'left',
      textBaseline: 'bottom',
    });
    for (const { iteration, stage } of stageStarts(untrack(() => staged?.metrics ?? []))) {
      const x = xOf(iteration - 0.5);
      ctx.stroke(new Path2D(`M ${x} ${bbox.top} v ${bbox.height}`));
      ctx.fillText(` ${stage}`, x, bbox.top + bbox.height);
    }
    ctx.restore();
  }

  function options(): Omit<uPlot.Options, 'width' | 'height'> {
    const style = getComputedStyle(host);
    const em = parseFloat(style.fontSize);
    const grid = { stroke: theme.dark ? '#2a303d' : '#e9eaed', width: 1 };
    const axis = {
      stroke: theme.dark ? '#a5adbb' : '#565e6c',
      font: `${em}px ${style.fontFamily}`,
      ticks: { show: false },
    };
    return {
      legend: { show: false },
      cursor: { show: false },
      hooks: {
        draw: [
          (drawn) =>
            markStages(
              drawn,
              (x) => drawn.valToPos(x, 'x', true),
              axis.stroke,
              `${em * uPlot.pxRatio}px ${style.fontFamily}`,
            ),
        ],
      },
      padding: [em, 1.5 * em, 0, 0],
      scales: { x: { time: false }, y: { range: [0, 1] } },
      axes: [
        {
          ...axis,
          grid: { show: false },
          size: 2.2 * em,
          incrs: range(7).flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power)),
        },
        { ...axis, grid, size: 3.6 * em, splits: [0, 0.25, 0.5, 0.75, 1], values: (_, ticks) => ticks.map(percent) },
      ],
      series: [
        {},
        ...runs.flatMap((run, place) => {
          const colour = runColour(place);
          return [
            { stroke: colour, alpha: 0.5, width: 1.5, points: { show: false } },
            {
              stroke: colour,
              width: 3,
              spanGaps: true,
              points: { show: () => untrack(() => run.heldOut.length <= MAX_DOTS), size: 8, fill: colour },
            },
          ];
        }),
      ],
    };
  }

  $effect(() => {
    if (width === 0) return;
    const created = new uPlot(
      { ...options(), width, height },
      untrack(() => data),
      host,
    );
    plot = created;
    return () => created.destroy();
  });

  // The runs may have changed before the plot has been made anew for them.
  $effect(() => {
    void staged;
    if (plot?.series.length === data.length) plot.setData(data);
  });
</script>

<div
  bind:this={host}
  bind:clientWidth={width}
  bind:clientHeight={height}
  role="img"
  aria-label="Success rate by iteration, for each run in the list below"
></div>

<style>
  div {
    height: 16.5rem;
    overflow: hidden;
    font-size: 0.82rem;
  }
</style>
