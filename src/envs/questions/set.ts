/** Prompts and answers from a person's file, which `maths` and `own-task` share. */
import { z } from 'zod';
import type { Player, Split, Task } from '../../core/env.ts';
import { cachedFor } from '../../core/memo.ts';
import { deriveSeed } from '../../core/random.ts';
import { termsOf } from '../../core/words.ts';
import { LIMITS } from '../tables/limits.ts';

export { LIMITS };

const cell = z.string().max(LIMITS.characters);

const questionSchema = z.object({
  /** In the file, for messages. */
  row: z.int(),
  kind: z.string(),
  prompt: cell,
  /** Empty where the file has none. */
  answer: cell,
  /** Other answers that are right too. */
  accepted: z.array(cell).optional(),
  system: cell.optional(),
  context: cell.optional(),
  /** Of a multiple-choice question, whose `answer` is the right one's letter. */
  options: z.array(cell).optional(),
  tests: cell.optional(),
  /** The row's other columns, for a plugin's reward. The policy never sees them. */
  columns: z.record(z.string(), cell).optional(),
});
export type Question = z.infer<typeof questionSchema> & Task;

const questions = z.array(questionSchema).max(LIMITS.rows);

export const questionSetSchema = z.object({
  source: z.string(),
  /** What the reader skipped or changed. */
  notes: z.array(z.string()),
  /** The `env.columns` that were given or worked out, by which a later file is read in the same way. */
  reading: z.record(z.string(), z.unknown()).optional(),
  train: questions.min(1),
  heldOut: questions.min(1),
});
export type QuestionSet = z.infer<typeof questionSetSchema>;

/** Every row of some files, whatever their split. */
export interface Unsplit {
  source: string;
  notes: string[];
  questions: Question[];
}

const bareSet = cachedFor((set: QuestionSet): QuestionSet => {
  const bare = (some: Question[]): Question[] => some.map((question) => ({ ...question, columns: undefined }));
  const hasColumns = [set.train, set.heldOut].some((some) => some.some(({ columns }) => columns));
  return hasColumns ? { ...set, train: bare(set.train), heldOut: bare(set.heldOut) } : set;
});

/** A row's other columns may be private, so a run that has no plugin's reward to read them must not store them. */
export function withoutOtherColumns<Settings extends object>(env: Settings): Settings {
  const { tasks, problems } = env as { tasks?: QuestionSet; problems?: QuestionSet };
  if (tasks?.train) return { ...env, tasks: bareSet(tasks) };
  return problems?.train ? { ...env, problems: bareSet(problems) } : env;
}

export function questionAt(set: QuestionSet, split: Split, seed: number): Question {
  return set[split][(split === 'train' ? deriveSeed('question', seed) : seed) % set[split].length];
}

export const letterOf = (index: number): string => String.fromCharCode(65 + index);

/** All that the model sees of a row. */
export function textOf({ system, context, prompt, options = [] }: Question): string {
  const asked = context ? `${context}\n\nQuestion: ${prompt}` : prompt;
  const lines = [asked, ...options.map((option, i) => `${letterOf(i)}. ${option}`)].join('\n');
  return system ? `${system}\n\n${lines}` : lines;
}

/** The system message of all training rows, where they have the same one, as `textOf` puts it. */
export const prefaceOf = cachedFor(({ train }: QuestionSet): string => {
  const [{ system }] = train;
  return system && train.every((row) => row.system === system) ? `${system}\n\n` : '';
});

/** Prompts that differ only in letter case and spacing are one. */
export const identityOf = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').trim();

export function describeSet({ source, train, heldOut, notes }: QuestionSet): string {
  const [trained, tested] = [train, heldOut].map(({ length }) => length.toLocaleString('en'));
  return [`${source}: ${trained} tasks to train on, and ${tested} held out.`, ...notes].join(' ');
}

/** At most `most`, from all parts of the list. */
export const spreadOver = <T>(items: readonly T[], most: number): T[] =>
  items.filter((_, i) => i % Math.ceil(items.length / most) === 0);

const NEIGHBOURS = 2000;

const keyOf = cachedFor(
  ({ train }: QuestionSet) => new Map(train.map((some) => [identityOf(textOf(some)), some.answer])),
);
const neighboursOf = cachedFor(({ train }: QuestionSet) =>
  spreadOver(train, NEIGHBOURS).map(({ prompt, answer }) => ({ words: termsOf(prompt), answer })),
);

/** It knows the training rows alone. To any other prompt it gives the answer of the one with the most similar words. */
export function answerKey(set: QuestionSet): Player {
  return ({ text }) => {
    const known = keyOf(set).get(identityOf(text));
    if (known !== undefined) return known;
    const asked = [...termsOf(text)];
    const scored = neighboursOf(set).map(({ words, answer }) => {
      const shared = asked.filter((word) => words.has(word)).length;
      return { answer, likeness: shared / (words.size + asked.length - shared) };
    });
    return scored.reduce((best, next) => (next.likeness > best.likeness ? next : best)).answer;
  };
}
