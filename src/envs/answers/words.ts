/** Compares answers that are text. Letter case and punctuation do not count, and signs that carry meaning do. */
import { groupBy, sum } from '../../core/arrays.ts';
import { UNSPACED } from '../../core/words.ts';
import { afterReasoning, finalAnswer, keyOf } from './final-answer.ts';
import { HEDGE, matcher, NEGATION } from './lexicon.ts';

const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}])`;
const TERM = new RegExp(
  [
    // Where words have no spaces, a dictionary would cut an answer and a reply that holds it in different ways.
    String.raw`[${UNSPACED}]\p{M}*`,
    // A number is whole with its sign and its decimals.
    String.raw`(?:(?<!\d|${LETTER})-)?(?:\d+(?:[.,]\d+)*|(?<![\p{L}.])\.\d+)${LETTER}*`,
    String.raw`${LETTER}(?:${LETTER}|\d)*`,
    // The sign of a grade, an ion or a language: B-, Na+, C#.
    String.raw`(?<=[\p{L}\d])-(?![\p{L}\d])|(?<=\d ?)[-:](?= ?\d)|(?<=\b\w ?)-(?= ?\w\b)|(?<=[\w)] ?)\*|(?<=\d)!|!=|[\p{S}%#@&/]`,
    // The brackets of an interval.
    String.raw`[([](?=-?[\d.]+, ?-?[\d.]+[)\]])|(?=[)\]])(?<=[([]-?[\d.]+, ?-?[\d.]+).`,
  ].join('|'),
  'gu',
);
const GROUPED = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
/** "A" is an article only at the start and before a word, so that "Vitamin A" and "A, B" keep theirs. */
const ARTICLE = /^[\s"“*]*an? (?!(?:and|or)\b)(?=\p{L}{2})|\bthe (?=[\p{L}\d])/gu;
const EMPHASIS = /(?<![\w*])(\*{1,2})([^*]+)\1(?!\w)/g;
const INITIALS = /\b(?:[a-z]\.){2,}/g;
const SPELLINGS: Record<string, string> = { '−': '-', '–': '-', '≤': '<=', '≥': '>=', '≠': '!=', '`': '' };

/** Digits of any script as 0 to 9. Unicode keeps each script's ten in order, in runs that start at a zero. */
export const withAsciiDigits = (text: string): string =>
  text.replace(/(?![0-9])\p{Nd}/gu, (digit) => {
    const code = digit.codePointAt(0)!;
    let zero = code;
    while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
    return String((code - zero) % 10);
  });

/** The words, numbers and signs of a text. In a script without spaces, each letter is one. */
export function termsOf(text: string): string[] {
  const plain = withAsciiDigits(text.replace(/[²³]/g, '^$&').normalize('NFKC'))
    .toLowerCase()
    .replace(/[−–≤≥≠`]/g, (sign) => SPELLINGS[sign])
    .replace(EMPHASIS, '$2')
    .replace(INITIALS, (initials) => initials.replaceAll('.', ''))
    .replace(ARTICLE, '');
  const terms: string[] = plain.match(TERM) ?? plain.match(/\S/gu) ?? [];
  return terms.flatMap((term) => (GROUPED.test(term) ? term.replaceAll(',', '') : term.split(',')));
}

const plainForm = (text: string): string => termsOf(text).join(' ');

export const withoutTextCommands = (latex: string): string => latex.replace(/\\(?:text\w*|math\w+)\{([^{}]*)\}/g, '$1');

/** The ways to read a reply as an answer: all of it, or its final answer. */
export function readingsOf(reply: string): string[] {
  const { marker, text, line } = finalAnswer(reply) ?? {};
  const unboxed = marker === 'box' ? withoutTextCommands(text!) : text;
  return [afterReasoning(reply), marker && unboxed, line].filter((reading): reading is string => Boolean(reading));
}

/** A reference may be worked, with its answer marked at the end. */
const keysOf = (reference: string): string[] => [reference, keyOf(reference)];

export function sameText(reply: string, reference: string): boolean {
  const keys = keysOf(reference).map(plainForm);
  return reply.trim() === reference.trim() || readingsOf(reply).some((reading) => keys.includes(plainForm(reading)));
}

const DENIED = matcher(`${NEGATION}|${HEDGE}`);

/** Whether a clause of the reply has the answer's terms in a row, and neither denies nor doubts them. */
export function containsText(reply: string, reference: string): boolean {
  if (sameText(reply, reference)) return true;
  const key = keyOf(reference);
  const holds = (text: string): boolean => ` ${plainForm(text)} `.includes(` ${plainForm(key)} `);
  const text = afterReasoning(reply);
  if (!holds(text)) return false;
  const clauses = text.split(/[.,;!?]\s|[\n，。；！？]| but /).filter(holds);
  return DENIED.test(key) || (clauses.length > 0 ? clauses : [text]).some((clause) => !DENIED.test(clause));
}

function f1(said: readonly string[], wanted: readonly string[]): number {
  const counts = groupBy(said, (term) => term);
  const shared = sum(
    [...groupBy(wanted, (term) => term)].map(([term, { length }]) => Math.min(length, counts.get(term)?.length ?? 0)),
  );
  return shared && (2 * shared) / (said.length + wanted.length);
}

/** F1 over terms, as in SQuAD and HotpotQA. */
export function overlap(reply: string, reference: string): number {
  if (sameText(reply, reference)) return 1;
  const wanted = termsOf(keyOf(reference));
  return Math.max(0, ...readingsOf(reply).map((reading) => f1(termsOf(reading), wanted)));
}
