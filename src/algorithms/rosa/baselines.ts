/**
 * What ROSA is compared with. Each turns the reward functions into one number, and takes a leave-one-out baseline.
 *
 *   pg, pg-entropy   R = Σ_k α_k R_k, without and with an entropy bonus
 *   pessimistic      R = that mean − κ · the weighted standard deviation, and no less than the lowest R_k
 */
import { z } from 'zod';
import { dot } from '../../core/arrays.ts';
import { episodesOf, type Episode } from '../../core/episode.ts';
import { real } from '../../core/settings.ts';
import type { WeightMethod } from '../method.ts';
import { leaveOneOut, leaveOneOutFields, rlooNamed } from '../rloo.ts';
import { learnFrom, POLICY_GRADIENT_METRICS } from '../update/policy-gradient.ts';
import { rosa } from './index.ts';

export const pg = rlooNamed('pg', 'Plain PG', rosa.recipe);

export const pgEntropy = rlooNamed('pg-entropy', 'PG + entropy', { ...rosa.recipe, 'loss.entropy': 0.05 });

const settings = z.strictObject({
  name: z.literal('pessimistic'),
  caution: real(
    [0, 1000],
    1,
    'Caution κ',
    'Standard deviations taken off the mean. A large one gives the lowest reward.',
  ),
  ...leaveOneOutFields,
});

/** The episode with its whole score on the last step. */
export function pessimisticView(episode: Episode, weights: number[], caution: number): Episode {
  const { rewards, steps } = episode;
  if (!rewards) return episode;
  const average = dot(weights, rewards);
  const squares = rewards.map((reward) => (reward - average) ** 2);
  const lowest = Math.min(...rewards.filter((_, k) => weights[k] > 0));
  const score = Math.max(lowest, average - caution * Math.sqrt(dot(weights, squares)));
  return { ...episode, steps: steps.map((step, t) => ({ ...step, reward: t === steps.length - 1 ? score : 0 })) };
}

export const pessimistic: WeightMethod<z.infer<typeof settings>> = {
  kind: 'weights',
  name: 'pessimistic',
  title: 'Pessimistic ensemble',
  settings,
  recipe: rosa.recipe,
  metrics: POLICY_GRADIENT_METRICS,
  async iterate(context, params) {
    const rollouts = await context.rollout();
    const { weights } = context.scoring;
    const episodes = episodesOf(rollouts).map((episode) => pessimisticView(episode, weights, params.caution));
    return learnFrom(context, rollouts, { estimator: leaveOneOut, params, episodes });
  },
};
