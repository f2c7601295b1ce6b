/** The parts that NLAC gives to language models. Every call takes a batch. */
import { mean } from '../../core/arrays.ts';
import type { Decision } from '../../core/episode.ts';
import type { Row, Target } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import type { Situation } from './replay.ts';

/** A later win is described as one in this many steps. */
export const LONGEST_WIN = 20;
export const TOP_GRADE = 9;

/** Copies of the weights: the successor model's own, and the moving average of those. */
export const CRITIC = 'critic';
export const TARGET_NETWORK = 'slow';

/** A description of what follows an action. */
export interface Future {
  /** The steps to a win, this one included. 0 is a loss. */
  wonIn: number;
  /** In the successor model's own words. */
  story: string;
  /** The same, for a person or a chat model to read. */
  told: string;
}

export function endingText(wonIn: number): string {
  if (wonIn === 0) return 'Lost.';
  return `Won in ${wonIn}${wonIn === LONGEST_WIN ? ' or more' : ''} step${wonIn === 1 ? '' : 's'}.`;
}

/** What a win is worth for each step that it takes. */
const PATIENCE = 0.85;

/** The root gives the low grades, where a weak policy lives, the finer steps. */
export const gradeOf = (endings: readonly number[]): number =>
  Math.round(TOP_GRADE * Math.sqrt(mean(endings.map((wonIn) => wonIn && PATIENCE ** (wonIn - 1)))));

export interface Prospect {
  situation: Situation;
  decision: Decision;
  futures: Future[];
}

export interface Critique {
  text: string;
  /** From 0 to TOP_GRADE. */
  grade: number;
  /** The token that a tiny evaluator names, which is what a tiny refiner reads of `text`. */
  word?: number;
}

export interface Attempt extends Prospect {
  critique: Critique;
}

export interface Query {
  situation: Situation;
  decision: Decision;
  /** How many of the futures get a story. The rest are only endings. */
  stories: number;
}

/** The roles that the weights in training always play. */
export interface SuccessorModel {
  /** Under a named copy of the weights. */
  imagine(queries: readonly Query[], count: number, random: Random, copy: string): Promise<Prospect[]>;
  /** The policy's choices, at this multiple of its usual temperature. */
  act(situations: readonly Situation[], boldness: number, random: Random, copy?: string): Promise<Decision[]>;
  /** Its targets are those of the ending. */
  successorRow(situation: Situation, wonIn: number, story?: string): Row & { story: Target[] };
  policyRow(situation: Situation, decision: Decision): Row;
}

export interface Wording {
  /** One story from a transition and the story of what came after it, which is absent at the end of an episode. */
  merge(steps: readonly { situation: Situation; later?: string }[], random: Random): Promise<string[]>;
}

export interface Evaluator {
  readsStories: boolean;
  evaluate(prospects: readonly Prospect[], random: Random): Promise<Critique[]>;
}

export interface Rewrite {
  refined: Decision;
  /** Where the refiner wrote nothing: the chance with which it dropped the action for another draw of the policy. */
  redrawChance?: number;
}

export interface Refiner {
  /** Any admissible action, the same one too. */
  rewrite(attempts: readonly Attempt[], random: Random): Promise<Rewrite[]>;
  /** Whether the second of each pair is the better. */
  prefersSecond(pairs: readonly [Attempt, Attempt][], random: Random): Promise<boolean[]>;
}

export interface Roles {
  successorModel: SuccessorModel;
  wording: Wording;
  evaluator: Evaluator;
  refiner: Refiner;
}
