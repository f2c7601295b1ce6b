import { randomInt, randomUUID } from 'node:crypto';
import type { z } from 'zod';
import type { CompactView, EnvSettings, Observation, StepResult } from '../../core/env.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { OpenWorld } from '../world.ts';
import { actionSchema, checked, ProtocolError, resetSchema, type Reply, type stateSchema } from './protocol.ts';

export interface Stage {
  env: EnvSettings;
  view: CompactView;
  open: OpenWorld;
}

/** One client's environment. Its requests are answered one at a time. */
export class Session {
  state: z.infer<typeof stateSchema> = { episode_id: null, step_count: 0 };
  #world?: Awaited<ReturnType<OpenWorld>>;
  #isLive = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly stage: Stage) {}

  inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async reset(request: unknown): Promise<Reply> {
    const { seed, episode_id, split } = checked(resetSchema, request ?? {});
    const { env, open } = this.stage;
    const environment = environmentNamed(env.name);
    this.#isLive = false;
    const task = environment.task(env, split === 'test' ? 'heldOut' : 'train', seed ?? randomInt(2 ** 31));
    const observation = await (this.#world ??= await open()).reset(task);
    [this.state, this.#isLive] = [{ episode_id: episode_id ?? randomUUID(), step_count: 0 }, true];
    return {
      observation: { ...this.#shown(observation), briefing: environment.briefing(env) },
      reward: null,
      done: false,
    };
  }

  async step(request: unknown): Promise<Reply> {
    const { message } = checked(actionSchema, request);
    if (!this.#isLive) throw new ProtocolError('EXECUTION_ERROR', 'No episode is under way. Send reset first.');
    this.#isLive = false;
    const result = await this.#world!.step(message);
    this.state.step_count++;
    this.#isLive = !result.done && !result.truncated;
    return { observation: this.#shown(result.observation, result), reward: result.reward, done: !this.#isLive };
  }

  close(): void {
    void this.inTurn(() => this.#world?.close?.());
  }

  #shown({ text, actions, open = false, stateKey, agent }: Observation, result?: StepResult): Reply['observation'] {
    const { milestone = null, valid = true, success = false, truncated = false, rewards } = result ?? {};
    const { view } = this.stage;
    const compact = { text: view.observation(text), actions: view.actions(actions) };
    return { text, actions, open, state_key: stateKey, milestone, valid, success, truncated, rewards, agent, compact };
  }
}
