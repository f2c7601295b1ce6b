import { mean, variance } from '../../core/arrays.ts';

/** Student's t at 97.5%, for 1 to 10 degrees of freedom. */
const T_TABLE = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/** Past the table, Fisher's expansion is within 0.001. */
function tQuantile(freedom: number): number {
  return T_TABLE[freedom - 1] ?? 1.96 + 2.3723 / freedom + 2.8225 / freedom ** 2 + 2.5558 / freedom ** 3;
}

interface Estimate {
  mean: number;
  /** Half the width of the 95% confidence interval. One value has none. */
  margin?: number;
}

export function estimate(values: readonly number[]): Estimate {
  const { length } = values;
  const margin = length < 2 ? undefined : tQuantile(length - 1) * Math.sqrt(variance(values) / length);
  return { mean: mean(values), margin };
}

export interface Point {
  x: number;
  y: number;
}

/** Joins the points with straight lines, and stays level past the last. */
export function interpolate(curve: readonly Point[], x: number): number {
  const next = curve.findIndex((point) => point.x >= x);
  if (next <= 0) return curve.at(next)!.y;
  const [a, b] = [curve[next - 1], curve[next]];
  return a.y + ((b.y - a.y) * (x - a.x)) / (b.x - a.x);
}
