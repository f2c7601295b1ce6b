import type { Env, Observation, StepResult } from '../../core/env.ts';
import { commandsOf, type Admissible, type CommandLists } from './commands.ts';
import { copyGame, heldItem, type Game } from './game.ts';
import { milestonesOf, type Milestone } from './goal.ts';
import { intro, REFUSAL } from './wording.ts';

export class AlfworldEnv implements Env<Game> {
  #game?: Game;
  #lists?: CommandLists;
  #admissible?: Admissible;
  #milestones: Milestone[] = [];
  #reached = 0;
  #steps = 0;

  constructor(private readonly maxSteps: number) {}

  /** The whole state, hidden things included. It is for drawing the room, and no policy may see it. */
  get game(): Game {
    if (!this.#game) throw new Error('Call reset before step.');
    return this.#game;
  }

  reset(task: Game): Observation {
    this.#game = copyGame(task);
    this.#lists = commandsOf(task);
    this.#milestones = milestonesOf(task);
    this.#reached = this.#steps = 0;
    return this.#observe(intro(task));
  }

  step(action: string): StepResult {
    const effect = this.#admissible?.effects[this.#admissible.actions.indexOf(action.trim())];
    const text = effect?.(this.game) ?? REFUSAL;
    const success = this.#milestones[this.#milestones.length - 1].holds(this.game);

    // The count only rises, so undoing and redoing a milestone earns nothing.
    const before = this.#reached;
    if (success) this.#reached = this.#milestones.length;
    while (this.#milestones[this.#reached]?.holds(this.game)) this.#reached++;

    return {
      observation: this.#observe(text),
      reward: Number(success),
      done: success,
      truncated: ++this.#steps >= this.maxSteps && !success,
      success,
      valid: effect !== undefined,
      milestone: this.#reached > before ? this.#milestones[this.#reached - 1].name : undefined,
    };
  }

  #observe(text: string): Observation {
    this.#admissible = this.#lists!.admissibleIn(this.game);
    // Text alone would pool arriving with the item and arriving without it.
    const stateKey = `${this.#reached}|${heldItem(this.game)?.name ?? ''}|${text}`;
    return { text, stateKey, actions: this.#admissible.actions };
  }
}
