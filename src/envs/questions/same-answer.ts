/** Whether two answers to a maths problem mean the same. */
import { evaluate } from '../expression.ts';
import { finalAnswer } from './final-answer.ts';
import { arithmeticOf, undressed } from './latex.ts';

const MAX_LENGTH = 400;
const TOLERANCE = 1e-9;

/** Each with its size, among those that it can be converted to. */
const UNITS: [RegExp, number][][] = [
  [
    [/^(mm|millimet(er|re)s?)$/, 1e-3],
    [/^(cm|centimet(er|re)s?)$/, 0.01],
    [/^(m|met(er|re)s?)$/, 1],
    [/^(km|kilomet(er|re)s?)$/, 1e3],
    [/^inch(es)?$/, 0.0254],
    [/^(ft|foot|feet)$/, 0.3048],
    [/^miles?$/, 1609.344],
  ],
  [
    [/^(g|grams?)$/, 1],
    [/^(kg|kilograms?)$/, 1e3],
  ],
  [
    [/^(s|sec(ond)?s?)$/, 1],
    [/^min(ute)?s?$/, 60],
    [/^(h|hours?)$/, 3600],
    [/^days?$/, 86_400],
  ],
  [
    [/^(ml|millilit(er|re)s?)$/, 1],
    [/^(l|lit(er|re)s?)$/, 1e3],
  ],
];
const SCALES: Record<string, number> = { thousand: 1e3, million: 1e6, billion: 1e9 };

/** Two letters or more, or a lone one that is a unit after a number. The last keeps the power of cm^2. */
const WORDS =
  /(?<![\\a-z])(?:[a-z]{3,}|(?<![^ ])(?:[a-z]{2}|(?<=\d )[mgshl]$)|(?<=\d)[kcm][mgl])(?![a-z])(?: ?\^\d)?(?:\/[a-z]+)?/g;
const PLAIN_NUMBER =
  /^[-+]?(\d+ )?[\d.]+(\/[\d.]+|e[-+]?\d+| ?\* ?10\^\{?-?\d+\}?)?$|^-?\d* ?\\frac ?\{?-?[\d.]+\}? ?\{?[\d.]+\}?$/;
const GROUPED = /^-?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/;

interface Quantity {
  maths: string;
  unit: string;
}

/** The last or first stretch of maths among words, without a name such as "x =" before it. */
function quantityIn(text: string, takesFirst = false): Quantity {
  const listed = text.replace(/(?<=[\d})]),? (?:and|or) (?=[-\d\\(]|[a-z] ?=)/g, ',');
  const [stretches, words] = [listed.split(WORDS), listed.match(WORDS) ?? []];
  const at = stretches[takesFirst ? 'findIndex' : 'findLastIndex']((stretch) => /\d|\\pi/.test(stretch));
  const maths = (at < 0 ? listed : stretches[at])
    .replace(/^[\s,:;]+|^\. |[\s,.:;(]+$/g, '')
    .replace(/(^|,) ?[a-z] ?(?:=|\\in(?!f)) ?/g, '$1')
    .replace(/(?<=\d) a$/, '')
    .replace(/(?<=\d)_\{?\d+\}?$/, '');
  const unit = maths.endsWith('%') ? '%' : (words[at] ?? '');
  const bare = maths.replace(/ ?%$/, '');
  return { maths: GROUPED.test(bare) ? bare.replace(/[, ]/g, '') : bare, unit };
}

/** In a sentence with a calculation, it is the result, whatever numbers follow. */
function numberIn(text: string): Quantity {
  const at = /\d[a-z] ?[-+]/.test(text) ? -1 : text.lastIndexOf('=');
  const { maths, unit } = quantityIn(text.slice(at + 1), at >= 0);
  return { maths: maths.replace(/^(-?\d+),(\d\d?)$/, '$1.$2'), unit };
}

