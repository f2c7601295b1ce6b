import type { Task } from './env.ts';
import type { Target } from './learner.ts';

/** What credit assignment reads of a step. */
export interface CreditStep {
  /** Of the state before the action. */
  stateKey: string;
  /** null when it is missing: the episode then stays out of every statistic and gets no credit. */
  reward: number | null;
  /** Truthy when this step's action completed a milestone. */
  milestone?: string | boolean;
  valid?: boolean;
  /** A critic's estimate for the state before the action. */
  value?: number;
}

/** Trajectories with the same `group` played the same task. */
export interface Trajectory {
  group: string;
  steps: CreditStep[];
  /** Where there are several reward functions, what each paid for the whole episode. null is missing. */
  rewards?: (number | null)[];
}

export interface Step extends CreditStep {
  action: string;
  /** What the policy wrote before it acted. */
  thought?: string;
  /** What the environment replied. */
  observation: string;
  reward: number;
  milestone?: string;
  valid: boolean;
}

/** A chat model's judgement of an episode. */
export interface Verdict {
  criterion: string;
  reason: string;
  /** From 0 to 1. */
  score: number;
}

export interface Episode extends Trajectory {
  task: Task;
  intro: string;
  steps: Step[];
  rewards?: number[];
  success: boolean;
  mode?: string;
  verdicts?: Verdict[];
}

/** A step's action: the tokens from `start` up to `end`. At its targets the policy had a choice. */
export interface ReplySpan {
  step: number;
  start: number;
  end: number;
  targets: Target[];
}

/** An episode's very tokens. It has several sequences only when the context had to be cut. */
export interface Sequence {
  tokens: number[];
  /** One for each step taken in this sequence. */
  replies: ReplySpan[];
}

export interface Rollout {
  episode: Episode;
  sequences: Sequence[];
}
