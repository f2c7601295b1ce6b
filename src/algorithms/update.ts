/** From rollouts to weighted tokens to optimiser steps. */
import { chunk, mean, sum } from '../core/arrays.ts';
import type { Rollout } from '../core/episode.ts';
import type { Learner, Loss, LossReport, Row, Target, WeightedTarget } from '../core/learner.ts';
import { tokenWeights } from './aggregation.ts';
import type { LossSettings } from './settings.ts';
import { KL_REFERENCE, type MethodContext, type PerStep, type UpdateReport } from './types.ts';

export type UpdateContext = Pick<MethodContext, 'learner' | 'random' | 'optimizer' | 'maxReplyTokens'>;

interface Example {
  tokens: number[];
  replies: { advantage?: number; targets: Target[] }[];
}

function weigh(
  examples: readonly Example[],
  aggregation: LossSettings['aggregation'],
  maxReplyTokens: number,
): Row<WeightedTarget>[] {
  const lengths = examples.flatMap(({ replies }) => replies.map(({ targets }) => targets.length));
  const weights = tokenWeights(lengths, aggregation, maxReplyTokens);
  let next = 0;
  return examples.map(({ tokens, replies }) => ({
    tokens,
    targets: replies.flatMap(({ advantage, targets }) => {
      const weight = weights[next++];
      return targets.map(({ position, allowed, logprob }) => ({ position, allowed, logprob, weight, advantage }));
    }),
  }));
}

async function addReferenceLogprobs(
  learner: Learner,
  rows: readonly Row<WeightedTarget>[],
  temperature: number,
): Promise<void> {
  const logprobs = await learner.score(rows, temperature, KL_REFERENCE);
  rows.forEach(({ targets }, i) => targets.forEach((target, j) => (target.referenceLogprob = logprobs[i][j])));
}

export async function update(
  { learner, random, optimizer, maxReplyTokens }: UpdateContext,
  rollouts: readonly Rollout[],
  loss: Loss,
  aggregation: LossSettings['aggregation'],
  advantages?: PerStep,
): Promise<UpdateReport> {
  const examples = rollouts.flatMap(({ sequences }, i) =>
    sequences.map(({ tokens, replies }) => ({
      tokens,
      replies: replies.map(({ step, targets }) => ({ targets, advantage: advantages?.[i][step] })),
    })),
  );

  const reports: (LossReport & { gradNorm: number })[] = [];
  const hasKl = loss.kind === 'clipped' && loss.kl > 0;
  for (let epoch = 0; epoch < optimizer.epochs; epoch++) {
    for (const minibatch of chunk(random.shuffled(examples), Math.ceil(examples.length / optimizer.minibatches))) {
      const rows = weigh(minibatch, aggregation, maxReplyTokens);
      if (hasKl) await addReferenceLogprobs(learner, rows, loss.temperature);
      const report = await learner.forwardBackward(rows, loss);
      reports.push({ ...report, gradNorm: await learner.optimStep(optimizer) });
    }
  }

  const average = (name: keyof (typeof reports)[number]): number => mean(reports.map((report) => report[name]));
  return {
    loss: average('loss'),
    entropy: average('entropy'),
    kl: hasKl ? average('kl') : undefined,
    clipFraction: average('clipFraction'),
    gradNorm: average('gradNorm'),
    // Only the first minibatch meets the weights that sampled it.
    logprobGap: reports[0]?.logprobGap ?? 0,
    tokens: sum(examples.map(({ tokens }) => tokens.length)),
  };
}
