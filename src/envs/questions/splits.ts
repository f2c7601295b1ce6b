/** Which rows are trained on, and which are held out. */
import type { Split } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { deriveSeed } from '../../core/random.ts';
import { identityOf, type Question } from './set.ts';

const HELD_OUT_ONE_IN = 5;

const TRAINING_WORD = /^train(ing|val)?(set|data)?$/;
const HELD_OUT_WORD =
  /^(test(ing|s)?|val|valid|validation|dev|devtest|eval|evaluation|held|heldout|holdout)(set|data)?$/;

/** By whole words, so "device" and "latest" name no split. The last one counts, as in dev_tools_train. */
export function splitNamed(name: string): Split | undefined {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .replace(/\bhold[\s_-]out/, 'holdout')
    .split(/\P{L}+/u);
  const word = words.findLast((some) => TRAINING_WORD.test(some) || HELD_OUT_WORD.test(some));
  if (word) return TRAINING_WORD.test(word) ? 'train' : 'heldOut';
}

/** Each path without the folders that all of them lie in. */
export function shortPaths(paths: readonly string[]): string[] {
  const parts = paths.map((path) => path.split(/[/\\]/));
  let shared = 0;
  while (parts.length > 0 && parts.every((own) => shared < own.length - 1 && own[shared] === parts[0][shared])) {
    shared++;
  }
  return parts.map((own) => own.slice(shared).join('/'));
}

export interface Placed {
  question: Question;
  split: Split;
}

/** Unless the rows have both splits, a hash of the prompt holds out a fifth. No prompt is in both splits. */
export function splitUp(source: string, placed: readonly Placed[]): Record<Split, Question[]> & { notes: string[] } {
  const isGiven = new Set(placed.map(({ split }) => split)).size > 1;
  const hashed = placed
    .map(({ question, split }) => {
      const { prompt, context = '', options = [] } = question;
      const identity = identityOf([prompt + context, ...options.toSorted()].join('\n'));
      return { question, split, identity, hash: deriveSeed('split', identity) };
    })
    .sort((a, b) => a.hash - b.hash);
  const first = hashed[0].hash;
  const last = hashed.at(-1)!.hash;
  if (first === last) throw new InputError(`${source} has only one prompt, and one must be held out. Add more rows.`);
  // However few there are, each split gets one.
  const cut = Math.min(last - 1, Math.max(first, 2 ** 32 / HELD_OUT_ONE_IN));
  const trains = ({ split, hash }: (typeof hashed)[number]): boolean => (isGiven ? split !== 'heldOut' : hash > cut);
  const trained = new Set(hashed.filter(trains).map(({ identity }) => identity));
  const train = hashed.filter(({ identity }) => trained.has(identity));
  const heldOut = hashed.filter(({ identity }) => !trained.has(identity));
  if (heldOut.length === 0) throw new InputError(`${source} has no test prompt that is not also trained on. Add some.`);
  const moved = train.filter((some) => !trains(some)).length;
  return {
    notes: moved > 0 ? [`Test rows that repeat a training prompt, and so are trained on: ${moved}.`] : [],
    train: train.map(({ question }) => question),
    heldOut: heldOut.map(({ question }) => question),
  };
}
