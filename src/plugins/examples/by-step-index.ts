/**
 * A tempting mistake: compare step t of one episode with step t of the others, wherever
 * each is by then. Set it beside GiGPO, which compares steps taken from the same state.
 */
import { mean, sum } from '../../core/arrays.ts';
import type { Trajectory } from '../../core/episode.ts';

export const settings = { gamma: 0.9 };

export function estimator(
  group: readonly Trajectory[],
  { gamma }: typeof settings,
): number[][] {
  const returns = group.map(({ steps }) =>
    steps.map((_, t) =>
      sum(steps.slice(t).map(({ reward }, later) => (reward ?? 0) * gamma ** later)),
    ),
  );
  return returns.map((own) =>
    own.map((value, t) => value - mean(returns.flatMap((other) => other[t] ?? []))),
  );
}
