/** A loss that is differentiated outside the kernels, down to the log-probabilities of a minibatch's sampled tokens. */
import type { ReplySpan, Rollout } from '../../core/episode.ts';
import { notFinite } from '../../core/errors.ts';
import type { Learner, TrainingRow, WeightedTarget } from '../../core/learner.ts';

/** Each list has an entry for each sampled token. */
export interface ScoredAction {
  logprobs: number[];
  oldLogprobs: number[];
  /** Only where the loss or the KL term reads them. */
  referenceLogprobs?: number[];
  entropies: number[];
  tokens: number[];
  advantage: number;
  group: string;
  /** Its place in the iteration's batch. */
  episode: number;
  step: number;
}

export interface LossValue {
  loss: number;
  /** For each action, with respect to its `logprobs`. */
  gradients: number[][];
  metrics: Record<string, number>;
}

export interface OwnLoss {
  /** They cost a further pass through the model. */
  readsReference: boolean;
  evaluate(actions: readonly ScoredAction[]): Promise<LossValue>;
}

/** Where a training row comes from. Its targets are those of these replies, or none if the episode was rejected. */
export interface RowSource {
  episode: number;
  replies: readonly ReplySpan[];
}

/** The rows' actions that have a sampled token, under the current weights, each with its targets. */
export async function scoreActions(
  learner: Learner,
  rows: readonly TrainingRow[],
  sources: readonly RowSource[],
  rollouts: readonly Rollout[],
  temperature: number,
): Promise<{ action: ScoredAction; targets: WeightedTarget[] }[]> {
  const scores = await learner.scoreWithEntropy(rows, temperature);
  return sources.flatMap(({ episode, replies }, i) => {
    let end = 0;
    return replies.flatMap(({ step, targets: { length } }) => {
      const start = end;
      end += length;
      const targets = rows[i].targets.slice(start, end);
      if (targets.length === 0) return [];
      const scored = scores[i].slice(start, end);
      const hasReference = targets[0].referenceLogprob !== undefined;
      const action = {
        logprobs: scored.map(({ logprob }) => logprob),
        oldLogprobs: targets.map(({ logprob }) => logprob!),
        referenceLogprobs: hasReference ? targets.map(({ referenceLogprob }) => referenceLogprob!) : undefined,
        entropies: scored.map(({ entropy }) => entropy),
        tokens: targets.map(({ position }) => rows[i].tokens[position]),
        advantage: targets[0].advantage!,
        group: rollouts[episode].episode.group,
        episode,
        step,
      };
      return { action, targets };
    });
  });
}

/** Writes each token's gradient into its target. */
export async function addOwnGradient(
  own: OwnLoss,
  scored: Awaited<ReturnType<typeof scoreActions>>,
): Promise<Omit<LossValue, 'gradients'>> {
  if (scored.length === 0) return { loss: 0, metrics: {} };
  const actions = scored.map(({ action }) => action);
  // An update can diverge, which is not the fault of the code that would be the first to meet it.
  if (!actions.every(({ logprobs }) => logprobs.every(Number.isFinite))) throw notFinite('The model');
  const { loss, gradients, metrics } = await own.evaluate(actions);
  scored.forEach(({ targets }, i) => targets.forEach((target, j) => (target.gradient = gradients[i][j])));
  return { loss, metrics };
}
