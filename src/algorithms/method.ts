import type { z } from 'zod';
import type { Role } from '../core/chat.ts';
import type { Scoring } from '../core/env.ts';
import type { Episode, Rollout, Sequence, Trajectory } from '../core/episode.ts';
import type { Learner, LossReport, Row } from '../core/learner.ts';
import type { Random } from '../core/random.ts';
import type { Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import type { Diagnostics } from './credit/diagnostics.ts';
import type { GpuSteps } from './credit/gpu-steps.ts';
import type { Revision, Team } from './instructions/revision.ts';
import type { ShownReview } from './nlac/review.ts';
import type { Roles } from './nlac/roles.ts';
import type { LossSettings, UpdateSettings } from './update/settings.ts';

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
  readsMilestones?: boolean;
  /** It reads each reward function, and not their mean. */
  readsEachReward?: boolean;
  /** `terms` gets the whole batch as one group. */
  ignoresGroups?: boolean;
  /** The settings that follow from the rewards in use. Whatever trains, serves or prints credit applies them. */
  resolve?(params: Params, scoring: Scoring): Partial<Params>;
  termWeights(params: Params): Record<Term, number>;
  terms(group: readonly Trajectory[], params: Params): Record<Term, PerStep>;
  gpuTerms(steps: GpuSteps, params: Params): Record<Term, Tensor>;
}

/** The weights of EnvRL's two losses. */
export interface DynamicsWeights {
  state: number;
  inverse: number;
}

/** A person's own code, which runs apart. */
export interface OwnCredit {
  credit(episodes: readonly Episode[]): Promise<Credit>;
  /** ROSA's, under their set function. */
  setCredit(trajectories: readonly Trajectory[], weights: readonly number[]): Promise<Credit>;
}

/** What the training loop lends a method for one iteration. */
export interface MethodContext {
  /** From 1. */
  iteration: number;
  learner: Learner;
  device: Device;
  random: Random;
  loss: LossSettings;
  /** These two are as their schedules have them in this iteration. */
  optimizer: UpdateSettings;
  dynamics: DynamicsWeights;
  scoring: Scoring;
  /** Rows must be scored at the temperature they were sampled at. */
  temperature: number;
  maxReplyTokens: number;
  /** EnvRL's inverse task for the steps of this sequence, in the model's own format. */
  inverseRows(sequence: Sequence, episode: Episode): Row[];
  batch: { tasks: number; groupSize: number };
  /** The policy plays a group of episodes for each of this iteration's tasks. */
  rollout(batch?: MethodContext['batch']): Promise<Rollout[]>;
  /** The teacher plays as many episodes as `rollout` would, each on a task of its own. */
  demonstrate(): Promise<Rollout[]>;
  nlacRoles(): Roles;
  plugin?: OwnCredit;
  /** For a method that plays by chat. */
  team(): Team;
}

export interface UpdateReport extends Omit<LossReport, 'kl' | 'predictionLoss'> {
  /** Measured only where the loss has a KL term, since it costs a forward pass. */
  kl?: number;
  /** Mean cross-entropies of EnvRL's two tasks, while they have weight. */
  stateLoss?: number;
  inverseLoss?: number;
  /** NLAC's: the critic's loss, and the share of reviewed actions that were changed. */
  successorLoss?: number;
  refinedShare?: number;
  /** LangMARL's: the share of episodes whose credit could be read. */
  creditsParsed?: number;
  gradNorm: number;
  /** In the rows that were trained on, prompts included. */
  tokens: number;
}

export interface IterationResult<Memory = unknown> {
  /** The policy's own. */
  rollouts: Rollout[];
  credit?: Credit;
  diagnostics?: Diagnostics;
  update: UpdateReport;
  /** Comes back in the next iteration. */
  memory?: Memory;
  /** The reasoning of a method that learns in language. A revision that is kept replaces the policies. */
  reviews?: ShownReview[];
  revision?: Revision;
}

export interface Algorithm<Params extends { name: string } = { name: string }, Memory = unknown> {
  name: Params['name'];
  title: string;
  settings: z.ZodObject & z.ZodType<Params>;
  /** Its defaults for settings outside its own, by path. */
  recipe?: Record<string, unknown>;
  needsValueHead?: boolean;
  /** The chat model is the policy. There are then no weights, and no learner. */
  playsByChat?: boolean;
  estimator?: Estimator<Params>;
  /** How a checkpoint holds its memory. */
  memory?: z.ZodType<Memory>;
  /** Those that it gives to a chat model, beside the policy. */
  chatRoles?(params: Params): Role[];
  /** The most calls and further episodes that it needs to learn from so many episodes. */
  cost?(params: Params, episodes: number, agents: number): { calls: number; episodes: number };
  iterate(context: MethodContext, params: Params, memory?: Memory): Promise<IterationResult<Memory>>;
}

/** The copy of the weights, taken after the warm start, that the KL term pulls towards. */
export const KL_REFERENCE = 'reference';
