import type { Episode, Rollout } from '../../core/episode.ts';
import { assignCredit, resolvedParams } from '../credit/assign.ts';
import { diagnose } from '../credit/diagnostics.ts';
import type { Algorithm, Credit, Estimator, IterationResult, MethodContext } from '../method.ts';
import { update, type Objective } from './update.ts';

export const episodesOf = (rollouts: readonly Rollout[]): Episode[] => rollouts.map(({ episode }) => episode);

interface Judgement {
  /** As the estimator should see them, if that is not as they were played. */
  episodes?: Episode[];
  /** Further parts of the loss. */
  extend?(credit: Credit): Partial<Objective>;
}

type Assessor = Pick<Estimator, 'readsMilestones' | 'readsEachReward'> & {
  assign(episodes: Episode[]): Promise<Credit>;
};

function withoutPenalty(episode: Episode): Episode {
  return { ...episode, steps: episode.steps.map((step) => ({ ...step, valid: true })) };
}

/** Assigns credit, and descends the clipped loss. */
export async function learnBy(
  context: MethodContext,
  rollouts: Rollout[],
  { assign, ...reads }: Assessor,
  { episodes = episodesOf(rollouts), extend }: Judgement = {},
): Promise<IterationResult> {
  const { dynamics, scoring, temperature } = context;
  const credit = await assign(episodes);
  // The invalid-action penalty would make a group that teaches nothing look alive.
  const allValid = episodes.every(({ steps }) => steps.every(({ valid }) => valid));
  const unpenalised = allValid ? credit : await assign(episodes.map(withoutPenalty));
  const diagnostics = diagnose(episodes, unpenalised.advantages, { ...scoring, ...reads });

  const { aggregation, ...terms } = context.loss;
  const loss = { kind: 'clipped', temperature, ...terms } as const;
  const objective = { loss, aggregation, advantages: credit.advantages, dynamics, ...extend?.(credit) };
  return { rollouts, credit, diagnostics, update: await update(context, rollouts, objective) };
}

export function learnFrom<Params>(
  context: MethodContext,
  rollouts: Rollout[],
  { estimator, params, ...judgement }: Judgement & { estimator: Estimator<Params>; params: Params },
): Promise<IterationResult> {
  const resolved = resolvedParams(estimator, params, context.scoring);
  const assign: Assessor['assign'] = (episodes) => assignCredit(context.device, estimator, resolved, episodes);
  return learnBy(context, rollouts, { ...estimator, assign }, judgement);
}

/** The method that most estimators plug into as they are. */
export function policyGradient<Params extends { name: string }>(
  estimator: Estimator<Params>,
): Pick<Algorithm<Params>, 'estimator' | 'iterate'> {
  return {
    estimator,
    iterate: async (context, params) => learnFrom(context, await context.rollout(), { estimator, params }),
  };
}
