/**
 * GiGPO: a step is also compared with the steps taken from the same state.
 *
 *   X_it = Σ_{u ≥ t} γ^(u − t) r_iu
 *   A_it = norm(R_i; the group) + w · norm(X_it; the group's steps with this state key)
 */
import type { Trajectory } from '../../core/episode.ts';
import { episodeTerm, stepTerm } from '../credit/pools.ts';
import type { Pooling } from '../update/settings.ts';

type Settings = Pooling & { gamma: number; stepWeight: number };

/** A number for each step of each episode, in two terms. */
export function estimator(
  group: readonly Trajectory[],
  settings: Settings,
): Record<string, number[][]> {
  const returns = group.map((episode) => discountedReturns(episode, settings.gamma));
  return {
    episode: episodeTerm(group, settings),
    state: stepTerm(group, returns, group.map(stateKeys), settings),
  };
}

export const termWeights = ({ stepWeight }: Settings): Record<string, number> => ({
  episode: 1,
  state: stepWeight,
});

export function discountedReturns({ steps }: Trajectory, gamma: number): number[] {
  let later = 0;
  return steps
    .toReversed()
    .map(({ reward }) => (later = (reward ?? 0) + gamma * later))
    .reverse();
}

/** Steps with equal keys are compared with each other. */
export const stateKeys = ({ steps }: Trajectory): string[] =>
  steps.map(({ stateKey }) => stateKey);
