import type { ChatModel } from '../../core/chat.ts';
import type { Env, EnvSettings, Observation, RunScript, StepResult, Task } from '../../core/env.ts';
import { createEnv } from '../../envs/registry.ts';

export interface Move {
  /** The task's index in the last reset. */
  slot: number;
  action: string;
}

/** Many environments that step together. */
export interface EnvBatch {
  /** The most tasks of one reset, where there is a limit. */
  readonly capacity?: number;
  /** Whether some slots may step while a step of others is under way, with no effect on either. */
  readonly overlaps?: boolean;
  reset(settings: EnvSettings, tasks: readonly Task[]): Promise<Observation[]>;
  step(moves: readonly Move[]): Promise<StepResult[]>;
  /** The scripted players' actions, where those live beside the environments. A slot's player starts from its first seed. */
  script?(turns: readonly { slot: number; seed: number; observation: Observation }[]): Promise<string[]>;
}

/** One episode at a time. */
export function singleEnv(batch: EnvBatch, settings: EnvSettings): Env {
  return {
    reset: async (task) => (await batch.reset(settings, [task]))[0],
    step: async (action) => (await batch.step([{ slot: 0, action }]))[0],
  };
}

/** Runs them in this thread. Each worker of the pool runs one of these. */
export class LocalEnvBatch implements EnvBatch {
  #envs: Env[] = [];
  #settings?: EnvSettings;

  constructor(
    private readonly chat?: ChatModel,
    private readonly runScript?: RunScript,
  ) {}

  get overlaps(): boolean {
    return !this.chat && !this.runScript;
  }

  /** Without settings, the last ones hold. */
  async reset(given: EnvSettings | undefined, tasks: readonly Task[]): Promise<Observation[]> {
    const settings = (this.#settings = given ?? this.#settings!);
    this.#envs = tasks.map(() => createEnv(settings, this.chat, this.runScript));
    return Promise.all(tasks.map((task, slot) => this.#envs[slot].reset(task)));
  }

  async step(moves: readonly Move[]): Promise<StepResult[]> {
    return Promise.all(moves.map(({ slot, action }) => this.#envs[slot].step(action)));
  }
}
