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

export function scoreOf(episode: Trajectory): number;
export function episodeTerm(group: readonly Trajectory[], pooling: Pooling): number[][];
export function stepTerm(
  group: readonly Trajectory[],
  values: number[][],
  keys: (string | number | undefined)[][],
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
