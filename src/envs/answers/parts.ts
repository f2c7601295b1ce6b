/** The structure of a stretch of maths: its parts, their names, and the tuples, intervals and relations in them. */
import { spellingOf, type Token } from './tokens.ts';

/** An expression, or values in order. A group's form is its brackets, or ":" for a ratio. */
export type Value = Token[] | { form: string; items: Value[] };

export interface Part {
  /** The unknown that it gives, as in "x = 5" and "x > 5". */
  name?: string;
  /** Absent for a relation that is not solved for one unknown. */
  value?: Value;
  /** The exact value in "√2 ≈ 1.41". */
  unrounded?: Value;
  /** With two sides, turned so that its sign is =, ≠, < or ≤. */
  relation?: { sign: string; left: Token[]; right: Token[] };
  /** Whether it ends a calculation. */
  isResult?: boolean;
}

const OPENS = /^(?:[([{]|\\\{)$/;
const CLOSES = /^(?:[)\]}]|\\\})$/;
const RELATION = /^[=≈<>≤≥≠∈]$/;
const TURNED: Record<string, string> = { '<': '>', '≤': '≥', '>': '<', '≥': '≤', '=': '=', '≠': '≠' };
/** A variable, a segment such as AB, a function's value, or a tuple of variables. */
const NAME = /^(?:v(?: v){0,2}|v \( [vn](?: , [vn])* \)|\( v(?: , v)+ \))$/;

const sign = (text: string): Token => ({ kind: 'sign', text });
const hasVariables = (tokens: readonly Token[]): boolean => tokens.some(({ kind }) => kind === 'variable');
const shapeOf = (tokens: readonly Token[]): string =>
  tokens.map(({ kind, text }) => (kind === 'variable' || kind === 'number' ? kind[0] : text)).join(' ');
const isName = (tokens: readonly Token[]): boolean => NAME.test(shapeOf(tokens));

/** Cuts at the separators that no bracket encloses. */
function split(tokens: readonly Token[], separator: RegExp): { pieces: Token[][]; separators: string[] } {
  const pieces = [[]] as Token[][];
  const separators = [] as string[];
  let depth = 0;
  for (const token of tokens) {
    depth += Number(OPENS.test(token.text)) - Number(CLOSES.test(token.text));
    if (depth <= 0 && token.kind === 'sign' && separator.test(token.text)) {
      pieces.push([]);
      separators.push(token.text);
    } else pieces.at(-1)!.push(token);
  }
  return { pieces, separators };
}

/** What one pair of brackets around all the tokens encloses. */
function inside(tokens: readonly Token[]): Token[] | undefined {
  let depth = 0;
  const end = tokens.findIndex(({ text }) => (depth += Number(OPENS.test(text)) - Number(CLOSES.test(text))) === 0);
  return end > 0 && end === tokens.length - 1 ? tokens.slice(1, -1) : undefined;
}

function valueOf(tokens: Token[]): Value {
  const terms = split(tokens, /^:$/).pieces;
  if (terms.length > 1) return { form: ':', items: terms.map(valueOf) };
  const inner = inside(tokens);
  if (!inner) return tokens;
  const items = split(inner, /^[,;]$/).pieces;
  if (items.length > 1) return { form: tokens[0].text + tokens.at(-1)!.text, items: items.map(valueOf) };
  return valueOf(inner);
}

function interval(low?: [Token[], string], high?: [Token[], string]): Value {
  return {
    form: (low?.[1] === '≤' ? '[' : '(') + (high?.[1] === '≤' ? ']' : ')'),
    items: [low?.[0] ?? [sign('-'), sign('∞')], high?.[0] ?? [sign('∞')]],
  };
}

/** Solved for one unknown, it is the interval that it allows. */
function inequality(given: Token[][], givenSigns: string[]): Part {
  const falls = /[>≥]/.test(givenSigns[0]);
  const sides = falls ? given.toReversed() : given;
  const signs = falls ? givenSigns.map((some) => TURNED[some]).reverse() : givenSigns;
  const relation = sides.length === 2 ? { sign: signs[0], left: sides[0], right: sides[1] } : undefined;
  const at = sides.findIndex(hasVariables);
  const isSolved = at >= 0 && isName(sides[at]) && sides.filter(hasVariables).length === 1;
  if (!isSolved || sides.length > 3 || (sides.length === 3 && at !== 1)) return { relation };
  const name = spellingOf(sides[at]);
  if (signs.join() === '≠') return { name, relation, value: { form: '≠', items: [sides[1 - at]] } };
  if (!signs.every((some) => /[<≤]/.test(some))) return {};
  const value = interval(sides[at - 1] && [sides[at - 1], signs[at - 1]], sides[at + 1] && [sides[at + 1], signs[at]]);
  return { name, relation, value };
}

function partOf(tokens: Token[]): Part {
  const { pieces: sides, separators: signs } = split(tokens, RELATION);
  if (signs.length === 0) return { value: valueOf(tokens) };
  if (signs.some((some) => !/[=≈∈]/.test(some))) return inequality(sides, signs);
  const relation = signs.join() === '=' ? { sign: '=', left: sides[0], right: sides[1] } : undefined;
  if (relation && isName(sides[1]) && !hasVariables(sides[0])) sides.reverse();
  const first = sides[0];
  const last = sides.at(-1)!;
  const unrounded = signs.at(-1) === '≈' ? valueOf(sides.at(-2)!) : undefined;
  if (isName(first)) return { name: spellingOf(first), value: valueOf(last), unrounded, relation, isResult: true };
  // "3x = 54" does not say that the answer is 54.
  return hasVariables(first) ? { relation } : { value: valueOf(last), unrounded, relation, isResult: true };
}

/** "x > 1 and x < 2" is one interval. */
function intersection([a, b]: Part[]): Part | undefined {
  const [below, above] = [a, b]
    .sort((one) => (one.relation && hasVariables(one.relation.right) ? -1 : 1))
    .map(({ relation }) => relation);
  const areBounds = [a, b].every(({ name, relation }) => name && name === a.name && /[<≤]/.test(relation?.sign ?? ''));
  if (!areBounds || !hasVariables(below!.right) || !hasVariables(above!.left)) return;
  return { name: a.name, value: interval([below!.left, below!.sign], [above!.right, above!.sign]) };
}

/** A list, a set and a union all have parts in no order. "±" makes two. */
export function partsOf(tokens: readonly Token[]): Part[] {
  const { pieces, separators } = split(tokens, /^(?:[,;∪]|and|or)$/);
  const parts = pieces
    .filter(({ length }) => length > 0)
    .flatMap((piece) => {
      const set = piece.findIndex(({ text }) => text === '\\{' || text === '{');
      const members = set === 0 || /^[∈=]$/.test(piece[set - 1]?.text) ? inside(piece.slice(set)) : undefined;
      if (members) return partsOf(members);
      const choices = piece.some(({ text }) => text === '±') ? ['+', '-'] : [''];
      return choices.map((choice) => partOf(piece.map((token) => (token.text === '±' ? sign(choice) : token))));
    });
  const joined = parts.length === 2 && separators.includes('and') && intersection(parts);
  return joined ? [joined] : parts;
}
