import type { z } from 'zod';
import type { Random } from './random.ts';

export type Split = 'train' | 'heldOut';

/** Plain data, so that it can cross to a worker and a whole group can play the same one. */
export interface Task {
  kind: string;
}

export interface Observation {
  text: string;
  /** Equal for situations that step-level credit may compare. Never shown to a policy. */
  stateKey: string;
  /** The admissible actions. */
  actions: string[];
}

export interface StepResult {
  observation: Observation;
  reward: number;
  /** The task ended by its own rules. */
  done: boolean;
  /** The step limit ended it. */
  truncated: boolean;
  success: boolean;
  valid: boolean;
  milestone?: string;
}

export interface Env<T extends Task = Task> {
  reset(task: T): Observation | Promise<Observation>;
  step(action: string): StepResult | Promise<StepResult>;
}

/** Plays one episode, from what an agent would read and nothing else. */
export type Player = (observation: Pick<Observation, 'text' | 'actions'>) => string;

/** Shortens text for tiny models. It never ranks, suggests or remembers. */
export interface CompactView {
  words: readonly string[];
  observation(text: string): string;
  /** One short form per action, all different. */
  actions(actions: readonly string[]): string[];
}

/** A kind of task file that people already have. */
export interface TaskFiles<T extends Task> {
  extension: string;
  maxBytes: number;
  /** The step limit customary for these tasks. */
  maxSteps: number;
  read(text: string, source: string): T;
}

export interface EnvSettings {
  name: string;
  maxSteps: number;
}

export interface Environment<Settings extends EnvSettings = EnvSettings, T extends Task = Task> {
  name: Settings['name'];
  settings: z.ZodObject & z.ZodType<Settings>;
  task(settings: Settings, split: Split, seed: number): T;
  create(settings: Settings): Env<T>;
  scriptedPlayer(random: Random): Player;
  view: CompactView;
  files: TaskFiles<T>;
}
