/** The arithmetic that grouped estimators share, as plain functions. gpu-steps.ts does the same with kernels. */
import { groupBy, mean, variance } from '../../core/arrays.ts';
import { scoreOf, type CreditStep, type PerStep, type Trajectory } from '../../core/episode.ts';
import type { SCALINGS } from '../../kernels/signatures.ts';
import type { Pooling } from '../update/settings.ts';

/** Steps with equal keys are compared with each other. A step without a key is compared with none, and gets 0. */
export type PoolKey = string | number | undefined;

/** Values this close, relative to their size, differ by rounding alone. */
const ROUNDING = 1e-12;

export function penaltyOf({ valid }: CreditStep, { invalidPenalty }: Pooling): number {
  return valid === false ? invalidPenalty : 0;
}

export interface Centring {
  scaling: (typeof SCALINGS)[number];
  epsilon: number;
}

export function centringOf({ leaveOneOut, normalizeByStd, epsilon }: Pooling): Centring {
  return { scaling: leaveOneOut ? 'leaveOneOut' : normalizeByStd ? 'spread' : 'none', epsilon };
}

export function divisor(squaredSpread: number, count: number, { scaling, epsilon }: Centring): number {
  return {
    none: 1,
    spread: Math.sqrt(squaredSpread) + epsilon,
    leaveOneOut: Math.max(count - 1, 1) / count,
    whiten: Math.sqrt(squaredSpread + epsilon),
  }[scaling];
}

/** x − μ, scaled. A pool without spread gives exactly 0. */
export function centre(values: readonly number[], centring: Centring): number[] {
  if (values.every((value) => Math.abs(value - values[0]) <= ROUNDING * Math.abs(values[0]))) {
    return values.map(() => 0);
  }
  const average = mean(values);
  const scale = divisor(variance(values), values.length, centring);
  return values.map((value) => (value - average) / scale);
}

/** The reference code takes μ = 0 and sd = 1 for a lone score. */
function centreScores(scores: readonly number[], pooling: Pooling): number[] {
  const centring = centringOf(pooling);
  return scores.length === 1 ? [scores[0] / divisor(1, 1, centring)] : centre(scores, centring);
}

/** Cuts one list into rows as long as those of `shape`. */
export function shapedLike(shape: readonly (readonly unknown[])[], values: readonly number[]): PerStep {
  let next = 0;
  return shape.map((row) => row.map(() => values[next++]));
}

/** How much better than its group each step's episode did. */
export function episodeTerm(group: readonly Trajectory[], pooling: Pooling): PerStep {
  const stepScores = group.map((trajectory) => {
    const score = scoreOf(trajectory);
    return trajectory.steps.map((step) => score - penaltyOf(step, pooling));
  });
  if (pooling.statsOver === 'trajectories') {
    return centreScores(stepScores.map(mean), pooling).map((advantage, i) => stepScores[i].map(() => advantage));
  }
  return shapedLike(stepScores, centreScores(stepScores.flat(), pooling));
}

/** How much better each step's value is than those of the steps that share its key. */
export function stepTerm(group: readonly Trajectory[], values: PerStep, keys: PoolKey[][], pooling: Pooling): PerStep {
  const term = values.map((row) => row.map(() => 0));
  const cells = keys.flatMap((row, i) => row.map((key, t) => ({ key, i, t })));
  for (const [key, pool] of groupBy(cells, (cell) => cell.key)) {
    if (key === undefined) continue;
    const centred = centre(
      pool.map(({ i, t }) => values[i][t] - penaltyOf(group[i].steps[t], pooling)),
      centringOf(pooling),
    );
    pool.forEach(({ i, t }, member) => (term[i][t] = centred[member]));
  }
  return term;
}
