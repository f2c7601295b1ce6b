/** LMRL-Gym's rules, with a table as the oracle. A language model may answer what the table cannot. */
import { range } from '../../core/arrays.ts';
import type { ChatModel } from '../../core/chat.ts';
import type { Env, Observation, StepResult, Task } from '../../core/env.ts';
import { keyOf, type Table } from './table.ts';

/** Whether the answer to `question` is yes, for `object`. */
export type Oracle = (object: string, question: string) => Promise<boolean>;

const MAX_QUESTION_LENGTH = 300;

/** It is told nothing of earlier questions, and does not sample, so a question always has the same answer. */
export function chatOracle(chat: ChatModel): Oracle {
  return async (object, question) => {
    const messages = [
      { role: 'system', content: 'You answer questions about an object truthfully, with yes or no.' },
      { role: 'user', content: `The object is: ${object}.\nQuestion: ${question.slice(0, MAX_QUESTION_LENGTH)}` },
    ] as const;
    return (await chat.reply({ messages, choices: ['Yes', 'No'], maxTokens: 4, temperature: 0, seed: 0 })) === 'Yes';
  };
}

export interface Secret extends Task {
  /** A row of the table. */
  object: number;
}

export const OPENING = 'Questions:\n';

/** A table, and everything that can be asked about it. */
export class Quiz {
  /** The table's questions, and then a guess for each object. */
  readonly actions: string[];
  readonly guesses: string[];
  readonly #questions: Map<string, number>;
  readonly #objects: Map<string, number>;

  constructor(readonly table: Table) {
    this.guesses = table.objects.map((object) => `Is it the ${object}?`);
    this.actions = [...new Set([...table.questions, ...this.guesses])];
    this.#questions = new Map(table.questions.map((question, i) => [keyOf(question), i]));
    this.#objects = new Map(table.objects.map((object, i) => [keyOf(object), i]));
  }

  get everything(): number[] {
    return range(this.table.objects.length);
  }

  /** Undefined for what the table cannot answer. "Is it a fruit?" is a question, and "Is it the fruit?" a guess. */
  understand(text: string): { isGuess: boolean; holds(object: number): boolean } | undefined {
    const key = keyOf(text);
    const [, article, name = ''] = /^is (?:it|the object) (an? |the |some )?(.*)$/.exec(key) ?? [];
    const guessed = this.#objects.get(name);
    const column = this.#questions.get(key);
    if (guessed !== undefined && (column === undefined || article === 'the ')) {
      return { isGuess: true, holds: (object) => object === guessed };
    }
    if (column !== undefined) return { isGuess: false, holds: (object) => this.table.answers[object][column] === '1' };
  }

  /** The candidates that fit this answer. */
  narrow(candidates: readonly number[], question: string, yes: boolean): number[] {
    const understood = this.understand(question);
    return candidates.filter((object) => !understood || understood.holds(object) === yes);
  }

  /** The observation after a question. The state key is the candidates that are left. */
  reply(question: string, yes: boolean, candidates: readonly number[] = []): Observation {
    return { text: `${question} ${yes ? 'Yes' : 'No'}.`, stateKey: candidates.join(), actions: this.actions };
  }
}

export interface Reply {
  question: string;
  yes: boolean;
  /** The secret, which a player is told once it has lost. */
  revealed?: string;
}

export const revealing = (object: string): string => `It was the ${object}.`;

/** Undefined for the opening. */
export function readReply(text: string): Reply | undefined {
  const [, question, answer, revealed] = /^(.*) (Yes|No)\.(?:\nIt was the (.*)\.)?$/s.exec(text) ?? [];
  return answer ? { question, yes: answer === 'Yes', revealed } : undefined;
}

export class TwentyQuestionsEnv implements Env<Secret> {
  #secret = 0;
  #candidates: number[] = [];
  #asked = 0;

  constructor(
    private readonly quiz: Quiz,
    private readonly maxSteps: number,
    private readonly oracle?: Oracle,
  ) {}

  reset({ object }: Secret): Observation {
    this.#secret = object;
    this.#candidates = this.quiz.everything;
    this.#asked = 0;
    return { text: OPENING, stateKey: this.#candidates.join(), actions: this.quiz.actions };
  }

  step(action: string): StepResult | Promise<StepResult> {
    const question = action.trim();
    const understood = this.quiz.understand(question);
    if (understood) return this.#answer(question, understood.holds(this.#secret), true, understood.isGuess);
    if (!this.oracle || !question) return this.#answer(question, false, false);
    return this.oracle(this.quiz.table.objects[this.#secret], question).then((yes) =>
      this.#answer(question, yes, true),
    );
  }

  /** Only the table can confirm a guess, so no oracle can be talked into a win. */
  #answer(question: string, yes: boolean, valid: boolean, isGuess = false): StepResult {
    const success = yes && isGuess;
    const halvings = this.#halvings();
    this.#candidates = this.quiz.narrow(this.#candidates, question, yes);
    const truncated = ++this.#asked >= this.maxSteps && !success;
    const observation = this.quiz.reply(question, yes, this.#candidates);
    if (truncated) observation.text += `\n${revealing(this.quiz.table.objects[this.#secret])}`;
    return {
      observation,
      reward: success ? 0 : -1,
      done: success,
      truncated,
      success,
      valid,
      milestone: success ? 'guessed' : this.#halvings() > halvings ? `${this.#candidates.length} left` : undefined,
    };
  }

  #halvings(): number {
    return Math.floor(Math.log2(this.quiz.table.objects.length / this.#candidates.length));
  }
}
