/** From rollouts to weighted tokens to optimiser steps. */
import { chunk, groupBy, mean, sum } from '../../core/arrays.ts';
import type { PerStep, Rollout, Sequence } from '../../core/episode.ts';
import { decimal } from '../../core/format.ts';
import type { Learner, Loss, Row, Target, TrainingRow, WeightedTarget } from '../../core/learner.ts';
import { KL_REFERENCE, type Metric, type MetricValues, type WeightContext } from '../method.ts';
import { addOwnGradient, scoreActions, type OwnLoss } from './own-loss.ts';
import type { LossSettings } from './settings.ts';

export type UpdateContext = Pick<
  WeightContext,
  'actor' | 'random' | 'optimizer' | 'maxReplyTokens' | 'auxiliaryLosses'
>;

export const ENTROPY: Metric = {
  title: 'Entropy',
  description: 'How unsure it is, in nats a choice.',
  format: decimal,
  inTable: false,
};

/** What to learn from a batch of rollouts. */
export interface Objective {
  loss: Loss;
  /** It supplies the gradient for a loss of the kind `givenGradient`. */
  own?: OwnLoss;
  aggregation: LossSettings['aggregation'];
  advantages?: PerStep;
  /** For each episode, whether its actions stay out of the loss. */
  rejected?: boolean[];
  critic?: { values: PerStep; targets: PerStep; weight: number; clip: number };
}

interface Example extends Sequence {
  episode: number;
}

const hasKl = (loss: Loss): boolean => 'kl' in loss && loss.kl > 0;

/** Gives `weight` to the mean over all the lists. */
function shareOut<T extends Target>(lists: readonly (readonly T[])[], weight: number): (T & WeightedTarget)[][] {
  const each = weight / sum(lists.map(({ length }) => length));
  return lists.map((list) => list.map((target) => ({ ...target, weight: each })));
}

export const CROSS_ENTROPY: Loss = { kind: 'crossEntropy', temperature: 1 };

/** Makes every action of the rollouts likelier. */
export const LIKELIHOOD: Objective = { loss: CROSS_ENTROPY, aggregation: 'token-mean' };

/** Gives `weight` to the mean over all the rows' targets. */
export function evenlyWeighted(rows: readonly Row[], weight: number): TrainingRow[] {
  const targets = shareOut(
    rows.map((row) => row.targets),
    weight,
  );
  return rows.map(({ tokens }, i) => ({ tokens, targets: targets[i] }));
}

/** The same row, learned by plain cross-entropy whatever the loss of the call. */
const asPredictions = ({ tokens, targets }: TrainingRow): TrainingRow => ({
  tokens,
  targets: [],
  predictions: targets,
});

function policyTargets(examples: readonly Example[], objective: Objective, maxReplyTokens: number): WeightedTarget[][] {
  const kept = examples.map(({ episode, replies }) => (objective.rejected?.[episode] ? [] : replies));
  const lengths = kept.flat().map(({ targets }) => targets.length);
  const weights = tokenWeights(lengths, objective.aggregation, maxReplyTokens);
  let next = 0;
  return kept.map((replies, i) =>
    replies.flatMap(({ step, targets }) => {
      const weight = weights[next++];
      const advantage = objective.advantages?.[examples[i].episode][step];
      return targets.map(({ position, allowed, logprob }) => ({ position, allowed, logprob, weight, advantage }));
    }),
  );
}

export function trainingRows(
  examples: readonly Example[],
  objective: Objective,
  maxReplyTokens: number,
): TrainingRow[] {
  const { critic } = objective;
  const targets = policyTargets(examples, objective, maxReplyTokens);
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
    values: values?.[i],
  }));
}

export async function addReferenceLogprobs(
  learner: Learner,
  rows: readonly TrainingRow[],
  temperature: number,
): Promise<void> {
  const logprobs = await learner.score(rows, temperature, KL_REFERENCE);
  rows.forEach(({ targets }, i) => targets.forEach((target, j) => (target.referenceLogprob = logprobs[i][j])));
}

async function step(
  { actor, random, optimizer, maxReplyTokens, auxiliaryLosses }: UpdateContext,
  rollouts: readonly Rollout[],
  examples: readonly Example[],
  objective: Objective,
): Promise<MetricValues> {
  const { learner } = actor;
  const rows = trainingRows(examples, objective, maxReplyTokens);
  const { own } = objective;
  const { temperature } = objective.loss;
  if (hasKl(objective.loss) || own?.readsReference) await addReferenceLogprobs(learner, rows, temperature);
  const ownTerm =
    own && (await addOwnGradient(own, await scoreActions(learner, rows, examples, rollouts, temperature)));
  const played = examples.map((sequence) => ({ sequence, episode: rollouts[sequence.episode].episode }));
  // In one call with the policy's rows, so that what they start with is computed once.
  const auxiliaryRows = auxiliaryLosses.map((loss) =>
    evenlyWeighted(loss.rows(actor, played, random), loss.weight).map(asPredictions),
  );
  const { predictionLosses, kl, ...report } = await learner.forwardBackward(
    [...auxiliaryRows.flat(), ...rows],
    objective.loss,
  );
  report.loss += ownTerm?.loss ?? 0;
  const auxiliary = Object.fromEntries(
    auxiliaryLosses.map(({ name, weight }, i) => [
      name,
      sum(predictionLosses.splice(0, auxiliaryRows[i].length)) / weight,
    ]),
  );
  // Without a KL term there is no pass through the reference to measure it by.
  return {
    ...report,
    ...(hasKl(objective.loss) && { kl }),
    ...auxiliary,
    ...ownTerm?.metrics,
    gradNorm: await learner.optimStep(optimizer),
  };
}

/** Returns each measure's mean over the optimiser steps. `tokens` counts the rows that were trained on, prompts included. */
export async function update(
  context: UpdateContext,
  rollouts: readonly Rollout[],
  objective: Objective,
): Promise<MetricValues> {
  const { random, optimizer, auxiliaryLosses } = context;
  const examples = rollouts.flatMap(({ sequences }, episode) =>
    objective.rejected?.[episode] && auxiliaryLosses.length === 0
      ? []
      : sequences.map((sequence) => ({ ...sequence, episode })),
  );

  const units =
    optimizer.wholeGroups || objective.own
      ? [...groupBy(examples, ({ episode }) => rollouts[episode].episode.group).values()]
      : examples.map((example) => [example]);

  const reports: MetricValues[] = [];
  for (let epoch = 0; epoch < optimizer.epochs; epoch++) {
    for (const minibatch of chunk(random.shuffled(units), Math.ceil(units.length / optimizer.minibatches))) {
      reports.push(await step(context, rollouts, minibatch.flat(), objective));
    }
  }

  const means = [...new Set(reports.flatMap(Object.keys))].flatMap((name) => {
    const measured = reports.flatMap((report) => report[name] ?? []);
    return measured.length ? [[name, mean(measured)]] : [];
  });
  return {
    ...Object.fromEntries(means),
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
