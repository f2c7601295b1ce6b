/** Reading an instruction, from its text alone. */
import { memoised } from '../../core/memo.ts';

const FUNCTION_WORDS = new Set(
  `i im m s am is are be a an the some any and or but also too for of in on to by at from with that which it its they them
  my me we this these has have can could would should like need want looking find buy get show please color size scent flavor`.split(
    /\s+/,
  ),
);
const PRICE_CLAUSE = /,? and price lower than (\d+)\.\d\d dollars$/;
const WORD = /[\p{L}\p{N}]+(?:[.'-][\p{L}\p{N}]+)*/gu;

export const contentWords = (text: string): string[] =>
  (text.toLowerCase().match(WORD) ?? []).filter((word) => !FUNCTION_WORDS.has(word));

export function readInstruction(instruction: string): { words: string[]; limit?: number } {
  const limit = PRICE_CLAUSE.exec(instruction)?.[1];
  return { words: contentWords(instruction.replace(PRICE_CLAUSE, '')), limit: limit ? Number(limit) : undefined };
}

const MAX_QUERY_WORDS = 12;

/** Any search is valid. These are the ones that a model can choose among: each run of the instruction's words. */
export const listedSearches = memoised((instruction) => {
  const words = readInstruction(instruction).words.slice(0, MAX_QUERY_WORDS);
  if (words.length === 0) return [`search[${instruction.toLowerCase()}]`];
  const runs = words.flatMap((_, from) => words.slice(from).map((_, more) => words.slice(from, from + more + 1)));
  return [...new Set(runs.map((run) => `search[${run.join(' ')}]`))];
});
