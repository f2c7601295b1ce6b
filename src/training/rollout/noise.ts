/** Variations on a prompt and its reply, which keep a tiny model from learning its rows by heart. */
import type { Sequence } from '../../core/episode.ts';
import type { Random } from '../../core/random.ts';
import { SPECIAL_WORDS, type Tokenizer } from '../../models/tokenizer.ts';

/** Of the tokens that a prompt with a label loses, which leave an unknown word in their place. */
const SCRAMBLED_SHARE = 0.3;
/** Of written replies, which are left as they are. */
const CLEAN_SHARE = 0.3;
/** Beside a token that is copied, how often another is replaced. */
const UNCOPIED_RATE = 0.25;
/** A replacement has two tokens so often, as an unknown word has several. */
const LONGER_SHARE = 0.3;

interface Exchange {
  prompt: number[];
  reply: number[];
}

/** Without the tokens that frame it. */
function exchangeOf({ tokens, replies: [{ start, end }] }: Sequence): Exchange {
  return { prompt: tokens.slice(1, start - 1), reply: tokens.slice(start, end) };
}

function sequenceLike({ tokens, replies: [span] }: Sequence, { prompt, reply }: Exchange): Sequence {
  const start = prompt.length + 2;
  return {
    tokens: [tokens[0], ...prompt, tokens[span.start - 1], ...reply],
    replies: [{ ...span, start, end: start + reply.length }],
  };
}

/**
 * A token that replies only ever copy is replaced in both, which teaches the model to copy any word. One that some reply
 * writes by itself, such as a key of JSON or the digit of a sum, stays.
 */
function withReplacements(exchanges: Exchange[], rate: number, vocabulary: number, random: Random): Exchange[] {
  const written = new Set(exchanges.flatMap(({ prompt, reply }) => reply.filter((token) => !prompt.includes(token))));
  const anyToken = (): number => random.between(SPECIAL_WORDS.length, vocabulary - 1);
  return exchanges.map(({ prompt, reply }) => {
    if (random.chance(CLEAN_SHARE)) return { prompt, reply };
    const replacements = new Map<number, number[]>();
    for (const token of new Set(prompt)) {
      const chance = !reply.includes(token) ? UNCOPIED_RATE * rate : written.has(token) ? 0 : rate;
      if (random.chance(chance)) {
        replacements.set(token, random.chance(LONGER_SHARE) ? [anyToken(), anyToken()] : [anyToken()]);
      }
    }
    const replaced = (tokens: number[]): number[] => tokens.flatMap((token) => replacements.get(token) ?? token);
    return { prompt: replaced(prompt), reply: replaced(reply) };
  });
}

/** A file's own words may all be known, and the model must still learn to pass over one that is not. */
function withLosses(prompt: number[], rate: number, tokenizer: Tokenizer, random: Random): number[] {
  return prompt.flatMap((token) => {
    if (!random.chance(rate)) return token;
    if (!random.chance(SCRAMBLED_SHARE)) return [];
    return tokenizer.encode(random.shuffled([...tokenizer.decode([token])]).join(''));
  });
}

interface Noise {
  rate: number;
  /** Replies are labels, so tokens of the prompt are dropped. */
  hasLabels: boolean;
  tokenizer: Tokenizer;
  context: number;
}

/** Each sequence has one reply, whose targets are left for the caller to make again. */
export function withNoise(sequences: readonly Sequence[], noise: Noise, random: Random): Sequence[] {
  const { rate, hasLabels, tokenizer, context } = noise;
  const exchanges = sequences.map(exchangeOf);
  const varied = hasLabels
    ? exchanges.map(({ prompt, reply }) => ({ prompt: withLosses(prompt, rate, tokenizer, random), reply }))
    : withReplacements(exchanges, rate, tokenizer.words.length, random);
  return varied.map((exchange, i) => {
    const sequence = sequenceLike(sequences[i], exchange);
    return sequence.tokens.length <= context ? sequence : sequences[i];
  });
}
