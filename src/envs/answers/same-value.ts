/** Whether a reply's answer to a maths problem means what the key does. In doubt it does not. */
import Fraction from 'fraction.js';
import { memoised } from '../../core/memo.ts';
import { deriveSeed } from '../../core/random.ts';
import { claimsIn, type Mention } from './claims.ts';
import { add, divide, evaluate, multiply, negate, sameReal, type Real } from './expression.ts';
import { finalAnswer, keyOf, markedAnswer } from './final-answer.ts';
import { matcher } from './lexicon.ts';
import { normalised, TEXT_END, TEXT_START } from './notation.ts';
import type { Part, Value } from './parts.ts';
import { spellingOf, tokensOf, type Reading, type Token } from './tokens.ts';
import { conversions, SCALES, type Unit } from './units.ts';
import { sameText, withoutTextCommands } from './words.ts';

/** A longer statement is compared only as it is written. */
const MAX_LENGTH = 600;
/** Expressions are equal if they agree wherever their variables are tried, at values of both signs. */
const POINTS = [0, 1, 2, 3, 4, 5];
const MIN_AGREEING = 2;
const NUMBER = String.raw`[\d.⟨⟩]+(?:e[-+]?\d+)?`;
/** A number as one would give it, and no sum that is yet to be done. */
const LITERAL = new RegExp(
  String.raw`^(?:[-+] )?(?:(?:\d+ )?(?:${NUMBER} / (?:- )?${NUMBER}|frac (?:- )?${NUMBER} (?:- )?${NUMBER})|${NUMBER}(?: \* 10 \^ (?:- )?\d+)?)$`,
);
/** Dates, ranges, versions and codes are written with digits, and are no arithmetic. */
const CODE = /^(?:\d+(?:[-/]\d+){2,}|\d+-\d+|\d+\.\d+\.\d{1,2}(?:\.\d+)*|0\d+|(?:\d{1,3}\.){3}\d{1,3})$/;
/** What a program prints for a number that it cannot hold, such as 0.30000000000000004. */
const FLOAT = /\.\d{12,}$/;

const COUNTED = /^(?:(?:square |cubic )?\S+)?$/;
const ASKS_FOR_ALL = /\b(?:roots?|zeros|solve|solutions|(?:find|enter|list) (?:all|every))\b/i;
const ASKS_FOR_ORDER =
  /\b(?:(?:(?:in|de)creasing|(?:a|de)scending|in(?: that| the)?) order|sort|respectively|(?:least|smallest|greatest|largest) to)\b/i;

const valueAt =
  (point: number) =>
  (variable: string): Real =>
    new Fraction(
      (point < 4 || deriveSeed(variable) % 2 === point % 2 ? 1 : -1) * (1 + (deriveSeed(variable, point) % 9973)),
      point % 2 ? 1009 : 10_007,
    );

interface Quantity {
  tokens: Token[];
  unit?: Unit;
}

const isNumber = ({ kind }: Token): boolean => kind === 'number';
const digitsOf = (tokens: readonly Token[]): string => spellingOf(tokens.filter(({ kind }) => kind !== 'scale'));

/** Takes the unit off. "1 hour 30 minutes" is summed in its last unit. */
function quantityOf(tokens: readonly Token[]): Quantity | undefined {
  const units = tokens.flatMap(({ unit }) => unit ?? []);
  const unit = units.at(-1);
  const rest = tokens.filter(({ kind }) => kind !== 'unit');
  if (units.some(({ dimension }) => dimension !== unit!.dimension)) return;
  if (units.every(({ size }) => size.equals(unit!.size))) return { tokens: rest, unit };
  if (rest.length !== units.length || !rest.every(isNumber)) return;
  const total = rest
    .map((token, i) => multiply(evaluate([token], valueAt(0)), units[i].size.div(unit!.size)))
    .reduce(add);
  return { tokens: tokensOf((total as Fraction).toFraction()), unit };
}

function agreeEverywhere(pairAt: (point: number) => [Real, Real]): boolean {
  const pairs = POINTS.map(pairAt).filter((pair) => !pair.some((value) => Number.isNaN(value)));
  return pairs.length >= MIN_AGREEING && pairs.every(([a, b]) => sameReal(a, b));
}

