/**
 * NLAC (arXiv 2512.04601): an actor-critic whose critic writes words, and which has no advantage, ratio or clip.
 *
 *   critic   −log M(B(s, a, s′, d′) | s, a),   with a′ ~ π(s′) and d′ ~ M(s′, a′) from the target network
 *   policy   −log π(a* | s),                   with a* = refine(s, a, evaluate(d_1 … d_k)) and d_i ~ M(s, a)
 *
 * Departures: a description opens with how the episode ends, and the backup carries that over exactly; the replay is
 * uniform; and by default the refiner chooses between two critiqued actions. A tiny model's roles are in word-roles.ts.
 */
import { mean, range, sum } from '../../core/arrays.ts';
import type { Rollout } from '../../core/episode.ts';
import { decimal, percent } from '../../core/format.ts';
import type { TrainingRow } from '../../core/learner.ts';
import type { WeightContext, WeightMethod } from '../method.ts';
import { CROSS_ENTROPY, ENTROPY, evenlyWeighted } from '../update/update.ts';
import { successorRows, TARGET_NETWORK, weighted } from './backup.ts';
import { nlacRoles } from './cast.ts';
import {
  draw,
  newest,
  replayEpisodesOf,
  replaySchema,
  situationsOf,
  type ReplayEpisode,
  type Situation,
} from './replay.ts';
import { refine, showReview, wasChanged, type Review } from './review.ts';
import type { SuccessorModel } from './roles.ts';
import { chatRoles, nlacSettings, type NlacSettings } from './settings.ts';

const SHOWN = 4;
/** Its examples are random, and at full weight their noise drowns the critic. */
const REHEARSAL_WEIGHT = 0.1;

/**
 * −log π(refined), less −log π(drawn). The second term's gradient is 0 on average, since the policy drew that action, and
 * without it the noise of imitating its own draws drowns a small batch. An action that was kept then needs no row.
 */
export function distillationRows(
  successorModel: SuccessorModel,
  reviews: readonly Review[],
  weight: number,
): TrainingRow[] {
  return reviews
    .filter(wasChanged)
    .flatMap(({ attempts: [{ situation, decision }], refined }) => [
      weighted(successorModel.policyRow(situation, refined), weight / reviews.length),
      weighted(successorModel.policyRow(situation, decision), -weight / reviews.length),
    ]);
}

async function learn(context: WeightContext, params: NlacSettings, replay: readonly Situation[], shown: number) {
  const { random, optimizer, iteration, temperature } = context;
  const { learner } = context.actor;
  const roles = nlacRoles(context, params);
  const { successorModel } = roles;
  const criticRows = await successorRows(roles, draw(replay, params.backups, random), params, random);

  const situations = draw(replay, params.refinements, random);
  const isEarly = iteration <= params.headStart;
  const reviews = isEarly ? [] : await refine(roles, params, situations, shown, random);
  // The critic's gradient would otherwise move the policy too.
  const repeated = (situation: Situation): TrainingRow =>
    weighted(
      successorModel.policyRow(situation, situation.episode.decisions[situation.t]),
      params.policyWeight / situations.length,
    );
  const policyRows = isEarly
    ? situations.map(repeated)
    : distillationRows(successorModel, reviews, params.policyWeight);

  const rehearsal = roles.rehearsal(situations, random);
  const critic = await learner.forwardBackward(criticRows, CROSS_ENTROPY);
  const policy = await learner.forwardBackward(policyRows, { kind: 'crossEntropy', temperature });
  await learner.forwardBackward(evenlyWeighted(rehearsal, REHEARSAL_WEIGHT), CROSS_ENTROPY);
  const gradNorm = await learner.optimStep(optimizer);
  learner.blendWeights(TARGET_NETWORK, params.slowRate);
  const tokens = sum([...criticRows, ...policyRows, ...rehearsal].map((row) => row.tokens.length));
  return { critic, policy, gradNorm, tokens, reviews };
}

/** Estimated from the choices that were played. */
function entropyOf(rollouts: readonly Rollout[]): number {
  const replies = rollouts.flatMap(({ sequences }) => sequences).flatMap((sequence) => sequence.replies);
  return mean(replies.flatMap(({ targets }) => targets.map(({ logprob = 0 }) => -logprob)));
}

/** The most calls of the chat model in one optimiser step, where a critique takes `perCritique`. */
function callsPerStep(params: NlacSettings, perCritique: number): number {
  const critiques = params.refinement === 'rewrite' ? 1 : 2;
  const refinerCalls = params.refinement === 'check' ? 2 : 1;
  const callsAs = {
    backup: params.backups,
    evaluator: params.refinements * critiques * perCritique,
    refiner: params.refinements * refinerCalls,
  };
  return sum(chatRoles(params).map((role) => callsAs[role]));
}

export const nlac: WeightMethod<NlacSettings, ReplayEpisode[]> = {
  kind: 'weights',
  name: 'nlac',
  title: 'NLAC',
  settings: nlacSettings,
  fixedLoss: true,
  recipe: { 'warmStart.roles': 300, 'optimizer.minibatches': 12 },
  memory: replaySchema,
  metrics: {
    entropy: ENTROPY,
    successorLoss: { title: 'Successor loss', description: 'On descriptions of the future.', format: decimal },
    refinedShare: { title: 'Refined', description: 'Reviewed actions that were changed.', format: percent },
  },
  reasoning: 'reviews',
  chatRoles,
  cost: (params, { optimizerSteps, callsPerVerdict }) => ({
    calls: optimizerSteps * callsPerStep(params, callsPerVerdict),
  }),
  async iterate(context, params, earlier) {
    const { actor, batch, scoring, optimizer } = context;
    if (!earlier) actor.learner.copyWeights(TARGET_NETWORK);
    const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });
    const fresh = rollouts.flatMap((rollout) => replayEpisodesOf(rollout, scoring.floor));
    const memory = newest([...(earlier ?? []), ...fresh], params.replay);

    const replay = situationsOf(memory);
    const steps: Awaited<ReturnType<typeof learn>>[] = [];
    for (const left of range(optimizer.epochs * optimizer.minibatches).reverse()) {
      steps.push(await learn(context, params, replay, left ? 0 : SHOWN));
    }
    const reviews = steps.flatMap((step) => step.reviews);
    return {
      rollouts,
      memory,
      reviews: steps
        .at(-1)!
        .reviews.filter(({ attempts }) => attempts.length)
        .slice(0, SHOWN)
        .map(showReview),
      metrics: {
        loss: mean(steps.map(({ critic, policy }) => critic.loss + policy.loss)),
        successorLoss: mean(steps.map(({ critic }) => critic.loss)),
        refinedShare: reviews.length ? mean(reviews.map(wasChanged).map(Number)) : undefined,
        entropy: entropyOf(rollouts),
        gradNorm: mean(steps.map(({ gradNorm }) => gradNorm)),
        tokens: sum(steps.map(({ tokens }) => tokens)),
      },
    };
  },
};
