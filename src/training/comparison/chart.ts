/** Learning curves: each method's mean over its seeds, with a band around it. The page and the SVG file draw the same plot. */
import { ticks } from 'd3-array';
import { percent } from '../../core/format.ts';
import type { BudgetUnit, Contender } from './results.ts';
import { estimate, interpolate } from './statistics.ts';

/** A 95% confidence interval of the mean, or from the lowest seed to the highest. */
export type Band = 'interval' | 'range';

interface MeanCurve {
  label: string;
  points: { x: number; mean: number; low: number; high: number }[];
}

const AXIS_TITLES = { steps: 'Environment steps', episodes: 'Episodes' };

const compactCount = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;

/**
 * Where the seeds were measured. Between two evaluations, lines that cross would feign agreement. Seeds that spend their
 * budget at different rates are read where the one with the fewest evaluations was measured, and at the end.
 */
function measuredAt(runs: Contender['runs']): number[] {
  const places = runs.map(({ curve }) => curve!.map(({ x }) => x));
  const [fewest] = places.toSorted((a, b) => a.length - b.length);
  return fewest.with(-1, Math.max(...places.map((own) => own.at(-1)!)));
}

/** Whether some point of a mean curve lies between two evaluations of a seed. */
export function isInterpolated(contenders: readonly Contender[]): boolean {
  return contenders.some(
    ({ runs }) =>
      runs[0].curve &&
      measuredAt(runs)
        .slice(0, -1)
        .some((place) => runs.some(({ curve }) => !curve!.some(({ x }) => x === place))),
  );
}

export function meanCurves(contenders: readonly Contender[], band: Band): MeanCurve[] {
  return contenders
    .filter(({ runs }) => runs[0].curve)
    .map(({ label, runs }) => {
      const points = measuredAt(runs).map((x) => {
        const rates = runs.map(({ curve }) => interpolate(curve!, x));
        const { mean, margin = 0 } = estimate(rates);
        return band === 'range'
          ? { x, mean, low: Math.min(...rates), high: Math.max(...rates) }
          : { x, mean, low: Math.max(0, mean - margin), high: Math.min(1, mean + margin) };
      });
      return { label, points };
    });
}

/** The edges of the plotted area, in pixels. The axes' labels lie outside it. */
type Frame = Record<'left' | 'right' | 'top' | 'bottom', number>;

interface PlotStyle {
  frame: Frame;
  gridColour: string;
  textColour: string;
  lineWidth: number;
  lineOf(curve: number): { colour: string; dashes?: string };
}

const PIXELS_PER_TICK = 90;

const escaped = (text: string): string => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const heightOf = (rate: number, { top, bottom }: Frame): number => bottom - rate * (bottom - top);

function textElement(x: number, y: number, text: string, anchor: string, colour: string): string {
  const place = `x="${x.toFixed(1)}" y="${y.toFixed(1)}"`;
  return `<text ${place} text-anchor="${anchor}" fill="${colour}">${escaped(text)}</text>`;
}

/** SVG elements for the axes, the bands and the lines. The x axis reaches at least `budget`. The caller names the curves. */
export function plotCurves(curves: readonly MeanCurve[], unit: BudgetUnit, style: PlotStyle, budget = 1): string {
  const { frame, gridColour, textColour, lineWidth, lineOf } = style;
  const { left, right, bottom } = frame;
  const end = Math.max(1, budget, ...curves.map(({ points }) => points.at(-1)!.x));
  const xOf = (spent: number): number => left + (spent / end) * (right - left);
  const yOf = (rate: number): number => heightOf(rate, frame);
  const trace = ({ points }: MeanCurve, edge: 'low' | 'mean' | 'high'): string[] =>
    points.map((point) => `${xOf(point.x).toFixed(1)},${yOf(point[edge]).toFixed(1)}`);

  return [
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((rate) => [
      `<path d="M${left} ${yOf(rate)}H${right}" stroke="${gridColour}"/>`,
      textElement(left - 7, yOf(rate) + 4, percent(rate), 'end', textColour),
    ]),
    ...ticks(0, end, Math.min(end, (right - left) / PIXELS_PER_TICK)).map((spent) =>
      textElement(xOf(spent), bottom + 20, compactCount(spent), 'middle', textColour),
    ),
    textElement((left + right) / 2, bottom + 40, AXIS_TITLES[unit], 'middle', textColour),
    ...curves.map((curve, i) => {
      const outline = [...trace(curve, 'low'), ...trace(curve, 'high').reverse()];
      return `<polygon points="${outline.join(' ')}" fill="${lineOf(i).colour}" opacity="0.12"/>`;
    }),
    ...curves.map((curve, i) => {
      const { colour, dashes = 'none' } = lineOf(i);
      const stroke = `stroke="${colour}" stroke-width="${lineWidth}" stroke-dasharray="${dashes}" stroke-linejoin="round"`;
      return `<polyline points="${trace(curve, 'mean').join(' ')}" fill="none" ${stroke}/>`;
    }),
  ].join('\n');
}

const WIDTH = 800;
const HEIGHT = 392;
const LINE_HEIGHT = 16;
const CHARACTER_WIDTH = 7;
/** Paul Tol's muted scheme, darkened to serve as text. */
const COLOURS = ['#332288', '#cc5566', '#117733', '#2288bb', '#998800', '#882255', '#339988', '#aa4499', '#cc6611'];
const BAND_TITLES = { range: 'their range', interval: 'a 95% interval' };

const FILE_STYLE: PlotStyle = {
  frame: { left: 56, right: 600, top: 40, bottom: 340 },
  gridColour: '#e4e4e4',
  textColour: '#444',
  lineWidth: 2,
  lineOf: (curve) => ({ colour: COLOURS[curve % COLOURS.length] }),
};

/** As near to the wanted heights as labels can be without overlapping. `wanted` rises. */
function spreadOut(wanted: readonly number[]): number[] {
  let last = -Infinity;
  const lowered = wanted.map((y) => (last = Math.max(y, last + LINE_HEIGHT)));
  return lowered.map((y, i) => Math.min(y, HEIGHT - LINE_HEIGHT * (wanted.length - i)));
}

/** The plot as a file of its own, with a title, and each method's name beside the end of its line. */
export function curvesSvg(contenders: readonly Contender[], unit: BudgetUnit, band: Band = 'range'): string {
  const { frame, lineOf } = FILE_STYLE;
  const curves = meanCurves(contenders, band);
  const names = curves
    .map(({ label, points }, i) => ({ label, colour: lineOf(i).colour, final: points.at(-1)!.mean }))
    .sort((a, b) => b.final - a.final);
  const width = Math.max(WIDTH, ...names.map(({ label }) => frame.right + 56 + CHARACTER_WIDTH * label.length));
  const heights = spreadOut(names.map(({ final }) => heightOf(final, frame) + 4));

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<rect width="${width}" height="${HEIGHT}" fill="#fff"/>`,
    textElement(frame.left, 22, `Held-out success: mean over seeds, and ${BAND_TITLES[band]}`, 'start', '#111'),
    plotCurves(curves, unit, FILE_STYLE),
    ...names.map(({ label, colour, final }, i) =>
      textElement(frame.right + 8, heights[i], `${label} ${percent(final)}`, 'start', colour),
    ),
    '</svg>\n',
  ].join('\n');
}
