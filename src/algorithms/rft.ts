/**
 * Rejection-sampling fine-tuning (arXiv 2308.01825): imitate the episodes that succeeded, and drop the rest.
 *
 *   A_it = 1 if R_i > threshold
 *
 * It reads the score and never the success flag, which noisy judges hide from every method.
 * Departure: it learns online with the clipped loss, as RAFT++ does. At a ratio of 1 that is cross-entropy's gradient.
 */
import { z } from 'zod';
import { scoreOf, type Trajectory } from '../core/episode.ts';
import type { Cell, Estimator, Working } from './credit/estimator.ts';
import { given, worked } from './credit/figures.ts';
import type { WeightMethod } from './method.ts';
import { learnFrom, policyGradient } from './update/policy-gradient.ts';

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

function explain(group: readonly Trajectory[], { threshold }: Params, { i }: Cell): Working[] {
  const [score, bar] = [scoreOf(group[i]), threshold ?? 0].map(given);
  const term = worked([score, bar], ([own, least]) => Number(own > least));
  const verdict = (): string => (term.value ? `over ${bar}, so it is imitated` : `not over ${bar}, so it is left out`);
  return [
    { title: 'Acceptance', lines: () => [`This episode scored ${score}, which is ${verdict()}.`], term, weight: 1 },
  ];
}

export const rft: WeightMethod<Params> = {
  name: 'rft',
  title: 'RFT',
  settings,
  ...policyGradient(estimator),
  explain,
  iterate: async (context, params) =>
    learnFrom(context, await context.rollout(), {
      estimator,
      params,
      extend: ({ advantages }) => ({ rejected: advantages.map(([first]) => !first) }),
    }),
};
