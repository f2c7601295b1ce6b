/**
 * BEACON: milestones cut an episode into segments, and a step is compared within its own.
 *
 *   X_it = M · γ^(t* − t), where t* is the first milestone from t on; 0 if there is none
 *   A_it = norm(R_i; the group) + λ · norm(X_it; the steps with as many milestones behind)
 */
import type { CreditStep, Trajectory } from '../../core/episode.ts';
import { episodeTerm, stepTerm, type PoolKey } from '../credit/pools.ts';
import type { Pooling } from '../update/settings.ts';

type Settings = Pooling & {
  gamma: number;
  stepWeight: number;
  milestoneReward: number;
  finishersOnly: boolean;
};

/** A number for each step of each episode, in two terms. */
export function estimator(
  group: readonly Trajectory[],
  settings: Settings,
): Record<string, number[][]> {
  const shaped = group.map((episode) => shapedRewards(episode, settings));
  const segments = group.map((episode) => segmentKeys(episode, settings));
  return {
    episode: episodeTerm(group, settings),
    segment: stepTerm(group, shaped, segments, settings),
  };
}

export const termWeights = ({ stepWeight }: Settings): Record<string, number> => ({
  episode: 1,
  segment: stepWeight,
});

export const isMilestone = ({ milestone }: CreditStep): boolean => Boolean(milestone);

export function shapedRewards(
  { steps }: Trajectory,
  { gamma, milestoneReward }: Settings,
): number[] {
  let later = 0;
  return steps
    .toReversed()
    .map((step) => (later = isMilestone(step) ? milestoneReward : gamma * later))
    .reverse();
}

/** A milestone step belongs to the segment that it closes. */
export function segmentKeys({ steps }: Trajectory, { finishersOnly }: Settings): PoolKey[] {
  const lastPooled = finishersOnly ? steps.findLastIndex(isMilestone) : steps.length;
  let segment = 0;
  return steps.map((step, t) =>
    t > lastPooled ? undefined : isMilestone(step) ? segment++ : segment,
  );
}
