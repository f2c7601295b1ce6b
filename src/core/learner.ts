import type { Random } from './random.ts';

/** A token of a row whose probability, given all before it, is wanted. */
export interface Target {
  position: number;
  /** The tokens that the sampler could choose from. All of them if absent. */
  allowed?: readonly number[];
  /** The sampler's log-probability. */
  logprob?: number;
}

export interface WeightedTarget extends Target {
  /** This token's share of the loss. Weights carry the whole aggregation, so no split of a batch can change it. */
  weight: number;
  advantage?: number;
  /** Under `givenGradient`: of the whole loss, with respect to this token's log-probability. `weight` does not scale it. */
  gradient?: number;
  /** Under the KL reference. */
  referenceLogprob?: number;
}

export interface Row<T extends Target = Target> {
  tokens: readonly number[];
  /** In rising order of position. */
  targets: readonly T[];
}

/** The value head's estimate before the token at `position`, and what it should have been. */
export interface ValueTarget {
  position: number;
  weight: number;
  target: number;
  /** The estimate when the episode was played. Moving more than `clip` from it gains nothing. */
  old: number;
  clip: number;
}

/** Its three lists are each in rising order of position, and share one pass through the model. */
export interface TrainingRow extends Row<WeightedTarget> {
  /** Tokens learned by plain cross-entropy, whatever the loss on `targets`. */
  predictions?: readonly WeightedTarget[];
  values?: readonly ValueTarget[];
}

export type Loss =
  | { kind: 'crossEntropy'; temperature: number }
  /** The policy's term was differentiated elsewhere, and stays out of the report's `loss`. */
  | { kind: 'givenGradient'; temperature: number; entropy: number; kl: number }
  | {
      kind: 'clipped';
      temperature: number;
      clipLow: number;
      clipHigh: number;
      dualClip: number;
      entropy: number;
      kl: number;
    };

export interface LossReport {
  /** The weighted sum that was differentiated. */
  loss: number;
  /** These three are plain means over the targets. */
  entropy: number;
  kl: number;
  clipFraction: number;
  /** The largest distance between a sampler's log-probability and the one computed now. */
  logprobGap: number;
  /** By row: the weighted sum over its predictions. */
  predictionLosses: number[];
  /** A plain mean, where the rows have values. */
  valueLoss?: number;
}

export interface OptimizerSettings {
  learningRate: number;
  beta1: number;
  beta2: number;
  weightDecay: number;
  maxGradNorm: number;
}

export interface SampleRequest {
  /** Names the sequence, whose keys and values stay cached while there is room. Sequences share their common prefixes. */
  slot: number;
  prompt: readonly number[];
  /** One of these token lists, of which none may start another; or free text up to and including a stop token. */
  reply: { choices: readonly (readonly number[])[] } | { stop: readonly number[]; maxTokens: number };
  random: Random;
}

export interface Reply {
  tokens: number[];
  /** Positions count from the start of the prompt. A token with no alternative is not a target. */
  targets: Target[];
  /** The index of the choice that the tokens spell. */
  choice?: number;
}

/** Owns a KV cache, which is good until the weights change. */
export interface Sampler {
  /** Whether it pays to have two calls of `sample` under way, on different slots that all fit the cache. */
  readonly overlaps: boolean;
  sample(requests: readonly SampleRequest[], temperature: number): Promise<Reply[]>;
  close(): void;
}

/** The copies that hold the optimiser's moments for the copy of this name. */
export const momentsOf = (name: string): string[] => [`${name}-moment1`, `${name}-moment2`];

/** All that a weight-changing method needs. Algorithms never touch a buffer. */
export interface Learner {
  /** The longest row, in tokens. */
  readonly context: number;
  /** How many whole contexts a sampler's cache can hold within the memory budget. */
  readonly maxSlots: number;
  /** With room for `slots` whole contexts, under the current weights or a named copy. */
  sampler(slots: number, copy?: string): Sampler;
  /** The log-probability of each target, under the current weights or a named copy. */
  score(rows: readonly Row[], temperature: number, copy?: string): Promise<number[][]>;
  /** The same, with the entropy of the distribution that each target was drawn from. */
  scoreWithEntropy(
    rows: readonly Row[],
    temperature: number,
    copy?: string,
  ): Promise<{ logprob: number; entropy: number }[][]>;
  /** The value head's estimate before each target. */
  values(rows: readonly Row[]): Promise<number[][]>;
  /** Adds the loss's gradient, at the current weights or a named copy, to what has gathered since the last `optimStep`. */
  forwardBackward(rows: readonly TrainingRow[], loss: Loss, copy?: string): Promise<LossReport>;
  /** Returns the gradient's norm before clipping. A copy has moments of its own, and its caller counts its steps from 1. */
  optimStep(settings: OptimizerSettings, copy?: { name: string; step: number }): Promise<number>;
  resetOptimizer(): void;
  hasCopy(name: string): boolean;
  copyWeights(name: string): void;
  /** A checkpoint no longer holds it. */
  dropCopy(name: string): void;
  /** Moves a copy by this share of the way to the current weights, or to another copy. */
  blendWeights(name: string, rate: number, towards?: string): void;
}
