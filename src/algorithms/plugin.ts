/** Policy gradient on a plugin's estimator, and ROSA on a plugin's set function. */
import { z } from 'zod';
import { sum } from '../core/arrays.ts';
import type { Episode, Rollout } from '../core/episode.ts';
import type { Algorithm } from './method.ts';
import { playForSets, rosa, rosaSettings } from './rosa/index.ts';
import { learnBy } from './update/policy-gradient.ts';

export function withLogprobs({ episode, sequences }: Rollout): Episode {
  const steps = [...episode.steps];
  for (const { step, targets } of sequences.flatMap(({ replies }) => replies)) {
    steps[step] = { ...steps[step], logprob: sum(targets.map(({ logprob = 0 }) => logprob)) };
  }
  return { ...episode, steps };
}

export const pluginEstimator: Algorithm = {
  name: 'plugin',
  title: 'Your estimator',
  settings: z.strictObject({ name: z.literal('plugin') }),
  async iterate(context) {
    const rollouts = await context.rollout();
    const assign = (episodes: Episode[]) => context.plugin!.credit(episodes);
    return learnBy(context, rollouts, { assign }, { episodes: rollouts.map(withLogprobs) });
  },
};

const setSettings = rosaSettings.pick({ sampled: true, weights: true }).extend({ name: z.literal('rosa-plugin') });

export const pluginSetFunction: Algorithm<z.infer<typeof setSettings>> = {
  name: 'rosa-plugin',
  title: 'ROSA, your set function',
  settings: setSettings,
  recipe: rosa.recipe,
  async iterate(context, params) {
    const { rollouts, episodes, weights } = await playForSets(context, params);
    const assign = (some: Episode[]) => context.plugin!.setCredit(some, weights);
    return learnBy(context, rollouts, { assign, readsEachReward: true }, { episodes });
  },
};

export const PLUGIN_ALGORITHMS: readonly Algorithm[] = [pluginEstimator, pluginSetFunction];
