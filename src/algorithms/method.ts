/** The contract between the training loop and a method. The loop reads nothing of a method but what is declared here. */
import type { z } from 'zod';
import type { ChatModel, Role } from '../core/chat.ts';
import type { Scoring } from '../core/env.ts';
import type { Episode, Prediction, Rollout, Sequence, Trajectory } from '../core/episode.ts';
import type { Row } from '../core/learner.ts';
import type { Watch } from '../core/progress.ts';
import type { Random } from '../core/random.ts';
import type { Device } from '../kernels/device.ts';
import type { Thinking } from '../prompting/deliberation.ts';
import type { Actor } from '../prompting/prompter.ts';
import type { Cell, Credit, Estimator, OwnCredit, PluginEstimator, Working } from './credit/estimator.ts';
import type { Coaching, Policies, Revision, WordCredit } from './instructions/revision.ts';
import type { OwnLoss } from './update/own-loss.ts';
import type { LossSettings, UpdateSettings } from './update/settings.ts';

/** How the page and `compare` show a number of metrics.jsonl. */
export interface Metric {
  title: string;
  description: string;
  format(value: number): string;
  /** False keeps it out of a comparison's table. It is still in the CSV files. */
  inTable?: false;
}

/** By name. What was not measured in an iteration is undefined or null. */
export type MetricValues = Record<string, number | null | undefined>;

export interface Batch {
  tasks: number;
  groupSize: number;
}

/** What the loop lends every method for one iteration. */
export interface MethodContext extends Pick<Watch, 'report'> {
  /** From 1. */
  iteration: number;
  random: Random;
  scoring: Scoring;
  /** The names of those who play, and the rules that they are told. */
  agents: readonly string[];
  briefing: string;
  batch: Batch;
  /** The policy plays a group of episodes for each of this iteration's tasks. */
  rollout(batch?: Batch): Promise<Rollout[]>;
  /** For a role that the method's `chatRoles` named. */
  chatFor(role: Role): ChatModel;
  /** Tokens in which a chat model may reason before it answers. */
  thinking: number;
}

export interface WeightContext extends MethodContext {
  actor: Actor;
  device: Device;
  loss: LossSettings;
  /** These two are as their schedules have them in this iteration. */
  optimizer: UpdateSettings;
  auxiliaryLosses: readonly WeightedLoss[];
  /** Rows must be scored at the temperature they were sampled at. */
  temperature: number;
  maxReplyTokens: number;
  /** With the fields that methods have added. */
  warmStart: Readonly<Record<string, unknown>>;
  /** The teacher plays as many episodes as `rollout` would, each on a task of its own. */
  demonstrate(): Promise<Rollout[]>;
  plugin?: OwnCredit;
  ownLoss?: OwnLoss;
}

export interface PromptContext extends MethodContext {
  policies: Policies;
  /** The environment's own, where it has any. */
  wellWritten?: Policies;
  /** The mean score on the first `episodes` validation tasks, which are the same all through a run. */
  validate(policies: Policies, episodes: number): Promise<number>;
}

/** A critic's review of one decision, as people read it. */
export interface ShownReview {
  task: string;
  past: { action: string; observation: string }[];
  attempts: {
    action: string;
    futures: { won: boolean; ending: string; story: string }[];
    critique: { text: string; grade: number };
  }[];
  refined: string;
}

export interface IterationResult<Memory = unknown> {
  /** The policy's own. */
  rollouts: Rollout[];
  /** They go into the iteration's row of metrics.jsonl. */
  metrics?: MetricValues;
  credit?: Credit;
  /** Comes back in the next iteration. */
  memory?: Memory;
  /** The reasoning of a method that learns in language. A revision that is kept replaces the policies. */
  reviews?: ShownReview[];
  revision?: Revision;
}

/** The size of an iteration. */
export interface Workload {
  episodes: number;
  agents: number;
  optimizerSteps: number;
}

interface MethodOf<Context, Params extends { name: string }, Memory> {
  name: Params['name'];
  title: string;
  settings: z.ZodObject & z.ZodType<Params>;
  /** Its defaults for settings outside its own, by path. */
  recipe?: Record<string, unknown>;
  /** Those of its metrics that people should see. */
  metrics?: Record<string, Metric>;
  /** It learns from a teacher, and not from reward. */
  imitates?: boolean;
  /** Which kind of reasoning its results hold. */
  reasoning?: 'reviews' | 'revisions';
  /** How a checkpoint holds its memory. */
  memory?: z.ZodType<Memory>;
  /** Those that it gives to a chat model, beside the policy. */
  chatRoles?(params: Params): Role[];
  /** The most chat calls and further episodes that it needs in an iteration. */
  cost?(params: Params, workload: Workload): Partial<Record<'calls' | 'validations' | 'demonstrations', number>>;
  iterate(context: Context, params: Params, memory?: Memory): Promise<IterationResult<Memory>>;
}

/** It trains a model's weights. */
export interface WeightMethod<Params extends { name: string } = { name: string }, Memory = unknown> extends MethodOf<
  WeightContext,
  Params,
  Memory
> {
  kind: 'weights';
  needsValueHead?: boolean;
  /** Of the trained weights, beside those that every method keeps. */
  furtherCopies?: number;
  /** It has no clipped term that a plugin's loss could replace. */
  fixedLoss?: boolean;
  /** Where its credit is a function of the episodes as they were played, which can then be served and printed. */
  estimator?: Estimator<Params> | PluginEstimator<Params>;
  /** One step's advantage in words and numbers. With it, the microscope offers the estimator. */
  explain?(group: readonly Trajectory[], params: Params, cell: Cell): Working[];
}

/** A frozen chat model is the policy, and at most its instructions change. */
export interface PromptMethod<Params extends { name: string } = { name: string }, Memory = unknown> extends MethodOf<
  PromptContext,
  Params,
  Memory
> {
  kind: 'prompts';
  needsWellWritten?: boolean;
  /** The policy's, in place of `chat.thinking`. */
  thinking?(params: Params): Thinking;
  /** Its critic alone, so that a model can be checked in that role. */
  critique?(coaching: Coaching, episode: Episode, params: Params, seed: number): Promise<WordCredit>;
}

export type Method = WeightMethod | PromptMethod;

/** An episode, and its tokens or a part of them. */
export interface Played {
  sequence: Sequence;
  episode: Episode;
}

/** A cross-entropy on the rollouts' own tokens, which a config can add to any method that calls `update`. */
export interface AuxiliaryLoss<Settings = never> {
  /** Of its metric, which is the mean loss before its weight. */
  name: string;
  metric: Metric;
  /** `progress` goes from 0 to 1 over the run. A loss with no weight at the start is never used. */
  weight(settings: Settings, progress: number): number;
  warmStartWeight(settings: Settings): number;
  /** The KL weight that keeps it from undoing a tiny model's written commands, unless the config has its own. */
  freeKl?(settings: Settings): number;
  /** It gets no settings in the warm start, which compared methods share. */
  rows(actor: Actor, played: readonly Played[], random: Random, settings?: Settings): Row[];
  /** What the model now expects after each step, for the page to show. */
  predict?(actor: Actor, rollouts: readonly Rollout[]): Promise<Prediction[][]>;
}

/** An auxiliary loss under one config, at one time of its run. */
export interface WeightedLoss {
  name: string;
  weight: number;
  rows(actor: Actor, played: readonly Played[], random: Random): Row[];
}

/** The copy of the weights, taken after the warm start, that the KL term pulls towards. */
export const KL_REFERENCE = 'reference';
