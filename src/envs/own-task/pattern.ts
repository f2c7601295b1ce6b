/** The regular expression of the pattern reward. RE2 takes time in proportion to the text, so no pattern can run away. */
import { InputError, messageOf, quote } from '../../core/errors.ts';

/** Quoted text, an escaped character, or a class. */
const LITERAL = /\\Q.*?(\\E|$)|\\.|\[\^?\]?(\[:\^?\w+:\]|\\.|[^\]\\])*\]/gs;

/** The commonest slip, which can be found without fetching RE2. */
export function bracketFault(pattern: string): string | undefined {
  let depth = 0;
  for (const sign of pattern.replace(LITERAL, '')) {
    if (sign === '[') return 'a [ is not closed. Close it, or write \\[ for the sign itself';
    depth += Number(sign === '(') - Number(sign === ')');
    if (depth < 0) return 'a ) closes nothing. Remove it, or write \\) for the sign itself';
  }
  return depth > 0 ? 'a ( is not closed. Close it, or write \\( for the sign itself' : undefined;
}

let compiled: { pattern: string; matches(text: string): boolean } | undefined;

/** It throws if the pattern cannot be used. */
export async function matches(pattern: string, reply: string): Promise<boolean> {
  const { RE2JS } = await import('re2js');
  try {
    if (compiled?.pattern !== pattern) {
      const expression = RE2JS.compile(pattern);
      compiled = { pattern, matches: (text) => expression.test(text) };
    }
  } catch (error) {
    throw new InputError(
      `The pattern ${quote(pattern)} cannot be used (${messageOf(error)}). Write it without lookarounds and backreferences, and close every bracket.`,
    );
  }
  return compiled.matches(reply);
}
