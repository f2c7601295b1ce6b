/** Chefs who must both decide are asked one after the other, about the same state. Neither learns the other's choice. */
import { sum } from '../../core/arrays.ts';
import type { Env, Observation, StepResult } from '../../core/env.ts';
import type { Kitchen } from './kitchen.ts';
import { planMoves } from './planner.ts';
import { MOVES, startState, tick, type Deed, type Move, type State } from './rules.ts';
import { usableSkills, type Skill } from './skills.ts';
import { CHEFS, describe } from './wording.ts';

const WAIT_TICKS = 3;

export interface Shift {
  actions: 'skills' | 'moves';
  horizon: number;
  /** To deliver for a success. */
  soups: number;
}

const DEEDS = { potted: 'potted an onion', filled: 'filled a dish', delivered: 'delivered a soup' };

export class OvercookedEnv implements Env {
  state!: State;
  ticks = 0;
  delivered = 0;
  /** What each chef is doing, and since which tick. One without a job is asked for one. */
  #jobs: ({ action: Skill | Move; since: number } | undefined)[] = [];

  constructor(
    readonly kitchen: Kitchen,
    private readonly shift: Shift,
  ) {}

  reset(): Observation {
    this.state = startState(this.kitchen.starts);
    this.ticks = this.delivered = 0;
    this.#jobs = [undefined, undefined];
    return this.#observe();
  }

  /** What is not admissible costs the chef a wait. */
  step(typed: string): StepResult {
    const { actions, horizon, soups } = this.shift;
    const chef = this.#jobs.indexOf(undefined);
    const action = this.#actionsOf(chef).find((known) => known === typed.trim().toLowerCase().replace(/\s+/g, ' '));
    this.#jobs[chef] = { action: action ?? (actions === 'moves' ? 'stay' : 'wait'), since: this.ticks };

    const deeds: Deed[] = [];
    while (this.#jobs.every(Boolean) && this.ticks < horizon) deeds.push(...this.#tick());
    this.delivered += deeds.filter(({ points }) => points > 0).length;
    return {
      observation: this.#observe(),
      reward: sum(deeds.map(({ points }) => points)),
      done: false,
      truncated: this.ticks === horizon,
      success: this.delivered >= soups,
      valid: action !== undefined,
      milestone: deeds.map((deed) => `${CHEFS[deed.chef]} ${DEEDS[deed.kind]}`).join(', ') || undefined,
    };
  }

  #actionsOf(chef: number): (Skill | Move)[] {
    return this.shift.actions === 'moves' ? [...MOVES] : usableSkills(this.kitchen, this.state, chef);
  }

  #tick(): Deed[] {
    const { kitchen, state } = this;
    const bySkills = this.shift.actions === 'skills';
    const chosen = this.#jobs.map((job) => job!.action);
    const moves = bySkills ? planMoves(kitchen, state, chosen as Skill[]) : (chosen as Move[]);
    const deeds = tick(kitchen, state, moves);
    this.ticks++;
    this.#jobs = this.#jobs.map((job, chef) => {
      const { action, since } = job!;
      const goesOn = action === 'wait' ? this.ticks - since < WAIT_TICKS : this.#actionsOf(chef).includes(action);
      return bySkills && goesOn && moves[chef] !== 'interact' ? job : undefined;
    });
    return deeds;
  }

  #observe(): Observation {
    const agent = Math.max(0, this.#jobs.indexOf(undefined));
    const text = describe(this.kitchen, this.state, agent, this.shift.horizon - this.ticks);
    return { text, stateKey: text.replace(/ Ticks left.*/, ''), actions: this.#actionsOf(agent), agent };
  }
}
