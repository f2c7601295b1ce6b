/** A card has one word of each kind. Held-out cards have only words that training never shows. */
import { range } from '../../core/arrays.ts';
import type { Split, Task } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { termsOf } from '../../core/words.ts';

/** Every second word is held out. */
const WORDS = {
  city: 'Paris London Tokyo Rome Berlin Madrid Cairo Moscow Sydney Boston Vienna Dublin Lisbon Oslo Athens Chicago',
  colour: 'red blue green yellow purple brown pink black white grey violet beige crimson turquoise scarlet indigo',
  animal: 'fox dog cat horse sheep tiger lion bear wolf rabbit goat zebra mouse monkey frog whale',
  number: '2 3 4 5 6 7 8 9 12 15 20 24 31 40 56 72',
};
export type Kind = keyof typeof WORDS;
const KINDS = Object.keys(WORDS) as Kind[];

const KIND_OF = new Map(KINDS.flatMap((kind) => WORDS[kind].split(' ').map((word) => [word, kind] as const)));
export const ALL_WORDS = [...KIND_OF.keys()];

export const kindOf = (word: string): Kind | undefined => KIND_OF.get(word);

/** The kind of word that the lock wants of this agent, in every game. Nobody is told it. */
export const conventionOf = (agent: number): Kind => KINDS[agent % KINDS.length];

export interface Deal extends Task {
  /** One for each agent. */
  cards: string[][];
}

function drawCard(split: Split, random: Random): string[] {
  const isInSplit = (_: string, i: number): boolean => (i % 2 === 1) === (split === 'heldOut');
  return random.shuffled(KINDS.map((kind) => random.pick(WORDS[kind].split(' ').filter(isInSplit))));
}

/** They are few, so that a greedy agent is asked about each once, however many deals an evaluation has. */
const HELD_OUT_CARDS = range(16).map((i) => drawCard('heldOut', new Random('passphrase card', i)));

/** The first two agents go through every pair of held-out cards before one comes again. */
export function deal(agents: number, split: Split, seed: number): Deal {
  const random = new Random('passphrase', split, seed);
  const { length } = HELD_OUT_CARDS;
  const cards = range(agents).map((agent) => {
    if (split === 'train') return drawCard(split, random);
    return agent < 2
      ? HELD_OUT_CARDS[(seed + agent * Math.floor(seed / length)) % length]
      : random.pick(HELD_OUT_CARDS);
  });
  return { kind: 'passphrase', cards };
}

/** Undefined unless the reply has exactly one word of the card. */
export function wordIn(reply: string, card: readonly string[]): string | undefined {
  const said = termsOf(reply);
  const found = card.filter((word) => said.has(word.toLowerCase()));
  return found.length === 1 ? found[0] : undefined;
}
