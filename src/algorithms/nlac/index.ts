/**
 * NLAC (arXiv 2512.04601): an actor-critic whose critic writes words, and which has no advantage, ratio or clip.
 *
 *   critic   −log M(B(s, a, s′, d′) | s, a),   with a′ ~ π(s′) and d′ ~ M(s′, a′) from a slow copy of the weights
 *   policy   −log π(a* | s),                   with a* = refine(s, a, evaluate(d_1 … d_k)) and d_i ~ M(s, a)
 *
 * Departures: a description opens with how the episode ends, and the backup carries that over exactly; the replay is
 * uniform; and by default the refiner chooses between two critiqued actions. A tiny model's roles are in algorithms/nlac/word-roles.ts.
 */
import { z } from 'zod';
import { mean, range, sum } from '../../core/arrays.ts';
import type { Role } from '../../core/chat.ts';
import type { Rollout } from '../../core/episode.ts';
import type { TrainingRow } from '../../core/learner.ts';
import { flag, integer, real, word } from '../../core/settings.ts';
import type { Algorithm, MethodContext } from '../method.ts';
import { CROSS_ENTROPY, evenlyWeighted } from '../update/update.ts';
import { TARGET_NETWORK, successorRows, weighted } from './backup.ts';
import {
  draw,
  newest,
  replaySchema,
  situationsOf,
  replayEpisodesOf,
  type Situation,
  type ReplayEpisode,
} from './replay.ts';
import { refine, REFINEMENTS, showReview, wasChanged, type Review } from './review.ts';
import type { SuccessorModel } from './roles.ts';

const playedBy = (title: string, own: string) =>
  word(['own', 'chat'])
    .default('own')
    .meta({ title, description: `${own}, or the chat model.` });

const settings = z.strictObject({
  name: z.literal('nlac'),
  futures: integer([1, 32], 16, 'Futures k', 'Imagined for each critique.'),
  refinement: word(REFINEMENTS).default('choose').meta({
    title: 'Refinement',
    description:
      'Rewrite: the refiner’s action is learned, as in the paper. Check: it is critiqued too, and the refiner takes one of the two. Choose: the second action is another draw of the policy.',
  }),
  boldness: real([0.01, 100], 1.2, 'Second draw’s temperature', 'For choose. Above 1, it keeps the policy exploring.'),
  replay: integer([1, 100_000], 8000, 'Replay size', 'The latest transitions that are kept.'),
  backups: integer([1, 4096], 128, 'Backups', 'Transitions in each optimiser step.'),
  targets: integer([1, 64], 8, 'Targets', 'Endings drawn from the slow copy for each backup. More are less noisy.'),
  refinements: integer([1, 4096], 64, 'Refinements', 'Decisions that are reviewed in each optimiser step.'),
  slowRate: real([0.001, 1], 0.3, 'Slow copy’s rate', 'Share of the way to the weights that it moves in each step.'),
  headStart: integer(
    [0, 1e6],
    15,
    'Critic’s head start',
    'Iterations in which the policy only repeats its own actions.',
  ),
  policyWeight: real([0, 100], 0.2, 'Policy weight', 'Of distilling the refined actions, beside the critic’s loss.'),
  storyWeight: real([0, 100], 0.05, 'Story weight', 'Of a description’s story, beside its ending.'),
  shuffleCritiques: flag(false, 'Shuffle the critiques', 'An ablation: each action gets the critique of another.'),
  evaluator: playedBy('Evaluator', 'The weights in training'),
  refiner: playedBy('Refiner', 'The weights in training'),
  backup: playedBy('Backup’s wording', 'The weights in training (a template, for a tiny model)'),
});
export type NlacSettings = z.infer<typeof settings>;

const CRITIC_ROLES = ['evaluator', 'refiner', 'backup'] as const satisfies Role[];
const chatRoles = (params: NlacSettings): (typeof CRITIC_ROLES)[number][] =>
  CRITIC_ROLES.filter((role) => params[role] === 'chat');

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

async function learn(context: MethodContext, params: NlacSettings, replay: readonly Situation[], shown: number) {
  const { learner, random, optimizer, iteration, temperature } = context;
  const roles = context.nlacRoles();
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
export function nlacCalls(params: NlacSettings, perCritique: number): number {
  const critiques = params.refinement === 'rewrite' ? 1 : 2;
  const refinerCalls = params.refinement === 'check' ? 2 : 1;
  const callsAs = {
    backup: params.backups,
    evaluator: params.refinements * critiques * perCritique,
    refiner: params.refinements * refinerCalls,
  };
  return sum(chatRoles(params).map((role) => callsAs[role]));
}

export const nlac: Algorithm<NlacSettings, ReplayEpisode[]> = {
  name: 'nlac',
  title: 'NLAC',
  settings,
  recipe: { 'warmStart.roles': 300, 'optimizer.minibatches': 12 },
  memory: replaySchema,
  chatRoles,
  async iterate(context, params, earlier) {
    const { learner, batch, scoring, optimizer } = context;
    if (!earlier) learner.copyWeights(TARGET_NETWORK);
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
      update: {
        loss: mean(steps.map(({ critic, policy }) => critic.loss + policy.loss)),
        successorLoss: mean(steps.map(({ critic }) => critic.loss)),
        refinedShare: reviews.length ? mean(reviews.map(wasChanged).map(Number)) : undefined,
        entropy: entropyOf(rollouts),
        gradNorm: mean(steps.map(({ gradNorm }) => gradNorm)),
        tokens: sum(steps.map(({ tokens }) => tokens)),
        // It is off-policy, and compares no probabilities.
        clipFraction: 0,
        logprobGap: 0,
      },
    };
  },
};
