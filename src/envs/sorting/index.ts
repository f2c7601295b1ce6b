/** Name the kind of a word. Held-out words never occur in training, so only a model that knows the language can win. */
import { z } from 'zod';
import type { Environment, Split, Task } from '../../core/env.ts';
import { deriveSeed } from '../../core/random.ts';
import { OneStepEnv, plainView } from '../one-step.ts';
import { KINDS, WORDS } from './words.ts';

const settings = z.strictObject({ name: z.literal('sorting') });

interface Card extends Task {
  word: string;
}

const HELD_OUT_ONE_IN = 4;
const POOLS: Record<Split, Card[]> = {
  train: WORDS.filter((_, i) => i % HELD_OUT_ONE_IN !== 0),
  heldOut: WORDS.filter((_, i) => i % HELD_OUT_ONE_IN === 0),
};

/** Evaluation takes the kinds in turn, so that a short one still has them all. */
function task(split: Split, seed: number): Card {
  if (split === 'train') return POOLS.train[deriveSeed('sorting', seed) % POOLS.train.length];
  const ofKind = POOLS.heldOut.filter(({ kind }) => kind === KINDS[seed % KINDS.length]);
  return ofKind[Math.floor(seed / KINDS.length) % ofKind.length];
}

const wordIn = (text: string): string => /"(.*)"/.exec(text)?.[1] ?? '';

export const sorting: Environment<z.infer<typeof settings>, Card> = {
  name: 'sorting',
  settings,
  task: (_, split, seed) => task(split, seed),
  briefing: () => `Sort each word as one of: ${KINDS.join(', ')}.`,
  create: () =>
    new OneStepEnv<Card>({
      actions: KINDS,
      weights: [1],
      prompt: ({ word }) => `Sort the word "${word}".`,
      judge({ kind }, choice) {
        const success = KINDS[choice] === kind;
        return { text: success ? 'That is right.' : `That is wrong: ${kind}.`, rewards: [Number(success)], success };
      },
    }),
  // It knows the words, as a person does.
  scriptedPlayer:
    () =>
    ({ text }) =>
      WORDS.find(({ word }) => word === wordIn(text))!.kind,
  view: () => ({ ...plainView([...KINDS, ...WORDS.map(({ word }) => word)]), observation: wordIn }),
};
