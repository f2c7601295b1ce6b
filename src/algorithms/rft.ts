/**
 * Rejection-sampling fine-tuning (arXiv 2308.01825): imitate the episodes that succeeded, and drop the rest.
 *
 *   A_it = 1 if R_i > threshold
 *
 * It reads the score and never the success flag, which noisy judges hide from every method.
 * Departure: it learns online with the clipped loss, as RAFT++ does. At a ratio of 1 that is cross-entropy's gradient.
 */
import { z } from 'zod';
import { scoreOf } from './credit/pools.ts';
import type { Algorithm, Estimator } from './method.ts';
import { learnFrom } from './update/policy-gradient.ts';

const settings = z.strictObject({
  name: z.literal('rft'),
  threshold: z
    .number('use a number')
    .nullable()
    .default(null)
    .meta({ title: 'Threshold', description: 'Episodes must score more than this. Left empty, more than a failure.' }),
});
type Params = z.infer<typeof settings>;

const estimator: Estimator<Params> = {
  resolve: ({ threshold }, { floor }) => ({ threshold: threshold ?? floor }),
  termWeights: () => ({ accepted: 1 }),
  terms: (group, { threshold }) => ({
    accepted: group.map((trajectory) => Array(trajectory.steps.length).fill(+(scoreOf(trajectory) > (threshold ?? 0)))),
  }),
  gpuTerms: (steps, { threshold }) => ({ accepted: steps.accepted(threshold ?? 0) }),
};

export const rft: Algorithm<Params> = {
  name: 'rft',
  title: 'RFT',
  settings,
  estimator,
  iterate: async (context, params) =>
    learnFrom(context, await context.rollout(), {
      estimator,
      params,
      extend: ({ advantages }) => ({ rejected: advantages.map(([first]) => !first) }),
    }),
};
