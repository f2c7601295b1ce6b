/** Learning curves as an SVG file. */
import { ticks } from 'd3-array';
import { percent } from '../../core/format.ts';
import { AXIS_TITLES, compactCount, meanCurves, type Band } from './curves.ts';
import type { BudgetUnit, Contender } from './results.ts';

const PLOT = { left: 56, right: 600, top: 40, bottom: 340 };
const [WIDTH, HEIGHT, LINE_HEIGHT] = [800, 392, 16];
const CHARACTER_WIDTH = 7;
/** Paul Tol's muted scheme, darkened to serve as text. */
const COLOURS = ['#332288', '#cc5566', '#117733', '#2288bb', '#998800', '#882255', '#339988', '#aa4499', '#cc6611'];
const BAND_TITLES = { range: 'their range', interval: 'a 95% interval' };

const escaped = (text: string): string => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const yOf = (rate: number): number => PLOT.bottom - rate * (PLOT.bottom - PLOT.top);

function label(x: number, y: number, text: string, anchor: string, colour = '#444'): string {
  const place = `x="${x.toFixed(1)}" y="${y.toFixed(1)}"`;
  return `<text ${place} text-anchor="${anchor}" fill="${colour}">${escaped(text)}</text>`;
}

/** As near to the wanted heights as labels can be without overlapping. `wanted` rises. */
function spreadOut(wanted: readonly number[]): number[] {
  let last = -Infinity;
  const lowered = wanted.map((y) => (last = Math.max(y, last + LINE_HEIGHT)));
  return lowered.map((y, i) => Math.min(y, HEIGHT - LINE_HEIGHT * (wanted.length - i)));
}

export function curvesSvg(contenders: readonly Contender[], unit: BudgetUnit, band: Band = 'range'): string {
  const curves = meanCurves(contenders, band);
  const end = Math.max(1, ...curves.map(({ points }) => points.at(-1)!.x));
  const xOf = (spent: number): number => PLOT.left + (spent / end) * (PLOT.right - PLOT.left);
  const series = curves
    .map(({ label: name, points }, i) => {
      const [low, line, high] = (['low', 'mean', 'high'] as const).map((edge) =>
        points.map((point) => `${xOf(point.x).toFixed(1)},${yOf(point[edge]).toFixed(1)}`),
      );
      return {
        name,
        colour: COLOURS[i % COLOURS.length],
        final: points.at(-1)!.mean,
        line,
        band: [...low, ...high.reverse()],
      };
    })
    .sort((a, b) => b.final - a.final);
  const width = Math.max(WIDTH, ...series.map(({ name }) => PLOT.right + 56 + CHARACTER_WIDTH * name.length));
  const heights = spreadOut(series.map(({ final }) => yOf(final) + 4));

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<rect width="${width}" height="${HEIGHT}" fill="#fff"/>`,
    label(PLOT.left, 22, `Held-out success: mean over seeds, and ${BAND_TITLES[band]}`, 'start', '#111'),
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((rate) => [
      `<path d="M${PLOT.left} ${yOf(rate)}H${PLOT.right}" stroke="#e4e4e4"/>`,
      label(PLOT.left - 8, yOf(rate) + 4, percent(rate), 'end'),
    ]),
    ...ticks(0, end, 6).map((spent) => label(xOf(spent), PLOT.bottom + 20, compactCount(spent), 'middle')),
    label((PLOT.left + PLOT.right) / 2, PLOT.bottom + 42, AXIS_TITLES[unit], 'middle'),
    ...series.map(({ band, colour }) => `<polygon points="${band.join(' ')}" fill="${colour}" opacity="0.1"/>`),
    ...series.flatMap(({ name, line, colour, final }, i) => [
      `<polyline points="${line.join(' ')}" fill="none" stroke="${colour}" stroke-width="2"/>`,
      label(PLOT.right + 8, heights[i], `${name} ${percent(final)}`, 'start', colour),
    ]),
    '</svg>\n',
  ].join('\n');
}