function sameQuantity(givenTokens: Token[], wantedTokens: Token[]): boolean {
  const [given, wanted] = [givenTokens, wantedTokens].map(quantityOf);
  if (!given || !wanted) return false;
  const mine = digitsOf(given.tokens);
  const theirs = digitsOf(wanted.tokens);
  // Or else repeating the problem's sum would answer it.
  if (LITERAL.test(theirs) && !LITERAL.test(mine)) return false;
  const isFloat = FLOAT.test(theirs) && !FLOAT.test(mine);
  return conversions(given.unit, wanted.unit).some((factor) =>
    agreeEverywhere((point) => {
      const key = evaluate(wanted.tokens, valueAt(point));
      return [multiply(evaluate(given.tokens, valueAt(point)), factor), isFloat ? +key : key];
    }),
  );
}

function sameValues(given: Value, wanted: Value): boolean {
  if (Array.isArray(given) || Array.isArray(wanted)) {
    return Array.isArray(given) && Array.isArray(wanted) && sameQuantity(given, wanted);
  }
  return given.form === wanted.form && inOrder(given.items, wanted.items, sameValues);
}

const inOrder = <T>(given: readonly T[], wanted: readonly T[], same: (a: T, b: T) => boolean): boolean =>
  given.length === wanted.length && given.every((item, i) => same(item, wanted[i]));

function inAnyOrder<T>(given: readonly T[], wanted: readonly T[], same: (a: T, b: T) => boolean): boolean {
  const left = [...wanted];
  for (const item of given) {
    const at = left.findIndex((other) => same(item, other));
    if (at < 0) return false;
    left.splice(at, 1);
  }
  return left.length === 0;
}

/** Two relations say the same if one side less the other differs by a constant factor, positive for an inequality. */
function sameRelation(given: Part['relation'], wanted: Part['relation']): boolean {
  if (!given || given.sign !== wanted?.sign) return false;
  const ratioAt = (point: number): Real => {
    const [mine, theirs] = [given, wanted].map(({ left, right }) =>
      add(evaluate(left, valueAt(point)), negate(evaluate(right, valueAt(point)))),
    );
    return divide(mine, theirs);
  };
  const factor = POINTS.map(ratioAt).find((ratio) => Number.isFinite(+ratio)) ?? 0;
  return (
    (/[=≠]/.test(given.sign) ? +factor !== 0 : +factor > 0) && agreeEverywhere((point) => [ratioAt(point), factor])
  );
}

const tokensIn = (value: Value): Token[] => (Array.isArray(value) ? value : value.items.flatMap(tokensIn));
const variablesIn = (tokens: readonly Token[]): string[] =>
  tokens.flatMap(({ kind, text }) => (kind === 'variable' ? text : []));
/** The roots x_1 and x_2 have no order. */
const unknownOf = ({ name }: Part): string | undefined => name?.replace(/_\w+$/, '').toLowerCase();

interface Claim extends Part {
  nouns: string[];
}

function hasUnit({ value }: Claim): boolean {
  return value !== undefined && tokensIn(value).some(({ kind }) => kind === 'unit');
}

/** Where both say what they count, it must be the same thing. */
function sameNouns(given: Claim, wanted: Claim): boolean {
  const stem = (noun: string): string => noun.replace(/(?:ies|es|s|e|y)$/, '');
  if (given.nouns.length > 0 && wanted.nouns.length > 0) {
    const [mine, theirs] = [given, wanted].map(({ nouns }) => nouns.map(stem));
    return theirs.every((noun) => mine.includes(noun)) || mine.every((noun) => theirs.includes(noun));
  }
  const [counted, other] = given.nouns.length > 0 ? [given, wanted] : [wanted, given];
  return counted.nouns.length === 0 || hasUnit(counted) || !hasUnit(other);
}

