import { untrack } from 'svelte';
import { range } from '../../core/arrays.ts';
import type { Env, Observation, StepResult, Task } from '../../core/env.ts';
import type { Step } from '../../core/episode.ts';
import { messageOf } from '../../core/errors.ts';
import { Random } from '../../core/random.ts';
import { environmentNamed, scriptedPlayerOf } from '../../envs/registry.ts';
import type { Config } from '../../training/config/config.ts';
import { teamOf } from '../scenes.ts';
import { handEnv } from '../state/hand-env.ts';
import { HandOracle } from '../state/oracle.svelte.ts';
import type { Moves } from './moves.svelte.ts';

export interface Played {
  task: Task;
  intro: string;
  /** `seen` is what the action answered. */
  steps: (Pick<Step, 'agent' | 'action' | 'observation' | 'milestone'> & { seen: Observation })[];
  now: Observation;
  last?: StepResult;
}

interface Options {
  create?(): Env;
  /** The move could not be judged, and has been taken back. */
  onRefused?(action: string): void;
}

/** An environment that follows a list of moves, by playing them all again. Make it while a component starts. */
export class HandGame {
  played = $state.raw<Played>();
  fault = $state<string>();
  readonly oracle: HandOracle;

  constructor(
    readonly config: Config,
    private readonly moves: Moves,
    private readonly options: Options = {},
  ) {
    this.oracle = new HandOracle(config);
    $effect(() => {
      const { seed, seat, actions } = moves;
      let isCurrent = true;
      untrack(() => this.#replay(seed, seat, actions)).then(
        (played) => isCurrent && (this.played = played),
        (error: unknown) => isCurrent && this.#takeBack(error),
      );
      return () => (isCurrent = false);
    });
  }

  get isOver(): boolean {
    return Boolean(this.played?.last?.done || this.played?.last?.truncated);
  }

  play(action: string): void {
    this.fault = undefined;
    this.moves.add(action);
  }

  #takeBack(error: unknown): void {
    this.fault = messageOf(error);
    const action = this.moves.actions.at(-1);
    if (action === undefined) return;
    this.moves.undo();
    this.options.onRefused?.(action);
  }

  async #replay(seed: number, seat: number, actions: readonly string[]): Promise<Played> {
    const { env } = this.config;
    const world = this.options.create?.() ?? handEnv(env, this.oracle);
    const task = environmentNamed(env.name).task(env, 'heldOut', seed);
    const opening = await world.reset(task);
    const partners = range(teamOf(env)?.length ?? 0).map((i) => scriptedPlayerOf(env, new Random(i)));
    const played: Played = { task, intro: opening.text, steps: [], now: opening };
    const waiting = [...actions];
    while (!played.last?.done && !played.last?.truncated) {
      const seen = played.now;
      const { agent = 0 } = seen;
      const action = seat < 0 || agent === seat ? waiting.shift() : partners[agent](seen);
      if (action === undefined) break;
      played.last = await world.step(action);
      played.now = played.last.observation;
      played.steps.push({ agent, action, seen, observation: played.now.text, milestone: played.last.milestone });
    }
    return played;
  }
}
