import jStat from 'jstat';
import { mean, sum, variance } from '../../core/arrays.ts';

interface Estimate {
  mean: number;
  /** Half the width of the 95% confidence interval. One value has none. */
  margin?: number;
}

export function estimate(values: readonly number[]): Estimate {
  const { length } = values;
  if (length < 2) return { mean: mean(values) };
  const t = jStat.studentt.inv(0.975, length - 1);
  return { mean: mean(values), margin: t * Math.sqrt(variance(values) / length) };
}

/** A difference is shown when its p is below this. */
export const SIGNIFICANCE = 0.05;
const POWER = 0.8;
export const MAX_SEEDS_NEEDED = 100;
/** Rates that differ by less than this differ by rounding. */
const ROUNDING = 1e-12;

export interface PairedTest {
  pairs: number;
  difference: number;
  /** One pair has none of these three. */
  low?: number;
  high?: number;
  p?: number;
  /** Where the difference is not shown: how many pairs in all would probably show one of this size. Infinity is over the limit. */
  pairsNeeded?: number;
}

/** The fewest pairs, of more than there are, that are enough. */
function fewestPairs(pairs: number, isEnough: (count: number) => boolean): number {
  for (let count = pairs + 1; count <= MAX_SEEDS_NEEDED; count++) if (isEnough(count)) return count;
  return Infinity;
}

/** A two-sided paired t-test. Its p and its interval have Bonferroni's correction for this many comparisons. */
export function pairedTest(differences: readonly number[], comparisons = 1): PairedTest {
  const pairs = differences.length;
  const difference = Math.abs(mean(differences)) < ROUNDING ? 0 : mean(differences);
  if (pairs < 2) return { pairs, difference };
  const spread = Math.sqrt(variance(differences));
  const critical = (count: number): number => jStat.studentt.inv(1 - SIGNIFICANCE / comparisons / 2, count - 1);
  const error = spread / Math.sqrt(pairs);

  // Equal differences have no t, and would pass for certainty after two seeds. The sign test counts them fairly.
  const isConstant = spread < ROUNDING;
  const margin = isConstant ? 0 : critical(pairs) * error;
  const signTest = (count: number): number => (difference === 0 ? 1 : 2 ** (1 - count));
  const plain = isConstant ? signTest(pairs) : 2 * jStat.studentt.cdf(-Math.abs(difference) / error, pairs - 1);
  const p = Math.min(1, comparisons * plain);
  const isEnough = (count: number): boolean =>
    isConstant
      ? comparisons * signTest(count) < SIGNIFICANCE
      : (Math.abs(difference) / spread) * Math.sqrt(count) >= critical(count) + jStat.studentt.inv(POWER, count - 1);
  return {
    pairs,
    difference,
    low: difference - margin,
    high: difference + margin,
    p,
    pairsNeeded: p < SIGNIFICANCE ? undefined : fewestPairs(pairs, isEnough),
  };
}

export interface Point {
  x: number;
  y: number;
}

/** Joins the points with straight lines, and stays level past the last. */
export function interpolate(curve: readonly Point[], x: number): number {
  const next = curve.findIndex((point) => point.x >= x);
  if (next <= 0) return curve.at(next)!.y;
  const a = curve[next - 1];
  const b = curve[next];
  return a.y + ((b.y - a.y) * (x - a.x)) / (b.x - a.x);
}

/** The curve's mean height from its start to its end, by the trapezoid rule. */
export function areaUnder(curve: readonly Point[]): number {
  const end = curve.at(-1)!;
  const slices = curve.slice(1).map((point, i) => ((point.x - curve[i].x) * (point.y + curve[i].y)) / 2);
  return end.x > 0 ? sum(slices) / end.x : end.y;
}
