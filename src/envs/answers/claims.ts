/** Which of the values in a sentence it gives as its answer. */
import {
  AND,
  BECAUSE,
  BUT,
  CHANGES_NEXT,
  CHANGES_PREVIOUS,
  FUNCTION_WORD,
  HEDGE,
  IS,
  matcher,
  NEGATION,
  OR,
  RETRACTION,
  THEREFORE,
} from './lexicon.ts';
import { partsOf, type Part } from './parts.ts';
import { spellingOf, type Token } from './tokens.ts';

/** A stretch of maths among words. */
export interface Mention {
  tokens: Token[];
  parts: Part[];
  /** The words since the last maths in its clause, and those up to the next. */
  before: string;
  after: string;
  /** What it counts or measures: "red apples", "north". */
  nouns: string[];
}

interface Clause {
  words: string;
  mentions: Mention[];
}

const whole = (pattern: string): RegExp => matcher(`^${pattern}$`);
const [IS_AND, IS_OR, IS_COPULA] = [AND, OR, IS].map(whole);
const STARTS_CLAUSE = whole(`(?:${BUT}|so|because|since)`);
const DENIES = matcher(NEGATION);
const DOUBTS = matcher(`${HEDGE}|${RETRACTION}`);
const [CONCLUDES, EXPLAINS] = [THEREFORE, BECAUSE].map((words) => matcher(`^(?:and )?${words}`));
const CHANGED_BEFORE = matcher(`(?:${CHANGES_NEXT}|${OR})$`);
const CHANGED_AFTER = matcher(`^${CHANGES_PREVIOUS}|^(?:\\S+ )?${OR}`);
const PUNCTUATION = /^[,;:.。—…"“”‘’'`「」]$/;

const isWord = (token?: Token): boolean => token?.kind === 'word';
const textOf = (tokens: readonly Token[]): string => tokens.map(({ text }) => text).join(' ');

/** "And" and "or" between two values are signs of a list. */
function withListSigns(tokens: readonly Token[]): Token[] {
  return tokens.map((token, i) => {
    const text = IS_AND.test(token.text) ? 'and' : IS_OR.test(token.text) && 'or';
    const before = tokens[i - (tokens[i - 1]?.text === ',' ? 2 : 1)];
    return text && [before, tokens[i + 1]].every((some) => some && !isWord(some)) ? { kind: 'sign', text } : token;
  });
}

/** The places of the punctuation that belongs to the sentence, and not to its maths. */
function breaksIn(tokens: readonly Token[]): Set<number> {
  const breaks = new Set<number>();
  const open: number[] = [];
  for (const [i, { kind, text }] of tokens.entries()) {
    if (kind !== 'sign') continue;
    const isBetweenMaths = [tokens[i - 1], tokens[i + 1]].every((some) => some && !isWord(some));
    if (PUNCTUATION.test(text) && !(isBetweenMaths && /[,;:]/.test(text))) breaks.add(i);
    if (text === '!' && (isWord(tokens[i - 1]) || tokens[i - 1]?.kind === 'unit')) breaks.add(i);
    if (text === '(') open.push(i);
    const start = text === ')' ? open.pop() : undefined;
    if (start !== undefined && tokens.slice(start, i).some(isWord)) breaks.add(start).add(i);
  }
  return breaks;
}

function clauseOf(tokens: readonly Token[]): Clause {
  const runs: Token[][] = [];
  for (const [i, token] of tokens.entries()) {
    if (i === 0 || isWord(token) !== isWord(tokens[i - 1])) runs.push([]);
    runs.at(-1)!.push(token);
  }
  const mentions = runs.flatMap((run, i): Mention | [] => {
    if (isWord(run[0])) return [];
    const following = (runs[i + 1] ?? []).map(({ text }) => text.toLowerCase());
    const end = following.findIndex((word) => FUNCTION_WORD.test(word));
    const nouns = end < 0 ? following : following.slice(0, end);
    return { tokens: run, parts: partsOf(run), before: textOf(runs[i - 1] ?? []), after: following.join(' '), nouns };
  });
  return { words: textOf(tokens.filter(isWord)), mentions };
}

function clausesOf(given: readonly Token[]): Clause[] {
  const tokens = withListSigns(given);
  const breaks = breaksIn(tokens);
  const pieces: Token[][] = [[]];
  for (const [i, token] of tokens.entries()) {
    if (breaks.has(i) || STARTS_CLAUSE.test(token.text)) pieces.push([]);
    if (!breaks.has(i)) pieces.at(-1)!.push(token);
  }
  const clauses = pieces.filter(({ length }) => length > 0).map(clauseOf);
  // A lone letter among words, as in "the value of x is 5", is no value if there is another.
  const isValue = ({ tokens: some }: Mention): boolean =>
    some.length > 1 || !/variable|sign/.test(some[0].kind) || /[π∞]/.test(some[0].text);
  if (!clauses.some(({ mentions }) => mentions.some(isValue))) return clauses;
  return clauses.map(({ words, mentions }) => ({ words, mentions: mentions.filter(isValue) }));
}

/** "6 * 9 = 54", or "half of 108 is 54". */
const isResult = ({ parts, before }: Mention, place: number): boolean =>
  parts.some((part) => part.isResult) || (place > 0 && IS_COPULA.test(before));

/** The mentions that no negation touches. One far from a calculation's result is about something else. */
function affirmed({ words, mentions }: Clause): Mention[] {
  if (!DENIES.test(words)) return mentions;
  const isNear = ({ before }: Mention): boolean => DENIES.test(before.split(' ').slice(-2).join(' '));
  return mentions.some(({ parts }) => parts.some((part) => part.isResult && !part.name))
    ? mentions.filter((mention) => !isNear(mention))
    : [];
}

/** From the last result or conclusion on. The steps and the reasons before it are not the answer. */
function concluding(clauses: readonly Clause[], isMarked: boolean): Mention[] {
  const valued = clauses
    .map((clause) => ({ ...clause, mentions: affirmed(clause) }))
    .filter(({ mentions }) => mentions.length > 0);
  const main = valued.filter(({ words, mentions }) => !EXPLAINS.test(words) || (!isMarked && mentions.some(isResult)));
  const stated = main.length > 0 ? main : valued;
  const last = stated.findLastIndex(({ words, mentions }) => CONCLUDES.test(words) || mentions.some(isResult));
  return stated.slice(Math.max(0, last)).flatMap(({ mentions }) => mentions.findLast(isResult) ?? mentions);
}

export interface Context {
  /** Whether a box, a tag or a label set the statement apart. */
  isMarked: boolean;
  /** The numbers that the problem gives, as `spellingOf` writes them. */
  givens: ReadonlySet<string>;
  /** Whether the key has several parts, which words may stand between. */
  hasParts: boolean;
}

/** The values that a statement puts forward. None if it hedges, or if a word makes one a bound or another number. */
export function claimsIn(tokens: readonly Token[], { isMarked, givens, hasParts }: Context): Mention[] {
  const clauses = clausesOf(tokens);
  if (tokens.at(-1)?.text === '?' || clauses.some(({ words }) => DOUBTS.test(words))) return [];
  const last = clauses.at(-1);
  // "54, or not", "54 (wrong)".
  if (last?.mentions.length === 0 && (matcher(`^${OR}`).test(last.words) || whole(NEGATION).test(last.words))) {
    return [];
  }
  const stated = hasParts ? clauses.flatMap(affirmed) : concluding(clauses, isMarked);
  const isChanged = ({ before, after, parts }: Mention): boolean =>
    !hasParts && ((CHANGED_BEFORE.test(before) && !parts.some((part) => part.isResult)) || CHANGED_AFTER.test(after));
  if (stated.some(isChanged)) return [];
  if (hasParts) return stated;
  // In "after 3 days he has 18", the 3 only repeats the problem.
  const news = stated.filter(
    ({ tokens: some, before }, i) => (isMarked && i === 0 && !before) || !givens.has(spellingOf(some)),
  );
  return news.length > 0 ? news : stated;
}
