/**
 * ROSA (Randomized Objectives, Set Actions): when the reward function is uncertain, maximise a function of a set of n
 * episodes under each candidate, and pay an episode what the set would lose without it.
 *
 *   A_i = Σ_k α_k · [ f(R_k(all n)) − f(R_k(all but i)) ]
 *
 * n is the group size. Nothing is centred afterwards, since that would move the optimum.
 * Departure: the theory is for one step, and here a whole episode counts as one action.
 */
import { z } from 'zod';
import { dot, groupBy, range } from '../../core/arrays.ts';
import type { Scoring } from '../../core/env.ts';
import { episodesOf, rewardsOf, type Episode } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import type { Random } from '../../core/random.ts';
import { integer, real, weightList, word } from '../../core/settings.ts';
import { SET_FUNCTIONS } from '../../kernels/signatures.ts';
import type { CreditRule } from '../credit/assign.ts';
import type { Estimator, EstimatorTraits } from '../credit/estimator.ts';
import type { WeightMethod } from '../method.ts';
import { learnFrom, policyGradient } from '../update/policy-gradient.ts';
import { explain } from './explain.ts';
import { hitGains, marginalGains } from './set-functions.ts';

export const MAX_REWARD_FUNCTIONS = 1024;

function isConcave(hitValues: number[]): boolean {
  return hitGains(hitValues).every((gain, i, gains) => gain >= 0 && gain <= (gains[i - 1] ?? Infinity) + 1e-9);
}

export const rosaSettings = z.strictObject({
  name: z.literal('rosa'),
  setFunction: word(SET_FUNCTIONS).default('max').meta({
    title: 'Set function',
    description: 'What a group is worth: its best reward, a softmax-weighted mean, or a function of its hits.',
  }),
  temperature: real([0.001, 1000], 1, 'Softmax temperature', 'Lower is closer to max.'),
  hitValues: z
    .array(z.number('use a number from 0 to 1e9').max(1e9), 'use a list, such as [1,1.5,1.75]')
    .min(1, 'give at least the value of one hit')
    .refine(isConcave, 'use values that rise from 0 by ever smaller or equal steps, such as [1,1.5,1.75]')
    .default([1, 1.5, 1.75, 1.875])
    .meta({
      title: 'Hit values',
      description: 'For concave: the worth of 1, 2, … rewards above 0. The last holds on.',
    }),
  sampled: integer(
    [0, MAX_REWARD_FUNCTIONS],
    0,
    'Reward functions drawn',
    'Per group, by their weights. 0 uses them all, weighted.',
  ),
  /** In place of the environment's. */
  weights: weightList(MAX_REWARD_FUNCTIONS).optional(),
});
type Params = z.infer<typeof rosaSettings>;

export const evenWeights = (count: number): number[] => Array(count).fill(1 / count);

/** The method's own weights of the reward functions, or else the environment's. */
function weightsFor({ weights }: Pick<Params, 'weights'>, scoring: Scoring): number[] {
  const functions = scoring.weights.length;
  if (!weights || weights.length === functions) return weights ?? scoring.weights;
  throw new InputError(`algorithm.weights has ${weights.length} entries. Give ${functions}, or leave it out.`);
}

type Sampling = Pick<Params, 'sampled' | 'weights'>;

/** What holds under any set function, a plugin's too. */
export const setTraits: EstimatorTraits<Sampling> = {
  readsEachReward: true,
  resolve: (params, scoring) => ({ weights: weightsFor(params, scoring) }),
  unservable: ({ sampled }) => (sampled ? 'it samples its reward functions' : undefined),
};

const estimator: Estimator<Params> = {
  ...setTraits,
  termWeights: () => ({ set: 1 }),
  terms(group, { weights = [1], ...f }) {
    if (group.length < 2) return { set: group.map(({ steps }) => steps.map(() => 0)) };
    const rewards = group.map(rewardsOf);
    const columns = weights.map((_, k) => rewards.map((row) => row[k]));
    const gains = columns.map((column) => marginalGains(column, f));
    const own = (i: number): number[] => gains.map((column) => column[i]);
    return { set: group.map(({ steps }, i) => Array(steps.length).fill(dot(weights, own(i)))) };
  },
  gpuTerms: (steps, { weights = [1], ...f }) => ({ set: steps.setGains(rewardsOf, weights, f) }),
};

/** Gives each group its own draw of `count` reward functions. */
export function withSampledRewards(episodes: Episode[], weights: number[], count: number, random: Random): Episode[] {
  const draw = (): number[] => range(count).map(() => random.weighted(range(weights.length), (k) => weights[k]));
  const drawn = new Map([...groupBy(episodes, ({ group }) => group).keys()].map((group) => [group, draw()]));
  return episodes.map((episode) => {
    const rewards = rewardsOf(episode);
    return { ...episode, rewards: drawn.get(episode.group)!.map((k) => rewards[k]) };
  });
}

/** Policy gradient on set gains, under all the reward functions or a draw of them. */
export function setPolicyGradient<Own extends Sampling & { name: string }>(
  estimator: CreditRule<Own>['estimator'],
): Omit<WeightMethod<Own>, 'name' | 'title' | 'settings'> {
  return {
    ...policyGradient(estimator),
    // The gradient is a sum over an episode's tokens, and diversity is meant to come from the objective alone.
    recipe: { 'loss.aggregation': 'seq-mean-token-sum', 'loss.entropy': 0 },
    async iterate(context, params) {
      const weights = weightsFor(params, context.scoring);
      const rollouts = await context.rollout();
      if (!params.sampled) return learnFrom(context, rollouts, { estimator, params });
      return learnFrom(context, rollouts, {
        estimator,
        episodes: withSampledRewards(episodesOf(rollouts), weights, params.sampled, context.random),
        // Functions that were drawn by their weights count equally.
        params: { ...params, weights: undefined },
        scoring: { ...context.scoring, weights: evenWeights(params.sampled) },
      });
    },
  };
}

export const rosa: WeightMethod<Params> = {
  name: 'rosa',
  title: 'ROSA',
  settings: rosaSettings,
  ...setPolicyGradient(estimator),
  explain,
};
