import type { Env, Observation, StepResult } from '../../core/env.ts';
import { commandsIn, spellingsOf, type Command } from './commands.ts';
import { Scorecard } from './goals.ts';
import { House } from './house.ts';
import { tick } from './physics.ts';
import type { Experiment } from './tasks.ts';
import { INVENTORY } from './things.ts';
import { lookAround, REFUSAL } from './wording.ts';

export interface Rules {
  maxSteps: number;
  easy: boolean;
  reward: 'score' | 'success';
}

export class ScienceWorldEnv implements Env<Experiment> {
  /** Hidden things included. They are for drawing, and no policy may see them. */
  house!: House;
  card!: Scorecard;
  #task!: Experiment;
  #commands = new Map<string, Command>();
  #steps = 0;
  #paid = 0;
  #best = 0;

  constructor(private readonly rules: Rules) {}

  reset(task: Experiment): Observation {
    this.#task = task;
    this.house = new House(task.things, task.start, this.rules.easy);
    this.#restart();
    this.#steps = this.#paid = 0;
    this.#best = this.card.score;
    return this.#observe(`${task.sentence}\n${lookAround(this.house)}`);
  }

  step(action: string): StepResult {
    const command =
      this.#commands.get(action) ?? spellingsOf(action).flatMap((form) => this.#commands.get(form) ?? [])[0];
    const text = command?.run() ?? REFUSAL;
    const { card } = this;
    const met = card.update();
    for (let left = command?.ticks ?? 0; left > 0 && !card.isOver; left--) {
      tick(this.house);
      met.push(...card.update());
    }

    // Only a new best is a milestone, so that starting the task again earns none.
    const { score, isOver, isComplete } = card;
    const gain = score - this.#paid;
    const isBest = score > this.#best;
    this.#paid = score;
    this.#best = Math.max(score, this.#best);
    return {
      observation: this.#observe(isOver && !isComplete ? `${text} That was wrong, and the task has failed.` : text),
      reward: this.rules.reward === 'score' ? gain : Number(isComplete),
      done: isOver,
      truncated: ++this.#steps >= this.rules.maxSteps && !isOver,
      success: isComplete,
      valid: command !== undefined,
      milestone: isBest ? met.at(-1) : undefined,
    };
  }

  #restart(): void {
    this.house.focus = undefined;
    this.card = new Scorecard(this.#task, this.house);
    this.card.update();
  }

  #observe(text: string): Observation {
    const { house } = this;
    this.#commands = commandsIn(house, (thing) => this.card.measured.add(thing))
      .set('task', { run: () => this.#task.sentence, ticks: 0 })
      .set('reset task', { run: () => (this.#restart(), 'You start the task again.'), ticks: 0 });
    const carried = house.in(INVENTORY).map(({ name }) => name);
    return {
      text,
      stateKey: `${this.card.score}|${house.room}|${carried}|${text}`,
      actions: [...this.#commands.keys()],
    };
  }
}
