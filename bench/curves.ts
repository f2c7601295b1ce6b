/** Tuning and learning curves, for the benchmarks that test a paper's claim. */
import { mean } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { learningCurve } from '../src/training/comparison/results.ts';
import { pairedTest, type Point } from '../src/training/comparison/statistics.ts';
import { lateSuccess } from '../src/training/comparison/tuning.ts';
import { inParallel, train, type Finished, type Settings } from './cli.ts';

const TUNING_SEEDS = [1000, 1001];

/** Every combination of these values. */
export function grid(values: Record<string, unknown[]>): Settings[] {
  return Object.entries(values).reduce<Settings[]>(
    (all, [path, own]) => all.flatMap((settings) => own.map((value) => ({ ...settings, [path]: value }))),
    [{}],
  );
}

/** The variant with the best training success in the last fifth of its runs, so that held-out tasks choose nothing. */
export async function tune(
  folder: string,
  preset: string,
  algorithm: string,
  settings: Settings,
  variants: Settings[],
): Promise<Settings> {
  const unmeasured = { 'evaluation.every': 0, 'evaluation.episodes': 1 };
  const nameOf = (variant: Settings): string => Object.values(variant).join('-');
  const trials = variants.flatMap((variant) => TUNING_SEEDS.map((seed) => ({ variant, seed })));
  const ends = await inParallel(trials, async ({ variant, seed }) => {
    const own = { ...settings, ...unmeasured, seed, ...variant };
    const { metrics } = await train(`${folder}/trial-${nameOf(variant)}-${seed}`, preset, algorithm, own);
    return lateSuccess(metrics);
  });
  const scores = variants.map((variant) => mean(ends.filter((_, i) => trials[i].variant === variant)));
  console.log(
    `${folder}: ${variants.map((variant, i) => `${nameOf(variant)} gives ${percent(scores[i])}`).join(', ')}`,
  );
  return variants[scores.indexOf(Math.max(...scores))];
}

/** Held-out success against environment steps. */
export const curveOf = ({ summary, metrics }: Finished): Point[] => learningCurve({ ...summary, metrics }, 'steps');

/** Where a curve first reaches this height, or Infinity. */
export function reachedAt(curve: readonly Point[], height: number): number {
  const first = curve.findIndex(({ y }) => y >= height);
  if (first <= 0) return first === 0 ? curve[0].x : Infinity;
  const [a, b] = [curve[first - 1], curve[first]];
  return a.x + ((b.x - a.x) * (height - a.y)) / (b.y - a.y);
}

/** The mean difference of paired rates in points, with its 95% interval and p. */
export function pairedPoints(own: readonly number[], baseline: readonly number[]): string {
  if (own === baseline) return '';
  const { difference, low, high, p } = pairedTest(own.map((rate, i) => rate - baseline[i]));
  const [points, from, to] = [difference, low!, high!].map((rate) => (100 * rate).toFixed(1));
  return `${points} (${from} to ${to}), p = ${p!.toPrecision(1)}`;
}
