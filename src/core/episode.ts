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
}

/** Trajectories with the same `group` played the same task. */
export interface Trajectory {
  group: string;
  steps: CreditStep[];
}

export interface Step extends CreditStep {
  action: string;
  /** What the environment replied. */
  observation: string;
  reward: number;
  milestone?: string;
  valid: boolean;
}

export interface Episode extends Trajectory {
  task: Task;
  intro: string;
  steps: Step[];
  success: boolean;
}

/** An episode's very tokens. It has several sequences only when the context had to be cut. */
export interface Sequence {
  tokens: number[];
  /** For each step taken in this sequence, the tokens at which the policy had a choice. */
  replies: { step: number; targets: Target[] }[];
}

export interface Rollout {
  episode: Episode;
  sequences: Sequence[];
}
