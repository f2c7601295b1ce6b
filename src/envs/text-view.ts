/** For a tiny model in an environment whose text is known only from a sample of its episodes. */
import { z } from 'zod';
import { groupBy, range } from '../core/arrays.ts';
import type { CompactView } from '../core/env.ts';
import { UNSPACED } from '../core/words.ts';

export const MAX_WORDS = 20_000;
/** Of those that a survey finds. Each costs time at every step, and the rest can be spelled. */
const MAX_SURVEYED = 4000;
/** A number that fewer episodes hold is taken for one of many, such as an order's. */
const FEWEST_EPISODES = 4;
/** A word, a number, or one character of another kind, with any space before it. */
const PIECE = new RegExp(` ?(?:[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}]){1,24}|\\d{1,24}|\\S)`, 'gu');
const DIGITS = range(10).map((digit) => ` ${digit}`);

export const piecesIn = (text: string): string[] => (text.startsWith(' ') ? text : ` ${text}`).match(PIECE) ?? [];

/** What a survey finds out for a tiny model. A run from 0.1.0 has none of it, and reads words (spelling.ts). */
export const surveyedTextSchema = z.object({
  pieces: z.array(z.string().min(1).max(200)).max(2 * MAX_WORDS),
  /** Whether any step listed no actions. */
  writes: z.boolean(),
  /** In tokens: the opening with one step, and the longest action that had to be written. */
  longestPrompt: z.int().min(0),
  longestReply: z.int().min(0),
});
export type SurveyedText = z.infer<typeof surveyedTextSchema>;

/** Of episodes that are given as their texts. Rare numbers are left out, so that training teaches their digits. */
export function surveyedPieces(episodes: readonly (readonly string[])[], named: readonly string[]): string[] {
  const holders = groupBy(
    episodes.flatMap((texts) => [...new Set([...new Set(texts)].flatMap(piecesIn))]),
    (piece) => piece,
  );
  const commonest = [...holders]
    .filter(([piece, { length }]) => length >= FEWEST_EPISODES || !/\d\d/.test(piece))
    .sort(([a, some], [b, others]) => others.length - some.length || (a < b ? -1 : 1))
    .slice(0, MAX_SURVEYED);
  return [...new Set([...DIGITS, ...named, ...commonest.map(([piece]) => piece)])].sort();
}

/** It leaves every text as it is. */
export function textView({ pieces, writes }: Pick<SurveyedText, 'pieces'> & Partial<SurveyedText>): CompactView {
  return { words: pieces, inPieces: true, writes, observation: (text) => text, actions: (actions) => [...actions] };
}
