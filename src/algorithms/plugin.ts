/** Policy gradient on a plugin's estimator, and ROSA on a plugin's set function. */
import { z } from 'zod';
import { withLogprobs } from '../core/episode.ts';
import type { PluginEstimator } from './credit/estimator.ts';
import type { Method, WeightMethod } from './method.ts';
import { rosaSettings, setPolicyGradient, setTraits } from './rosa/index.ts';
import { learnFrom, policyGradient } from './update/policy-gradient.ts';

const estimator: PluginEstimator = { part: 'estimator', credit: (plugin, episodes) => plugin.credit(episodes) };

const pluginEstimator: WeightMethod = {
  name: 'plugin',
  title: 'Your estimator',
  settings: z.strictObject({ name: z.literal('plugin') }),
  ...policyGradient(estimator),
  async iterate(context, params) {
    const rollouts = await context.rollout();
    return learnFrom(context, rollouts, { estimator, params, episodes: rollouts.map(withLogprobs) });
  },
};

const setSettings = rosaSettings.pick({ sampled: true, weights: true }).extend({ name: z.literal('rosa-plugin') });
type SetParams = z.infer<typeof setSettings>;

const pluginSetFunction: WeightMethod<SetParams> = {
  name: 'rosa-plugin',
  title: 'ROSA, your set function',
  settings: setSettings,
  ...setPolicyGradient<SetParams>({
    ...setTraits,
    part: 'setFunction',
    credit: (plugin, episodes, { weights }) => plugin.setCredit(episodes, weights!),
  }),
};

export const PLUGIN_ALGORITHMS: readonly Method[] = [pluginEstimator, pluginSetFunction];
