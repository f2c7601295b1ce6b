/**
 * RLOO (arXiv 2402.14740): an episode's baseline is the mean score of the others in its group.
 *
 *   A_it = N / (N − 1) · (R_i − μ)
 *
 * Departure: the loss is the clipped one, as in verl. With one minibatch that is plain REINFORCE.
 */
import { z } from 'zod';
import type { Estimator } from './credit/estimator.ts';
import { episodeWorking } from './credit/explain.ts';
import { episodeTerm } from './credit/pools.ts';
import type { WeightMethod } from './method.ts';
import { policyGradient } from './update/policy-gradient.ts';
import { poolingFields, type Pooling } from './update/settings.ts';

const { statsOver, invalidPenalty } = poolingFields({ statsOver: 'trajectories', normalizeByStd: false });
export const leaveOneOutFields = { statsOver, invalidPenalty };
type Params = Pick<Pooling, keyof typeof leaveOneOutFields> & { name: string };

const leaveOneOutPooling = (params: Params): Pooling => ({
  ...params,
  normalizeByStd: false,
  epsilon: 0,
  leaveOneOut: true,
});

export const leaveOneOut: Estimator<Params> = {
  termWeights: () => ({ episode: 1 }),
  terms: (group, params) => ({ episode: episodeTerm(group, leaveOneOutPooling(params)) }),
  gpuTerms: (steps, params) => ({ episode: steps.episodeTerm(leaveOneOutPooling(params)) }),
};

/** RLOO under a name, with its own defaults. */
export function rlooNamed(name: string, title: string, recipe: WeightMethod['recipe']): WeightMethod<Params> {
  const settings = z.strictObject({ name: z.literal(name), ...leaveOneOutFields });
  return { name, title, settings, recipe, ...policyGradient(leaveOneOut) };
}

export const rloo: WeightMethod<Params> = {
  // Its advantages are a few times smaller than GRPO's, so the usual entropy bonus would drown them.
  ...rlooNamed('rloo', 'RLOO', { 'loss.entropy': 0.001 }),
  explain: (group, params, cell) => [episodeWorking(group, leaveOneOutPooling(params), cell)],
};
