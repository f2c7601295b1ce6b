/** What requests to a chat server and to WebLLM share: the JSON schema of a reply with fields, and the seed. */
import { sum } from '../../core/arrays.ts';
import type { Field } from '../../core/chat.ts';
import { deriveSeed } from '../../core/random.ts';

const CHARACTERS_PER_TOKEN = 4;
/** For a key, a choice and the marks around them. */
const WRAPPING_TOKENS = 24;

/** With `maxTokens`, it bounds the length of each free text. */
export function schemaOf(fields: readonly Field[], maxTokens?: number): object {
  const free = maxTokens ? { minLength: 1, maxLength: CHARACTERS_PER_TOKEN * maxTokens } : {};
  return {
    type: 'object',
    properties: Object.fromEntries(
      fields.map(({ name, choices }) => [name, { type: 'string', ...(choices ? { enum: choices } : free) }]),
    ),
    required: fields.map(({ name }) => name),
    additionalProperties: false,
  };
}

/** This leaves room for text of short tokens, and for a text that runs over, so that the object is closed. */
export function tokensFor(fields: readonly Field[], maxTokens: number): number {
  return sum(fields.map(({ choices }) => WRAPPING_TOKENS + (choices ? 0 : 2 * maxTokens)));
}

/**
 * From 1 to 2³¹ − 2, spread over that whole range. WebLLM's generator does not scramble its seed, so with seeds 1, 2, 3 …
 * every first token would be the likeliest one.
 */
export function chatSeed(seed: number, attempt = 0): number {
  return 1 + (deriveSeed('chat', seed, attempt) % (2 ** 31 - 2));
}
