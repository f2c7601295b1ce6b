/** Rollouts, then credit, then the clipped loss: all that most methods do. */
import type { Scoring } from '../../core/env.ts';
import { episodesOf, type Episode, type Rollout } from '../../core/episode.ts';
import { assignCredit, type CreditRule } from '../credit/assign.ts';
import { diagnose, DIAGNOSTICS } from '../credit/diagnostics.ts';
import type { Credit } from '../credit/estimator.ts';
import type { IterationResult, Metric, WeightContext, WeightMethod } from '../method.ts';
import { ENTROPY, update, type Objective } from './update.ts';

export const POLICY_GRADIENT_METRICS: Record<string, Metric> = {
  ...DIAGNOSTICS,
  entropy: ENTROPY,
  logprobGap: {
    title: 'Log-probability gap',
    description: 'Sampler against trainer. Near 0 is right.',
    format: (value) => (value ? value.toExponential(0) : '0'),
    inTable: false,
  },
};

interface Assessment<Params> extends Pick<CreditRule<Params>, 'estimator' | 'params'> {
  /** As the estimator should see them, if that is not as they were played. */
  episodes?: Episode[];
  scoring?: Scoring;
  /** Further parts of the loss. */
  extend?(credit: Credit): Partial<Objective>;
}

function withoutPenalty(episode: Episode): Episode {
  return { ...episode, steps: episode.steps.map((step) => ({ ...step, valid: true })) };
}

/** Assigns credit, and descends the clipped loss, or a plugin's. */
export async function learnFrom<Params>(
  context: WeightContext,
  rollouts: Rollout[],
  { estimator, params, episodes = episodesOf(rollouts), scoring = context.scoring, extend }: Assessment<Params>,
): Promise<IterationResult> {
  const rule = { estimator, params, scoring };
  const credit = await assignCredit(rule, episodes, context);
  // The invalid-action penalty would make a group that teaches nothing look alive.
  const allValid = episodes.every(({ steps }) => steps.every(({ valid }) => valid));
  const unpenalised = allValid ? credit : await assignCredit(rule, episodes.map(withoutPenalty), context);
  const diagnostics = diagnose(episodes, unpenalised.advantages, { ...scoring, ...estimator });

  const { aggregation, ...terms } = context.loss;
  const own = context.ownLoss;
  const loss = { kind: own ? 'givenGradient' : 'clipped', temperature: context.temperature, ...terms } as const;
  const objective = { loss, own, aggregation, advantages: credit.advantages, ...extend?.(credit) };
  return { rollouts, credit, metrics: { ...diagnostics, ...(await update(context, rollouts, objective)) } };
}

/** The method that most estimators plug into as they are. */
export function policyGradient<Params extends { name: string }>(
  estimator: CreditRule<Params>['estimator'],
): Pick<WeightMethod<Params>, 'kind' | 'estimator' | 'metrics' | 'iterate'> {
  return {
    kind: 'weights',
    estimator,
    metrics: POLICY_GRADIENT_METRICS,
    iterate: async (context, params) => learnFrom(context, await context.rollout(), { estimator, params }),
  };
}
