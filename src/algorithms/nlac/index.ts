/**
 * NLAC (arXiv 2512.04601): an actor-critic whose critic writes words, and which has no advantage, ratio or clip.
 *
 *   critic   −log M(B(s, a, s′, d′) | s, a),   with a′ ~ π(s′) and d′ ~ M(s′, a′) from a slow copy of the weights
 *   policy   −log π(a* | s),                   with a* = refine(s, a, evaluate(d_1 … d_k)) and d_i ~ M(s, a)
 *
 * Departures: a description opens with how the episode ends, and the backup carries that over exactly; the replay is
 * uniform; and by default a rewritten action is critiqued too. A tiny model's roles are in training/nlac/word-roles.ts.
 */
import { z } from 'zod';
import { mean, range, sum } from '../../core/arrays.ts';
import type { Role } from '../../core/chat.ts';
import type { Row, TrainingRow } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { flag, integer, real, word } from '../../core/settings.ts';
import type { Algorithm, MethodContext } from '../types.ts';
import { CROSS_ENTROPY, evenlyWeighted } from '../update.ts';
import { draw, newest, replaySchema, situationsOf, trailsOf, type Situation, type Trail } from './replay.ts';
import { refine, REFINEMENTS, showReview, wasChanged } from './review.ts';
import { LONGEST_WIN, type Future, type Roles } from './roles.ts';

const playedBy = (title: string, own: string) =>
  word(['own', 'chat'])
    .default('own')
    .meta({ title, description: `${own}, or the chat model.` });

const settings = z.strictObject({
  name: z.literal('nlac'),
  futures: integer([1, 16], 8, 'Futures k', 'Imagined for each critique.'),
  refinement: word(REFINEMENTS).default('choose').meta({
    title: 'Refinement',
    description:
      'Rewrite: the refiner’s action is learned, as in the paper. Check: it is critiqued too, and the refiner takes one of the two. Choose: the second action is another draw of the policy.',
  }),
  replay: integer([1, 100_000], 4000, 'Replay size', 'The latest transitions that are kept.'),
  backups: integer([1, 4096], 64, 'Backups', 'Transitions in each optimiser step.'),
  refinements: integer([1, 4096], 32, 'Refinements', 'Decisions that are reviewed in each optimiser step.'),
  slowRate: real([0.001, 1], 0.1, 'Slow copy’s rate', 'Share of the way to the weights that it moves in each step.'),
  headStart: integer(
    [0, 1e6],
    10,
    'Critic’s head start',
    'Iterations in which the policy only repeats its own actions.',
  ),
  policyWeight: real([0, 100], 1, 'Policy weight', 'Of distilling the refined actions, beside the critic’s loss.'),
  storyWeight: real([0, 100], 0.3, 'Story weight', 'Of a description’s story, beside its ending.'),
  shuffleCritiques: flag(false, 'Shuffle the critiques', 'An ablation: each action gets the critique of another.'),
  evaluator: playedBy('Evaluator', 'The weights in training'),
  refiner: playedBy('Refiner', 'The weights in training'),
  backup: playedBy('Backup’s wording', 'The weights in training (a template, for a tiny model)'),
});
export type NlacSettings = z.infer<typeof settings>;

export const SLOW_COPY = 'slow';
const SHOWN = 4;

/** The language Bellman backup. Nothing is bootstrapped at the end of an episode. */
export async function backUp(
  { imagination, wording }: Pick<Roles, 'imagination' | 'wording'>,
  transitions: readonly Situation[],
  random: Random,
): Promise<Future[]> {
  const goingOn = transitions.filter(({ trail, t }) => t + 1 < trail.decisions.length);
  const queries = goingOn.map(({ trail, t }) => ({ situation: { trail, t: t + 1 }, withStories: true }));
  const imagined = await imagination.imagine(queries, 1, random, SLOW_COPY);
  let next = 0;
  const laters = transitions.map((transition) =>
    transition === goingOn[next] ? imagined[next++].futures[0] : undefined,
  );
  const stories = await wording.merge(
    transitions.map((situation, i) => ({ situation, later: laters[i]?.story })),
    random,
  );
  return laters.map((later, i) => ({
    wonIn: later ? later.wonIn && Math.min(later.wonIn + 1, LONGEST_WIN) : Number(transitions[i].trail.won),
    story: stories[i],
  }));
}

/** Each ending weighs the same, and so does each story, whatever its length. */
function successorRows(rows: readonly (Row & { endingTargets: number })[], storyWeight: number): TrainingRow[] {
  return rows.map(({ tokens, targets, endingTargets }) => ({
    tokens,
    targets: targets.slice(0, endingTargets).map((target) => ({ ...target, weight: 1 / rows.length })),
    predictions: targets
      .slice(endingTargets)
      .map((target, _, story) => ({ ...target, weight: storyWeight / story.length / rows.length })),
  }));
}

async function learn(context: MethodContext, params: NlacSettings, replay: readonly Situation[], shown: number) {
  const { learner, random, optimizer, iteration } = context;
  const roles = context.nlacRoles();
  const { imagination } = roles;

  const transitions = draw(replay, params.backups, random);
  const targets = await backUp(roles, transitions, random);
  const criticRows = successorRows(
    transitions.map((situation, i) => imagination.successorRow(situation, targets[i])),
    params.storyWeight,
  );

  const situations = draw(replay, params.refinements, random);
  const reviews = iteration > params.headStart ? await refine(roles, params, situations, shown, random) : [];
  const policyRows = situations.map((situation, i) =>
    imagination.policyRow(situation, reviews[i]?.refined ?? situation.trail.decisions[situation.t]),
  );

  const rehearsal = roles.rehearsal(situations, random);
  const critic = await learner.forwardBackward(criticRows, CROSS_ENTROPY);
  const policy = await learner.forwardBackward(evenlyWeighted(policyRows, params.policyWeight), CROSS_ENTROPY);
  if (rehearsal.length) await learner.forwardBackward(evenlyWeighted(rehearsal, 1), CROSS_ENTROPY);
  const gradNorm = await learner.optimStep(optimizer);
  learner.blendWeights(SLOW_COPY, params.slowRate);
  const tokens = sum([...criticRows, ...policyRows, ...rehearsal].map((row) => row.tokens.length));
  return { critic, policy, gradNorm, tokens, reviews };
}

export const nlac: Algorithm<NlacSettings, Trail[]> = {
  name: 'nlac',
  title: 'NLAC',
  settings,
  recipe: { 'warmStart.roles': 300 },
  memory: replaySchema,
  chatRoles: (params) =>
    (['evaluator', 'refiner', 'backup'] satisfies Role[]).filter((role) => params[role] === 'chat'),
  async iterate(context, params, earlier) {
    const { learner, batch, scoring, optimizer } = context;
    if (!earlier) learner.copyWeights(SLOW_COPY);
    const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });
    const fresh = rollouts.flatMap((rollout) => trailsOf(rollout, scoring.floor));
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
        entropy: mean(steps.map(({ policy }) => policy.entropy)),
        gradNorm: mean(steps.map(({ gradNorm }) => gradNorm)),
        tokens: sum(steps.map(({ tokens }) => tokens)),
        // It is off-policy, and compares no probabilities.
        clipFraction: 0,
        logprobGap: 0,
      },
    };
  },
};