function samePart(given: Claim, wanted: Claim): boolean {
  if (!sameNouns(given, wanted)) return false;
  const { value } = wanted;
  const namesAgree = !given.name || !wanted.name || unknownOf(given) === unknownOf(wanted);
  if (value && namesAgree && [given.value, given.unrounded].some((some) => some && sameValues(some, value))) {
    return true;
  }
  // A key that gives its unknown's value wants it solved, so "2x = 10" is not "x = 5".
  const isSolved = value !== undefined && variablesIn(tokensIn(value)).length === 0;
  return !isSolved && sameRelation(given.relation, wanted.relation);
}

const isTuple = (value?: Value): value is Exclude<Value, Token[]> =>
  value !== undefined && !Array.isArray(value) && value.form === '()';

/** A lone tuple as its items, with the names that "(a, b) = (6, 4)" gives them. */
function spread(claims: readonly Claim[]): readonly Claim[] {
  const [{ name, value, relation }] = claims;
  if (claims.length > 1 || !isTuple(value) || (relation && relation.sign !== '=')) return claims;
  const names = name?.startsWith('(') ? name.slice(2, -2).split(' , ') : [];
  return value.items.map((item, i) => ({ name: names[i], value: item, nouns: [] }));
}

function namesUnknowns(claims: readonly Claim[]): boolean {
  const unknowns = spread(claims).map(unknownOf);
  return unknowns.length > 1 && !unknowns.includes(undefined) && new Set(unknowns).size === unknowns.length;
}

function sameClaims(given: readonly Claim[], wanted: readonly Claim[], matching = inAnyOrder): boolean {
  const [mineNamed, theirsNamed] = [given, wanted].map(namesUnknowns);
  if (!mineNamed && !theirsNamed) {
    // "1/2, or 0.5" gives one value twice.
    return wanted.length === 1 ? given.every((claim) => samePart(claim, wanted[0])) : matching(given, wanted, samePart);
  }
  const [mine, theirs] = [given, wanted].map(spread);
  if (mineNamed && theirsNamed) return inAnyOrder(mine, theirs, samePart);
  // Values without names stand for the unknowns in the alphabet's order.
  const sorted = (claims: readonly Claim[]): Claim[] =>
    claims.toSorted((a, b) => ((a.name ?? '') < (b.name ?? '') ? -1 : Number(a.name !== b.name)));
  return inOrder(mineNamed ? sorted(mine) : mine, theirsNamed ? sorted(theirs) : theirs, samePart);
}

const claimsOf = (mentions: readonly Mention[]): Claim[] =>
  mentions.flatMap(({ parts, nouns }) => parts.map((part) => ({ ...part, nouns })));

interface Key {
  text: string;
  /** None where the key is no maths, or cannot be read. */
  claims: Claim[];
  variables: Set<string>;
  /** Whether it holds nothing but maths, units and what it counts. */
  isBare: boolean;
}

/** The values as they are written, without their names. */
function mathsIn(claims: readonly Claim[]): string {
  const sidesOf = ({ relation }: Claim): Token[] =>
    relation ? [...relation.left, { kind: 'sign', text: relation.sign }, ...relation.right] : [];
  return spellingOf(claims.flatMap((claim) => (claim.value ? tokensIn(claim.value) : sidesOf(claim))));
}

const readKey = memoised((reference: string): Key => {
  const isWorked = reference.includes('\n') && !markedAnswer(reference) && !reference.includes('\\begin');
  const text = (isWorked && finalAnswer(reference, /\d/)?.text) || keyOf(reference);
  const tokens = text.length > MAX_LENGTH || CODE.test(text) ? [] : tokensOf(text);
  const context = { isMarked: true, givens: new Set<string>() };
  const isCalculation = tokens.some((token, i) => token.text === '=' && !variablesIn(tokens.slice(0, i)).length);
  const mentions = claimsIn(tokens, { ...context, hasParts: !isCalculation });
  // The number in "Apollo 11" or "at least 5" is not the answer.
  const isPlain = claimsIn(tokens, { ...context, hasParts: false }).length > 0 || mentions.length > 1;
  const isName = mentions.some(
    ({ before }) => /(?:^| )\p{Lu}\S*$/u.test(before) && !/^(?:About|Approximately|Exactly)$/.test(before),
  );
  const hasMaths = tokens.some(
    ({ kind, text: sign }) => kind === 'number' || kind === 'function' || /^[-+*/^=<>≤≥π∞]$/.test(sign),
  );
  const claims = hasMaths && isPlain && !isName ? claimsOf(mentions) : [];
  const variables = new Set(variablesIn(mentions.flatMap((mention) => mention.tokens)));
  const isReadable = claims.length > 0 && sameClaims(claims, claims);
  // "Room 12" and "12 Monkeys" are names, which a number alone does not answer.
  const isBare = isCalculation || (!isWorked && mentions.every(({ before, after }) => !before && COUNTED.test(after)));
  return {
    text,
    claims: isReadable ? claims : [],
    variables,
    isBare: isBare && !/ \p{Lu}\p{Ll}+$|^[\p{L}\s.-]*$/u.test(text),
  };
});

