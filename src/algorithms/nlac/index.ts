/**
 * NLAC (arXiv 2512.04601): an actor-critic whose critic writes words, and which has no advantage, ratio or clip.
 *
 *   critic   −log M(B(s, a, s′, d′) | s, a),   with a′ ~ π(s′) and d′ ~ M(s′, a′) from the target network
 *   policy   −log π(a* | s) + β KL(π₀ ‖ π),    with a* = refine(s, a, evaluate(d_1 … d_k)) and d_i ~ M(s, a)
 *
 * Departures: a description opens with how the episode ends, and the backup carries that over exactly; the replay is
 * uniform; the critic has weights of its own; and a KL term holds the policy near the warm start π₀. A tiny model's roles
 * are in word-roles.ts.
 */
import { mean, range, sum } from '../../core/arrays.ts';
import type { Rollout } from '../../core/episode.ts';
import { decimal, percent } from '../../core/format.ts';
import type { WeightContext, WeightMethod } from '../method.ts';
import { CROSS_ENTROPY, ENTROPY } from '../update/update.ts';
import { successorRows } from './backup.ts';
import { nlacRoles, prepareWeights } from './cast.ts';
import { distillationRows, klRows } from './policy-loss.ts';
import {
  draw,
  newest,
  replayEpisodesOf,
  replaySchema,
  situationsOf,
  type ReplayEpisode,
  type Situation,
} from './replay.ts';
import { refine, tellingReviews, wasChanged } from './review.ts';
import { CRITIC, TARGET_NETWORK } from './roles.ts';
import { chatRoles, nlacSettings, type NlacSettings } from './settings.ts';

const SHOWN = 4;

async function learn(
  context: WeightContext,
  params: NlacSettings,
  replay: readonly Situation[],
  step: number,
  shown: number,
) {
  const { random, optimizer, iteration, temperature } = context;
  const { learner } = context.actor;
  const roles = nlacRoles(context, params);
  const criticRows = await successorRows(roles, draw(replay, params.backups, random), params, random);

  const situations = iteration <= params.headStart ? [] : draw(replay, params.refinements, random);
  const reviews = await refine(roles, params, situations, shown, random);
  const policyRows = [
    ...distillationRows(roles.successorModel, reviews),
    ...(await klRows(roles.successorModel, situations, params.kl, random)),
  ];

  const critic = await learner.forwardBackward(criticRows, CROSS_ENTROPY, CRITIC);
  const gradNorm = await learner.optimStep(optimizer, { name: CRITIC, step });
  const policy = await learner.forwardBackward(policyRows, { kind: 'crossEntropy', temperature });
  if (reviews.length > 0) {
    await learner.optimStep({ ...optimizer, learningRate: params.policyWeight * optimizer.learningRate });
  }
  learner.blendWeights(TARGET_NETWORK, params.slowRate, CRITIC);
  const tokens = sum([...criticRows, ...policyRows].map((row) => row.tokens.length));
  return { critic, policy, gradNorm, tokens, reviews };
}

/** Estimated from the choices that were played. */
function entropyOf(rollouts: readonly Rollout[]): number {
  const replies = rollouts.flatMap(({ sequences }) => sequences).flatMap((sequence) => sequence.replies);
  return mean(replies.flatMap(({ targets }) => targets.map(({ logprob = 0 }) => -logprob)));
}

/** The most calls of the chat model in one optimiser step. */
function callsPerStep(params: NlacSettings): number {
  const critiques = params.refinement === 'rewrite' ? 1 : 2;
  const refinerCalls = params.refinement === 'check' ? 2 : 1;
  const callsAs = {
    backup: params.backups,
    evaluator: params.refinements * critiques,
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
  // The critic, its two moments and the target network.
  furtherCopies: 4,
  recipe: { 'warmStart.roles': 300, 'optimizer.minibatches': 12 },
  memory: replaySchema,
  metrics: {
    entropy: ENTROPY,
    successorLoss: { title: 'Successor loss', description: 'On descriptions of the future.', format: decimal },
    refinedShare: { title: 'Refined', description: 'Reviewed actions that were changed.', format: percent },
  },
  reasoning: 'reviews',
  chatRoles,
  cost: (params, { optimizerSteps }) => ({ calls: optimizerSteps * callsPerStep(params) }),
  async iterate(context, params, earlier) {
    const { batch, scoring, optimizer, iteration } = context;
    const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });
    const fresh = rollouts.flatMap((rollout) => replayEpisodesOf(rollout, scoring.floor));
    const memory = newest([...(earlier ?? []), ...fresh], params.replay);

    const replay = situationsOf(memory);
    const steps: Awaited<ReturnType<typeof learn>>[] = [];
    const count = optimizer.epochs * optimizer.minibatches;
    await prepareWeights(context);
    for (const i of range(count)) {
      steps.push(await learn(context, params, replay, (iteration - 1) * count + i + 1, i === count - 1 ? SHOWN : 0));
    }
    const reviews = steps.flatMap((step) => step.reviews);
    return {
      rollouts,
      memory,
      reviews: tellingReviews(steps.at(-1)!.reviews, SHOWN),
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