/** By which the given value may be multiplied. A unit counts only where both name one. */
function factorsBetween(given: string, wanted: string): number[] {
  if (given === wanted) return [1];
  if (given === '%' || wanted === '%') return [1, given === '%' ? 0.01 : 100];
  const [from, to] = [given, wanted].map(
    (unit) => UNITS.flatMap((family) => family.flatMap(([name, size]) => (name.test(unit) ? { family, size } : [])))[0],
  );
  if (from && to) return from.family === to.family ? [from.size / to.size] : [];
  const scale = (unit: string): number => (Object.hasOwn(SCALES, unit) ? SCALES[unit] : 1);
  return [scale(given) / scale(wanted)];
}

function splitOutside(text: string, separator: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const piece of text.split(separator)) {
    parts[parts.length - 1] += piece;
    depth += piece.replace(/[^([{]/g, '').length - piece.replace(/[^)\]}]/g, '').length;
    if (depth > 0) parts[parts.length - 1] += separator;
    else parts.push('');
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** Expressions are equal if they agree at a few unremarkable values of their letters. */
function sameValue(given: string, wanted: string, factor: number): boolean {
  // Or else repeating the problem's sum would answer it.
  if (PLAIN_NUMBER.test(wanted) && !PLAIN_NUMBER.test(given)) return false;
  return [0.37, 1.13].every((base) => {
    const [a, b] = [given, wanted].map((text) =>
      evaluate(arithmeticOf(text), (letter) => base + Math.log(letter.charCodeAt(0) - 95)),
    );
    return (
      Number.isFinite(b) &&
      Math.abs(a * factor - b) <= TOLERANCE * Math.abs(b) &&
      (Number.isInteger(b) ? Math.round(a * factor) === b : true)
    );
  });
}

const members = (text: string): string[] =>
  splitOutside(text.replace(/^\\\{(.*)\\\}$/, '$1'), ',').flatMap((part) =>
    part.includes('\\pm') ? ['+', '-'].map((sign) => part.replace('\\pm', sign)) : part,
  );

function same(given: string, wanted: string, factor = 1): boolean {
  if (factor === 1 && given.replaceAll(' ', '') === wanted.replaceAll(' ', '')) return true;
  const inOrder = (a: string[], b: string[]): boolean =>
    a.length === b.length && a.every((part, i) => same(part, b[i]));

  const [mine, theirs] = [members(given), members(wanted)];
  if (mine.length > 1 || theirs.length > 1) {
    const covers = (a: string[], b: string[]): boolean => a.every((one) => b.some((other) => same(one, other)));
    return (
      mine.length === theirs.length &&
      covers(mine, theirs) &&
      theirs.every((one) => mine.some((other) => same(other, one)))
    );
  }
  for (const separator of ['=', '\\cup', ':']) {
    const sides = splitOutside(wanted, separator);
    if (sides.length > 1) return inOrder(splitOutside(given, separator), sides);
  }
  const [a, b] = [given, wanted].map((text) => /^([([])(.*[,;].*)([)\]])$/.exec(text));
  if (a && b) {
    return (
      a[1] === b[1] &&
      a[3] === b[3] &&
      inOrder(...([a, b].map((some) => splitOutside(some[2].replaceAll(';', ','), ',')) as [string[], string[]]))
    );
  }
  // Words are not products of letters.
  return /[\d+\-/^\\]/.test(wanted) && sameValue(given, wanted, factor);
}

/** `reply` may reason at length. `expected` is an answer alone. */
export function sameAnswer(reply: string, expected: string): boolean {
  const [said, key] = [finalAnswer(reply).slice(-MAX_LENGTH), expected].map(undressed);
  if (!said) return false;
  const name = (text: string): string => text.replace(/^\(([a-z])\)$/, '$1').replaceAll(' ', '');
  if (name(said) === name(key)) return true;
  if (key.length > MAX_LENGTH) return false;

  const wanted = quantityIn(key);
  const given = PLAIN_NUMBER.test(wanted.maths) ? numberIn(said) : quantityIn(said);
  return factorsBetween(given.unit, wanted.unit).some((factor) => same(given.maths, wanted.maths, factor));
}