/**
 * Whether the answer that a reference stands for is surely maths, and so is best compared by its value.
 * A list of numbers is not, unless its problem asks for solutions, since its order may be the answer.
 */
export function isMathsAnswer(reference: string, problem = ''): boolean {
  const { claims, isBare } = readKey(reference);
  const isList = claims.length > 1 && claims.every(({ name, value }) => !name && Array.isArray(value));
  return claims.length > 0 && isBare && (!isList || ASKS_FOR_ALL.test(problem));
}

const readProblem = memoised((problem: string) => {
  const tokens = tokensOf(problem.slice(-8 * MAX_LENGTH));
  return {
    spelling: ` ${spellingOf(tokens)} `,
    givens: new Set(tokens.filter(isNumber).map((token) => spellingOf([token]))),
  };
});

const MARKS = new RegExp(`[${TEXT_START}${TEXT_END}]`, 'g');
/** Spaces count only between digits. */
const written = (text: string): string =>
  normalised(text)
    .replace(MARKS, '')
    .replace(/(?<!\d) | (?!\d)|[.。]$/g, '')
    .replace(/^\((\p{L})\)$/u, '$1');

const SCALE_WORDS = SCALES.map(([pattern]) => matcher(pattern, 'g'));

/** A problem that asks "how many dozens" makes that word a unit. */
const withoutAskedScales = (text: string, problem: string): string =>
  SCALE_WORDS.reduce((some, word) => (problem.search(word) >= 0 ? some.replace(word, '') : some), text);

/**
 * `reply` may reason at length, and so may `reference`. With `problem`, numbers that only repeat it are told from the
 * answer, and a copy of its own expression earns nothing.
 */
export function sameValue(reply: string, reference: string, problem = ''): boolean {
  if (reply.trim() === reference.trim()) return true;
  const key = readKey(reference);
  const answer = finalAnswer(reply, /\d/.test(key.text) ? /\p{Nd}/u : undefined);
  if (!answer?.text) return false;
  if (written(answer.text) === written(key.text)) return true;
  if (key.claims.length === 0) {
    // A comparison of words would drop the brackets of LaTeX that could not be read.
    const words = withoutTextCommands(key.text);
    return !words.includes('\\') && sameText(reply, words);
  }
  if (answer.text.length > MAX_LENGTH) return false;

  const { spelling, givens } = readProblem(problem);
  const hasParts = key.claims.length > 1 || isTuple(key.claims[0].value);
  const isBoxed = answer.marker === 'box';
  const commas: Reading['comma'][] = hasParts ? [undefined, 'list'] : ['decimal'];
  const joinedUnits = key.claims.some(hasUnit) || /\p{L}{3} \p{L}{2}/u.test(answer.text);
  return [...new Set([answer.text, withoutAskedScales(answer.text, problem)])].some((text) =>
    commas.some((comma) => {
      const tokens = tokensOf(text, { variables: key.variables, comma, isBoxed, joinedUnits });
      const mentions = claimsIn(tokens, { isMarked: answer.marker !== undefined, givens, hasParts });
      const claims = claimsOf(mentions);
      const said = mathsIn(claims);
      const isCopied = said !== mathsIn(key.claims) && spelling.includes(` ${said} `);
      return (
        claims.length > 0 &&
        !isCopied &&
        sameClaims(claims, key.claims, ASKS_FOR_ORDER.test(problem) ? inOrder : inAnyOrder)
      );
    }),
  );
}
