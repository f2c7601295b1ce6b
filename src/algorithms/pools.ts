/** The arithmetic that grouped estimators share, as plain functions. gpu-steps.ts does the same with kernels. */
import { groupBy, mean, sum } from '../core/arrays.ts';
import type { CreditStep, Trajectory } from '../core/episode.ts';
import type { Pooling } from './settings.ts';
import type { PerStep } from './types.ts';

/** Steps with equal keys are compared with each other. A step without a key is compared with none, and gets 0. */
export type PoolKey = string | number | undefined;

/** Values this close, relative to their size, differ by rounding alone. */
const ROUNDING = 1e-12;

export function scoreOf({ steps }: Trajectory): number {
  return sum(steps.map(({ reward }) => reward ?? 0));
}

export function penaltyOf({ valid }: CreditStep, { invalidPenalty }: Pooling): number {
  return valid === false ? invalidPenalty : 0;
}

/** x − μ, or (x − μ) / (sd + ε) with Bessel's correction. A pool without spread gives exactly 0. */
function centre(values: readonly number[], { normalizeByStd, epsilon }: Pooling): number[] {
  if (values.every((value) => Math.abs(value - values[0]) <= ROUNDING * Math.abs(values[0]))) {
    return values.map(() => 0);
  }
  const average = mean(values);
  const spread = Math.sqrt(sum(values.map((value) => (value - average) ** 2)) / (values.length - 1));
  return values.map((value) => (value - average) / (normalizeByStd ? spread + epsilon : 1));
}

/** The reference code takes μ = 0 and sd = 1 for a lone score. */
function centreScores(scores: readonly number[], pooling: Pooling): number[] {
  return scores.length === 1
    ? [scores[0] / (pooling.normalizeByStd ? 1 + pooling.epsilon : 1)]
    : centre(scores, pooling);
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
  const centred = centreScores(stepScores.flat(), pooling);
  let next = 0;
  return stepScores.map((scores) => scores.map(() => centred[next++]));
}

/** How much better each step's value is than those of the steps that share its key. */
export function stepTerm(group: readonly Trajectory[], values: PerStep, keys: PoolKey[][], pooling: Pooling): PerStep {
  const term = values.map((row) => row.map(() => 0));
  const cells = keys.flatMap((row, i) => row.map((key, t) => ({ key, i, t })));
  for (const [key, pool] of groupBy(cells, (cell) => cell.key)) {
    if (key === undefined) continue;
    const centred = centre(
      pool.map(({ i, t }) => values[i][t] - penaltyOf(group[i].steps[t], pooling)),
      pooling,
    );
    pool.forEach(({ i, t }, member) => (term[i][t] = centred[member]));
  }
  return term;
}
