/** A reply with fields, for the providers that take a JSON schema. */
import { sum } from '../../core/arrays.ts';
import type { Field } from '../../core/chat.ts';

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
