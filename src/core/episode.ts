import { sum } from './arrays.ts';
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

/** A number for each step of each trajectory. */
export type PerStep = number[][];

export interface Step extends CreditStep {
  /** In a team: who acted. */
  agent?: number;
  action: string;
  /** What the policy wrote before it acted. */
  thought?: string;
  /** Of the action, under the policy that sampled it. Only a plugin's estimator is told. */
  logprob?: number;
  /** What the environment replied, to whoever acts next. */
  observation: string;
  reward: number;
  milestone?: string;
  valid: boolean;
}

export type Decision = Pick<Step, 'action' | 'thought'>;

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
  /** The step limit ended it, or the reply limit cut one of its replies. */
  truncated?: boolean;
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

/** An episode's very tokens. Each agent has its own, and several only when the context had to be cut. */
export interface Sequence {
  tokens: number[];
  /** One for each step taken in this sequence. */
  replies: ReplySpan[];
}

export interface Rollout {
  episode: Episode;
  sequences: Sequence[];
  /** The admissible actions before each step, where its tokens were recorded. */
  offered?: string[][];
  /** Those that the reply limit ended. */
  cutReplies?: number;
}

/** What a model expected to see after a step, and what it saw. Both are in the compact view. */
export interface Prediction {
  predicted: string;
  real: string;
}

export function scoreOf({ steps }: Trajectory): number {
  return sum(steps.map(({ reward }) => reward ?? 0));
}

/** What each reward function paid. */
export const rewardsOf = (trajectory: Trajectory): number[] =>
  trajectory.rewards?.map((reward) => reward ?? 0) ?? [scoreOf(trajectory)];

export const episodesOf = (rollouts: readonly Rollout[]): Episode[] => rollouts.map(({ episode }) => episode);

export function withLogprobs({ episode, sequences }: Rollout): Episode {
  const steps = [...episode.steps];
  for (const { step, targets } of sequences.flatMap(({ replies }) => replies)) {
    steps[step] = { ...steps[step], logprob: sum(targets.map(({ logprob = 0 }) => logprob)) };
  }
  return { ...episode, steps };
}

/** What the agent of step `t` read before it acted. After the last step, it is the closing reply. */
export const seenBefore = ({ intro, steps }: Episode, t: number): string => (t ? steps[t - 1].observation : intro);

/** The steps that this agent took. */
export function turnsOf({ steps }: Episode, agent = 0): number[] {
  return steps.flatMap((step, t) => ((step.agent ?? 0) === agent ? t : []));
}

/** What the agent of step `t` read next. */
export function seenAfter(episode: Episode, t: number): string {
  const { steps } = episode;
  let next = t + 1;
  while (next < steps.length && steps[next].agent !== steps[t].agent) next++;
  return seenBefore(episode, next);
}
