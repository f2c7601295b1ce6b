import jStat from 'jstat';
import { mean, variance } from '../../core/arrays.ts';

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
