/** All that `import … from 'gymlet/plugin'` offers. See docs/plugins.md. */

export interface Step {
  /** Of the state before the action. */
  stateKey: string;
  action: string;
  observation: string;
  reward: number;
  valid: boolean;
  milestone?: string;
  agent?: number;
  logprob?: number;
}

/** The built-in estimators' name for it. */
export type CreditStep = Step;

export interface Trajectory {
  group: string;
  intro: string;
  steps: Step[];
  /** Where there are several reward functions. */
  rewards?: number[];
}

/** What `reward` is given. */
export interface Episode<Task = Row> extends Trajectory {
  task: Task;
  success: boolean;
}

/** The task of an episode that comes from a file of prompts and answers. */
export interface Row {
  prompt: string;
  answer: string;
  /** The row's other columns by name. Lists and objects are JSON. */
  columns?: Record<string, string>;
}

export interface Observation {
  text: string;
  /** With none, the model writes its action. */
  actions?: string[];
  stateKey?: string;
}

export interface StepResult {
  observation: Observation;
  reward?: number;
  done?: boolean;
  success?: boolean;
  valid?: boolean;
  milestone?: string;
  rewards?: number[];
  mode?: string;
}

/** How the run stands. Held-out tasks always get `{ progress: 1, success: {} }`. */
export interface RunState {
  /** From 0 to 1. */
  progress: number;
  /** In the last 10 iterations, for each `kind` of task that they had. */
  success: Record<string, number | undefined>;
}

export interface Rules<Settings, Task> {
  create(settings: Settings): { reset(task: Task): Observation; step(action: string): StepResult };
  task?(settings: Settings, split: 'train' | 'heldOut', seed: number, run: RunState): Task;
  scriptedPlayer?(random: Random, settings: Settings): (seen: { text: string; actions: string[] }) => string;
  briefing?(settings: Settings): string;
  scoring?(settings: Settings): { floor?: number; weights?: number[]; modes?: string[] };
  words?: string[];
}

/** A single number goes with every entry of the other side. */
export type Operand = Vector | readonly number[] | number;

/** Its methods work entry by entry, and pass the gradient on. */
export interface Vector {
  readonly length: number;
  /** Plain numbers, which have no gradient. */
  readonly values: number[];
  add(other: Operand): Vector;
  sub(other: Operand): Vector;
  mul(other: Operand): Vector;
  div(other: Operand): Vector;
  min(other: Operand): Vector;
  max(other: Operand): Vector;
  clip(low: Operand, high: Operand): Vector;
  neg(): Vector;
  exp(): Vector;
  log(): Vector;
  /** These two give a vector of one number. */
  sum(): Vector;
  mean(): Vector;
  /** The same numbers, with no gradient. */
  detach(): Vector;
}

/** What `loss` is given a list of. Each vector has a number for each sampled token. */
export interface Action {
  /** Under the current weights. Only these have a gradient. */
  logprobs: Vector;
  /** Under the weights that sampled the action. */
  oldLogprobs: Vector;
  /** Under the warm start's weights. */
  referenceLogprobs: Vector;
  entropies: Vector;
  /** The sampled tokens' ids. */
  tokens: number[];
  advantage: number;
  group: string;
  /** The episode's place in the iteration's batch. */
  episode: number;
  step: number;
}

/** Steps with equal keys are compared. A step with none is compared with no other. */
export type PoolKey = string | number | undefined;

export interface Pooling {
  statsOver: 'trajectories' | 'steps';
  normalizeByStd: boolean;
  epsilon: number;
  invalidPenalty: number;
}

export function sum(values: Iterable<number>): number;
export function mean(values: readonly number[]): number;
export function variance(values: readonly number[]): number;
export function shares(weights: readonly number[]): number[];
export function range(count: number): number[];
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]>;

/** Joins single numbers into a vector. */
export function stack(items: readonly (Vector | number)[]): Vector;

export function scoreOf(episode: Trajectory): number;
export function episodeTerm(group: readonly Trajectory[], pooling: Pooling): number[][];
export function stepTerm(
  group: readonly Trajectory[],
  values: number[][],
  keys: PoolKey[][],
  pooling: Pooling,
): number[][];

export class Random {
  constructor(...seeds: (string | number)[]);
  uniform(): number;
  normal(): number;
  /** Both ends included. */
  between(low: number, high: number): number;
  chance(probability: number): boolean;
  pick<T>(items: readonly T[]): T;
  weighted<T>(items: readonly T[], weightOf: (item: T) => number): T;
  shuffled<T>(items: readonly T[]): T[];
}

export class OneStepEnv<Task extends { kind: string }> {
  constructor(rules: {
    actions: string[];
    weights: number[];
    prompt(task: Task): string;
    judge(task: Task, choice: number): { text: string; rewards: number[]; success: boolean; mode?: string };
  });
  reset(task: Task): Observation;
  step(action: string): StepResult;
}
