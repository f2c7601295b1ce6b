import type { z } from 'zod';
import type { Episode, Rollout, Trajectory } from '../core/episode.ts';
import type { Learner, LossReport } from '../core/learner.ts';
import type { Random } from '../core/random.ts';
import type { Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import type { GpuSteps } from './gpu-steps.ts';
import type { LossSettings, UpdateSettings } from './settings.ts';

/** A number for each step of each trajectory. */
export type PerStep = number[][];

export interface Credit {
  advantages: PerStep;
  /** The weighted parts that add up to the advantages. */
  terms: Record<string, PerStep>;
}

/** Assigns credit twice over: as a plain function of one group, and as kernels over a whole batch. */
export interface Estimator<Params = unknown, Term extends string = string> {
  /** Whether steps without a state key would be pooled wrongly. */
  readsStateKeys?: boolean;
  termWeights(params: Params): Record<Term, number>;
  terms(group: readonly Trajectory[], params: Params): Record<Term, PerStep>;
  gpuTerms(steps: GpuSteps, params: Params): Record<Term, Tensor>;
}

/** What the training loop lends a method for one iteration. */
export interface MethodContext {
  learner: Learner;
  device: Device;
  random: Random;
  loss: LossSettings;
  optimizer: UpdateSettings;
  /** Rows must be scored at the temperature they were sampled at. */
  temperature: number;
  maxReplyTokens: number;
  /** The policy plays this iteration's tasks, a group of episodes for each unless `groupSize` says otherwise. */
  rollout(groupSize?: number): Promise<Rollout[]>;
  /** The scripted player plays as many episodes as `rollout` would, each on a task of its own. */
  demonstrate(): Promise<Rollout[]>;
}

export interface UpdateReport extends Omit<LossReport, 'kl'> {
  /** Measured only where the loss has a KL term, since it costs a forward pass. */
  kl?: number;
  gradNorm: number;
  /** In the rows that were trained on, prompts included. */
  tokens: number;
}

export interface IterationResult {
  /** The policy's own. */
  episodes: Episode[];
  credit?: Credit;
  update: UpdateReport;
}

export interface Algorithm<Params extends { name: string } = { name: string }> {
  name: Params['name'];
  title: string;
  settings: z.ZodObject & z.ZodType<Params>;
  estimator?: Estimator<Params>;
  iterate(context: MethodContext, params: Params): Promise<IterationResult>;
}

/** The copy of the weights, taken after the warm start, that the KL term pulls towards. */
export const KL_REFERENCE = 'reference';
