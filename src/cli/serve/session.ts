import { randomInt, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { z } from 'zod';
import type { CompactView, EnvSettings, Observation, StepResult, Task } from '../../core/env.ts';
import { quote } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { OpenWorld } from '../world.ts';
import { actionSchema, checked, ProtocolError, resetSchema, type Reply, type stateSchema } from './protocol.ts';

export interface ServedEnv {
  env: EnvSettings;
  view: CompactView;
  open: OpenWorld;
}

type World = Awaited<ReturnType<OpenWorld>>;

export function taskFor(env: EnvSettings, split: string | null | undefined, seed: number): Task {
  return environmentNamed(env.name).task(env, split === 'test' ? 'heldOut' : 'train', seed);
}

/** One client's environment. Its requests are answered one at a time. */
export class Session {
  state: z.infer<typeof stateSchema> = { episode_id: null, step_count: 0 };
  #world?: World;
  #isLive = false;
  readonly #turns = pLimit(1);

  constructor(private readonly served: ServedEnv) {}

  /** No episode is under way, and no request waits. */
  get isIdle(): boolean {
    return !this.#isLive && this.#turns.activeCount + this.#turns.pendingCount === 0;
  }

  inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    return this.#turns(work);
  }

  async reset(request: unknown): Promise<Reply> {
    const { seed, episode_id, split } = checked(resetSchema, request ?? {});
    const { env } = this.served;
    const observation = await this.#inWorld((world) => world.reset(taskFor(env, split, seed ?? randomInt(2 ** 31))));
    this.state = { episode_id: episode_id ?? randomUUID(), step_count: 0 };
    this.#isLive = true;
    return {
      observation: { ...this.#shown(observation), briefing: environmentNamed(env.name).briefing(env) },
      reward: null,
      done: false,
    };
  }

  /** `id` is the episode that the client means, if it says so beside the action. */
  async step(request: unknown, id?: string): Promise<Reply> {
    const { message, metadata } = checked(actionSchema, request);
    if (!this.#isLive) throw new ProtocolError('EXECUTION_ERROR', 'No episode is under way. Send reset first.');
    const other = [id, metadata?.episode_id].find((named) => named && named !== this.state.episode_id);
    if (other) {
      throw new ProtocolError('EXECUTION_ERROR', `A later reset has replaced the episode ${quote(other)}. Reset it.`);
    }
    const result = await this.#inWorld((world) => world.step(message));
    this.state.step_count++;
    this.#isLive = !result.done && !result.truncated;
    return { observation: this.#shown(result.observation, result), reward: result.reward, done: !this.#isLive };
  }

  close(): void {
    void this.inTurn(() => this.#leaveWorld());
  }

  /** A fault ends the episode. It may have left the environment unusable, so the next reset opens another. */
  async #inWorld<T>(work: (world: World) => T | Promise<T>): Promise<T> {
    this.#isLive = false;
    try {
      this.#world ??= await this.served.open();
      return await work(this.#world);
    } catch (error) {
      await this.#leaveWorld();
      throw error;
    }
  }

  async #leaveWorld(): Promise<void> {
    await this.#world?.close?.();
    this.#world = undefined;
  }

  #shown({ text, actions, open = false, stateKey, agent }: Observation, result?: StepResult): Reply['observation'] {
    const { milestone = null, valid = true, success = false, truncated = false, rewards } = result ?? {};
    const { view } = this.served;
    const compact = { text: view.observation(text), actions: view.actions(actions) };
    return { text, actions, open, state_key: stateKey, milestone, valid, success, truncated, rewards, agent, compact };
  }
}
