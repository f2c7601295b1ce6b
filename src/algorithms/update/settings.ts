import { z } from 'zod';
import { flag, integer, real, word } from '../../core/settings.ts';

const AGGREGATIONS = ['token-mean', 'seq-mean-token-mean', 'seq-mean-token-sum', 'seq-mean-token-sum-norm'] as const;

export const lossSettings = z.strictObject({
  clipLow: real([0, 1], 0.2, 'Clip below', 'No gain from lowering a probability ratio under 1 − this.'),
  clipHigh: real([0, 10], 0.2, 'Clip above', 'No gain from raising a probability ratio over 1 + this.'),
  dualClip: real([1, 1000], 3, 'Dual clip', 'Caps the ratio of a step with negative advantage.'),
  entropy: real([0, 10], 0.01, 'Entropy bonus', 'Keeps the policy exploring.'),
  kl: real([0, 100], 0, 'KL penalty', 'Pulls towards the warm-started model. 0 saves a forward pass.'),
  aggregation: word(AGGREGATIONS)
    .default('token-mean')
    .meta({ title: 'Aggregation', description: 'How token losses add up. A sequence is one action.' }),
});
export type LossSettings = z.infer<typeof lossSettings>;

export const updateSettings = z.strictObject({
  learningRate: real([0, Infinity], 1e-3, 'Learning rate', 'Of AdamW.'),
  schedule: word(['constant', 'cosine'])
    .default('constant')
    .meta({ title: 'Schedule', description: 'Cosine lowers the rate to 0 by the end of the run.' }),
  minibatches: integer([1, 1024], 4, 'Minibatches', 'Optimiser steps per pass over the episodes.'),
  wholeGroups: flag(false, 'Whole groups', 'No minibatch splits a group. With a plugin’s loss, none ever does.'),
  epochs: integer([1, 100], 1, 'Passes', 'Over each iteration’s episodes.'),
  beta1: real([0, 0.9999], 0.9, 'β₁', 'Decay of the mean gradient.'),
  beta2: real([0, 0.99999], 0.99, 'β₂', 'Decay of the mean squared gradient.'),
  weightDecay: real([0, 10], 0, 'Weight decay', 'Of matrices, not of norms.'),
  maxGradNorm: real([1e-6, 1e6], 1, 'Gradient norm limit', 'Longer gradients are scaled down to it.'),
});
export type UpdateSettings = z.infer<typeof updateSettings>;

/** The settings that all grouped estimators have. */
export function poolingFields(defaults: { statsOver: 'steps' | 'trajectories'; normalizeByStd: boolean }) {
  return {
    statsOver: word(['trajectories', 'steps']).default(defaults.statsOver).meta({
      title: 'Statistics over',
      description: 'Whether an episode’s score counts once in its group, or once per step as in verl-agent.',
    }),
    normalizeByStd: flag(
      defaults.normalizeByStd,
      'Divide by the spread',
      'By the pool’s sample standard deviation plus ε.',
    ),
    epsilon: real([0, 1], 1e-6, 'ε', 'Added to the standard deviation.'),
    invalidPenalty: real(
      [0, 1000],
      0.01,
      'Invalid-action penalty',
      'Taken off a refused step. Only free text can be refused.',
    ),
  };
}
export type Pooling = z.infer<z.ZodObject<ReturnType<typeof poolingFields>>> & {
  /** Compare each value with the mean of the others. */
  leaveOneOut?: boolean;
};

export const stepTermFields = {
  gamma: real([0, 1], 0.95, 'Discount γ', 'Per step.'),
  stepWeight: real([0, 1000], 1, 'Step weight', 'Of the step-level term, beside the episode-level one.'),
};

/** Falls from 1 to 0 as `progress` goes from 0 to `span`, and stays there. A span of 0 stays at 1. */
export function cosineDecay(progress: number, span = 1): number {
  return span === 0 ? 1 : (1 + Math.cos(Math.PI * Math.min(progress / span, 1))) / 2;
}
