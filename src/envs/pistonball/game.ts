/** Pistons move in turn from the left. Each sees its neighbours, and the ball only when it is near. */
import type { Env, Observation, StepResult } from '../../core/env.ts';
import { BALL_RADIUS, pistonMiddle, PistonTable, TOP_NOTCH, type Layout } from './table.ts';

export const ACTIONS = ['down', 'stay', 'up'];
/** From a piston's middle to the ball's. */
export const SIGHT = 100;

const TIME_PENALTY = 0.1;
const STILL = 5;
const MILESTONES = 4;

export class PistonballEnv implements Env<Layout> {
  table!: PistonTable;
  #moves = 0;
  #distance = { atStart: 0, lastRound: 0 };
  #quarters = 0;

  constructor(private readonly rounds: number) {}

  /** Whose turn it is. */
  get agent(): number {
    return this.#moves % this.table.notches.length;
  }

  async reset(layout: Layout): Promise<Observation> {
    this.table = await PistonTable.open(layout);
    this.#moves = this.#quarters = 0;
    this.#distance = { atStart: this.#toGo(), lastRound: this.#toGo() };
    return this.#observe();
  }

  /** What is not admissible means stay. */
  step(action: string): StepResult {
    const choice = ACTIONS.indexOf(action.trim().toLowerCase());
    this.table.move(this.agent, choice < 0 ? 0 : choice - 1);
    this.#moves++;
    const toGo = this.#toGo();
    const { atStart, lastRound } = this.#distance;
    const done = toGo === 0;
    const truncated = !done && this.#moves === this.rounds * this.table.notches.length;
    const isPaid = done || this.agent === 0;
    if (isPaid) this.#distance.lastRound = toGo;
    const quarters = Math.floor(MILESTONES * (1 - toGo / atStart));
    const milestone = quarters > this.#quarters ? `${(100 * quarters) / MILESTONES}% of the way` : undefined;
    this.#quarters = Math.max(this.#quarters, quarters);
    const reward = isPaid ? (100 * (lastRound - toGo)) / atStart - (done || truncated ? 0 : TIME_PENALTY) : 0;
    return { observation: this.#observe(), reward, done, truncated, success: done, valid: choice >= 0, milestone };
  }

  /** Within a pixel is touching. */
  #toGo(): number {
    const gap = this.table.ball.x - BALL_RADIUS;
    return gap > 1 ? gap : 0;
  }

  #observe(): Observation {
    const { agent, table } = this;
    const { notches, ball } = table;
    const offset = Math.round(ball.x - pistonMiddle(agent, notches.length));
    const motion = Math.abs(ball.speed) < STILL ? 'still' : `rolling ${ball.speed < 0 ? 'left' : 'right'}`;
    const neighbour = (i: number): string => (i in notches ? `height ${notches[i]}` : 'the wall');
    const text =
      `You are piston ${agent + 1} of ${notches.length}, at height ${notches[agent]} of ${TOP_NOTCH}. ` +
      `On your left is ${neighbour(agent - 1)}, and on your right ${neighbour(agent + 1)}. The ball is ` +
      (Math.abs(offset) > SIGHT
        ? 'out of sight.'
        : `${Math.abs(offset)} to your ${offset < 0 ? 'left' : 'right'}, ${motion}.`);
    return { text, stateKey: text, actions: ACTIONS, agent };
  }
}
