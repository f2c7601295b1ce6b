/** Evaluates the tokens of an expression: exactly while the result is rational, and else in floating point. */
import Fraction from 'fraction.js';
import type { Token } from './tokens.ts';

export type Real = Fraction | number;

/** Past this, a power or a factorial is not worth its time. */
const MAX_BITS = 8192;
const MAX_FACTORIAL = 500;
const TOLERANCE = 1e-11;
/** Above this, that tolerance would hide a difference of 1. */
const MAX_FLOAT = 1 / TOLERANCE;

const FUNCTIONS: Record<string, (x: number) => number> = {
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  cot: (x) => 1 / Math.tan(x),
  sec: (x) => 1 / Math.cos(x),
  csc: (x) => 1 / Math.sin(x),
  arcsin: Math.asin,
  arccos: Math.acos,
  arctan: Math.atan,
  ln: Math.log,
  log: Math.log10,
  exp: Math.exp,
};
const CONSTANTS: Record<string, number> = { π: Math.PI, '∞': Infinity, e: Math.E };
const CLOSING: Record<string, string> = { '(': ')', '{': '}', '[': ']' };

const isExact = (value: Real): value is Fraction => typeof value !== 'number';
const bitsOf = ({ n, d }: Fraction): number => Math.max(n.toString(2).length, d.toString(2).length);

export const add = (a: Real, b: Real): Real => (isExact(a) && isExact(b) ? a.add(b) : +a + +b);
export const multiply = (a: Real, b: Real): Real =>
  isExact(a) && isExact(b) && bitsOf(a) + bitsOf(b) < 2 * MAX_BITS ? a.mul(b) : +a * +b;
export const negate = (a: Real): Real => (isExact(a) ? a.neg() : -a);

export function divide(a: Real, b: Real): Real {
  if (isExact(b)) return b.n === 0n ? NaN : multiply(a, b.inverse());
  return b === 0 ? NaN : +a / b;
}

function power(base: Real, exponent: Real): Real {
  if (isExact(base) && isExact(exponent) && exponent.d === 1n && base.n !== 0n) {
    return bitsOf(base) * Number(exponent.n) > MAX_BITS ? NaN : base.pow(exponent);
  }
  // An odd root of a negative number is real.
  if (+base < 0 && isExact(exponent) && exponent.d % 2n === 1n) {
    return (exponent.n % 2n ? -1 : 1) * (-base) ** +exponent;
  }
  const value = (+base) ** +exponent;
  // NaN ** 0 is 1, and an overflow is not infinity.
  return Number.isNaN(+base) || !Number.isFinite(value) ? NaN : value;
}

function factorial(value: Real): Real {
  if (!isExact(value) || value.d !== 1n || value.s < 0n || value.n > MAX_FACTORIAL) return NaN;
  let result = 1n;
  for (let i = 2n; i <= value.n; i++) result *= i;
  return new Fraction(result);
}

function numberOf(digits: string): Real {
  const [decimal, exponent = '0'] = digits.split('e');
  const value = new Fraction(`0${decimal}`.replace('⟨', '(').replace('⟩', ')'));
  return value.mul(new Fraction(10).pow(Number(exponent)));
}

export function sameReal(a: Real, b: Real): boolean {
  if (isExact(a) && isExact(b)) return a.equals(b);
  if (!Number.isFinite(+a) || !Number.isFinite(+b)) return a === b;
  return Math.abs(+b) < MAX_FLOAT && Math.abs(+a - +b) <= TOLERANCE * Math.abs(+b);
}

/** NaN for what is no expression. What stands side by side is multiplied. */
export function evaluate(tokens: readonly Token[], valueOf: (variable: string) => Real): Real {
  let at = 0;
  let isInBars = false;
  const take = (...signs: string[]): string | undefined =>
    signs.includes(tokens[at]?.text) ? tokens[at++].text : undefined;
  const isWhole = (i: number): boolean => /^\d+$/.test(tokens[i]?.text ?? '');

  function enclosed(closing: string): Real {
    const inner = sum();
    return take(closing) ? inner : NaN;
  }
  function applied(name: string): Real {
    if (name === 'frac') return divide(atom(), atom());
    if (name === 'abs') return absolute(atom());
    if (name === 'binom') {
      const n = atom();
      const k = atom();
      return divide(factorial(n), multiply(factorial(k), factorial(add(n, negate(k)))));
    }
    if (name === 'sqrt') {
      const degree = take('[') ? enclosed(']') : new Fraction(2);
      return power(atom(), divide(new Fraction(1), degree));
    }
    const base = take('_') && atom();
    const exponent = take('^') ? atom() : 1;
    const argument = +(tokens[at]?.text in CLOSING ? atom() : sideBySide(raised(), false));
    return power(base ? Math.log(argument) / Math.log(+base) : FUNCTIONS[name](argument), exponent);
  }
  function absolute(value: Real): Real {
    return isExact(value) ? value.abs() : Math.abs(value);
  }
  /** A whole number before a fraction of whole numbers makes a mixed number. */
  function mixed(whole: Real): Real {
    const next = tokens.slice(at, at + 7).map(({ text }) => text);
    if (isWhole(at) && next[1] === '/' && isWhole(at + 2)) {
      at += 3;
      return add(whole, divide(numberOf(next[0]), numberOf(next[2])));
    }
    return /^frac (\d+|\{ \d+ \}) (\d+|\{ \d+ \})/.test(next.join(' ')) ? add(whole, atom()) : whole;
  }
  function atom(): Real {
    const token = tokens[at++];
    if (!token) return NaN;
    const { kind, text } = token;
    if (kind === 'number') {
      const isArgument =
        [tokens[at - 2], tokens[at - 3]].some((before) => before?.text === 'frac') || tokens[at - 2]?.text === '^';
      return isWhole(at - 1) && !isArgument ? mixed(numberOf(text)) : numberOf(text);
    }
    if (kind === 'function') return applied(text);
    if (Object.hasOwn(CONSTANTS, text)) return CONSTANTS[text];
    if (kind === 'variable') return valueOf(text);
    if (Object.hasOwn(CLOSING, text)) return enclosed(CLOSING[text]);
    if (text !== '|') return NaN;
    isInBars = true;
    const inner = enclosed('|');
    isInBars = false;
    return absolute(inner);
  }
  function raised(): Real {
    let value = atom();
    if (take('!')) value = factorial(value);
    if (take('^')) value = power(value, signed(raised));
    while (tokens[at]?.kind === 'scale') value = multiply(value, numberOf(tokens[at++].text));
    return value;
  }
  function signed(operand: () => Real): Real {
    return take('+', '-') === '-' ? negate(operand()) : operand();
  }
  function sideBySide(first: Real, takesFunctions = true): Real {
    let value = first;
    for (let next; (next = tokens[at]);) {
      const starts =
        next.kind === 'variable' || (next.kind === 'function' && takesFunctions) || /^[(π[]$/.test(next.text);
      if (!starts && (next.text !== '|' || isInBars)) break;
      value = multiply(value, raised());
    }
    return value;
  }
  function product(): Real {
    let value = sideBySide(signed(raised));
    for (let sign; (sign = take('*', '/'));) {
      value = sideBySide((sign === '*' ? multiply : divide)(value, signed(raised)));
    }
    return value;
  }
  function sum(): Real {
    let value = product();
    for (let sign; (sign = take('+', '-'));) value = add(value, sign === '-' ? negate(product()) : product());
    return value;
  }
  const value = sum();
  return at === tokens.length ? value : NaN;
}
