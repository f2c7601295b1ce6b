/** From rollouts to weighted tokens to optimiser steps. */
import { chunk, mean, sum } from '../../core/arrays.ts';
import type { Rollout, Sequence } from '../../core/episode.ts';
import type { Learner, Loss, Row, Target, TrainingRow, WeightedTarget } from '../../core/learner.ts';
import { observationTargets } from '../envrl/rows.ts';
import { KL_REFERENCE, type DynamicsWeights, type MethodContext, type PerStep, type UpdateReport } from '../method.ts';
import type { LossSettings } from './settings.ts';

export type UpdateContext = Pick<MethodContext, 'learner' | 'random' | 'optimizer' | 'maxReplyTokens' | 'inverseRows'>;

/** What to learn from a batch of rollouts. */
export interface Objective {
  loss: Loss;
  aggregation: LossSettings['aggregation'];
  dynamics: DynamicsWeights;
  advantages?: PerStep;
  /** For each episode, whether its actions stay out of the loss. */
  rejected?: boolean[];
  critic?: { values: PerStep; targets: PerStep; weight: number; clip: number };
}

interface Example extends Sequence {
  episode: number;
}

const hasKl = (loss: Loss): boolean => loss.kind === 'clipped' && loss.kl > 0;

/** Gives `weight` to the mean over all the lists. */
function shareOut<T extends Target>(lists: readonly (readonly T[])[], weight: number): (T & WeightedTarget)[][] {
  const each = weight / sum(lists.map(({ length }) => length));
  return lists.map((list) => list.map((target) => ({ ...target, weight: each })));
}

export const CROSS_ENTROPY: Loss = { kind: 'crossEntropy', temperature: 1 };

/** Gives `weight` to the mean over all the rows' targets. */
export function evenlyWeighted(rows: readonly Row[], weight: number): TrainingRow[] {
  const targets = shareOut(
    rows.map((row) => row.targets),
    weight,
  );
  return rows.map(({ tokens }, i) => ({ tokens, targets: targets[i] }));
}

function policyTargets(examples: readonly Example[], objective: Objective, maxReplyTokens: number): WeightedTarget[][] {
  const kept = examples.map(({ episode, replies }) => (objective.rejected?.[episode] ? [] : replies));
  const lengths = kept.flat().map(({ targets }) => targets.length);
  const weights = tokenWeights(lengths, objective.aggregation, maxReplyTokens);
  let next = 0;
  return kept.map((replies, i) =>
    replies.flatMap(({ step, targets }) => {
      const [weight, advantage] = [weights[next++], objective.advantages?.[examples[i].episode][step]];
      return targets.map(({ position, allowed, logprob }) => ({ position, allowed, logprob, weight, advantage }));
    }),
  );
}

function trainingRows(examples: readonly Example[], objective: Objective, maxReplyTokens: number): TrainingRow[] {
  const { dynamics, critic } = objective;
  const targets = policyTargets(examples, objective, maxReplyTokens);
  const predictions = dynamics.state > 0 ? shareOut(examples.map(observationTargets), dynamics.state) : undefined;
  const values =
    critic &&
    shareOut(
      examples.map(({ episode, replies }) =>
        replies.map(({ step, start }) => ({
          position: start,
          target: critic.targets[episode][step],
          old: critic.values[episode][step],
          clip: critic.clip,
        })),
      ),
      critic.weight,
    );
  return examples.map(({ tokens }, i) => ({
    tokens,
    targets: targets[i],
    predictions: predictions?.[i],
    values: values?.[i],
  }));
}

async function addReferenceLogprobs(
  learner: Learner,
  rows: readonly TrainingRow[],
  temperature: number,
): Promise<void> {
  const logprobs = await learner.score(rows, temperature, KL_REFERENCE);
  rows.forEach(({ targets }, i) => targets.forEach((target, j) => (target.referenceLogprob = logprobs[i][j])));
}

/** Its rows are reordered, so it needs a pass of its own. Returns the weighted loss. */
async function addInverseGradient(learner: Learner, rows: readonly Row[], weight: number): Promise<number> {
  return (await learner.forwardBackward(evenlyWeighted(rows, weight), CROSS_ENTROPY)).loss;
}

async function step(
  { learner, optimizer, maxReplyTokens, inverseRows }: UpdateContext,
  rollouts: readonly Rollout[],
  examples: readonly Example[],
  objective: Objective,
): Promise<Omit<UpdateReport, 'tokens'>> {
  const { loss, dynamics } = objective;
  const rows = trainingRows(examples, objective, maxReplyTokens);
  if (hasKl(loss)) await addReferenceLogprobs(learner, rows, loss.temperature);
  const { predictionLoss, kl, ...report } = await learner.forwardBackward(rows, loss);
  const inHindsight = (example: Example): Row[] => inverseRows(example, rollouts[example.episode].episode);
  const inverse =
    dynamics.inverse > 0
      ? await addInverseGradient(learner, examples.flatMap(inHindsight), dynamics.inverse)
      : undefined;
  return {
    ...report,
    loss: report.loss + (inverse ?? 0),
    kl: hasKl(loss) ? kl : undefined,
    stateLoss: predictionLoss,
    inverseLoss: inverse && inverse / dynamics.inverse,
    gradNorm: await learner.optimStep(optimizer),
  };
}

export async function update(
  context: UpdateContext,
  rollouts: readonly Rollout[],
  objective: Objective,
): Promise<UpdateReport> {
  const { random, optimizer } = context;
  const learnsDynamics = objective.dynamics.state > 0 || objective.dynamics.inverse > 0;
  const examples = rollouts.flatMap(({ sequences }, episode) =>
    objective.rejected?.[episode] && !learnsDynamics ? [] : sequences.map((sequence) => ({ ...sequence, episode })),
  );

  const reports: Omit<UpdateReport, 'tokens'>[] = [];
  for (let epoch = 0; epoch < optimizer.epochs; epoch++) {
    for (const minibatch of chunk(random.shuffled(examples), Math.ceil(examples.length / optimizer.minibatches))) {
      reports.push(await step(context, rollouts, minibatch, objective));
    }
  }

  function average(name: keyof (typeof reports)[number]): number | undefined {
    const measured = reports.flatMap((report) => report[name] ?? []);
    return measured.length ? mean(measured) : undefined;
  }
  return {
    loss: average('loss') ?? 0,
    entropy: average('entropy') ?? 0,
    kl: average('kl'),
    valueLoss: average('valueLoss'),
    stateLoss: average('stateLoss'),
    inverseLoss: average('inverseLoss'),
    clipFraction: average('clipFraction') ?? 0,
    gradNorm: average('gradNorm') ?? 0,
    // Only the first minibatch meets the weights that sampled it.
    logprobGap: reports[0]?.logprobGap ?? 0,
    tokens: sum(examples.map(({ tokens }) => tokens.length)),
  };
}

/**
 * The weight of each token in the loss, per reply. `lengths` counts the tokens that are trained on, for all replies of an
 * optimiser step. A reply with none stays out of every divisor.
 */
export function tokenWeights(
  lengths: readonly number[],
  aggregation: LossSettings['aggregation'],
  maxReplyTokens: number,
): number[] {
  const tokens = sum(lengths);
  const replies = lengths.filter((length) => length > 0).length;
  const divisors = {
    'token-mean': () => tokens,
    'seq-mean-token-mean': (length: number) => replies * length,
    'seq-mean-token-sum': () => replies,
    'seq-mean-token-sum-norm': () => replies * maxReplyTokens,
  };
  return lengths.map((length) => (length > 0 ? 1 / divisors[aggregation](length) : 0));
}
