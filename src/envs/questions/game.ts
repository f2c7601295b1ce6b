import { dot } from '../../core/arrays.ts';
import type { Env, Observation, StepResult } from '../../core/env.ts';
import type { Verdict } from '../one-step.ts';
import { textOf, type Question } from './set.ts';

const MAX_REPLY = 20_000;

interface Marking {
  /** None where the answer has to be written. */
  choices: string[];
  weights: number[];
  mark(question: Question, reply: string): Verdict | Promise<Verdict>;
}

/** One prompt, and one reply of any text. */
export class QuestionEnv implements Env<Question> {
  #question!: Question;

  constructor(private readonly marking: Marking) {}

  reset(question: Question): Observation {
    this.#question = question;
    const text = textOf(question);
    return { text, stateKey: text, actions: this.marking.choices, open: true };
  }

  async step(action: string): Promise<StepResult> {
    const reply = action.trim().slice(0, MAX_REPLY);
    const { text, ...verdict } = await this.marking.mark(this.#question, reply);
    return {
      observation: { text, stateKey: text, actions: [] },
      reward: dot(this.marking.weights, verdict.rewards),
      done: true,
      truncated: false,
      valid: reply !== '',
      ...verdict,
    };
  }
}
