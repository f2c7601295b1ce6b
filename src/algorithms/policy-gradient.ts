import { assignCredit } from './credit.ts';
import type { Algorithm, Estimator } from './types.ts';
import { update } from './update.ts';

/** The method that every estimator plugs into: play groups, assign credit, and descend the clipped loss. */
export function policyGradient<Params extends { name: string }>(
  estimator: Estimator<Params>,
): Pick<Algorithm<Params>, 'estimator' | 'iterate'> {
  return {
    estimator,
    async iterate(context, params) {
      const rollouts = await context.rollout();
      const episodes = rollouts.map(({ episode }) => episode);
      const credit = await assignCredit(context.device, estimator, params, episodes);
      const { aggregation, ...terms } = context.loss;
      const loss = { kind: 'clipped', temperature: context.temperature, ...terms } as const;
      return { episodes, credit, update: await update(context, rollouts, loss, aggregation, credit.advantages) };
    },
  };
}
