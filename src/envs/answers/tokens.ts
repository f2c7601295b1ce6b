/** Cuts a statement into numbers, variables, signs, units and words. */
import { UNSPACED } from '../../core/words.ts';
import { AND, FUNCTION_WORD, matcher, OR } from './lexicon.ts';
import { normalised, TEXT_END, TEXT_START } from './notation.ts';
import { SCALES, unitAt, type Unit } from './units.ts';

export interface Token {
  kind: 'number' | 'variable' | 'function' | 'sign' | 'unit' | 'scale' | 'word';
  /** A number is in plain digits, and a scale is its size. */
  text: string;
  unit?: Unit;
}

/** How to settle what the text alone leaves open. */
export interface Reading {
  /** The variables of the key. Absent when the key itself is read. */
  variables?: ReadonlySet<string>;
  /** What the comma in "3,5" is. The one in "1,000" marks thousands unless it is a `list`. */
  comma?: 'decimal' | 'list';
  /** Whether "5m" is five metres, and not five times m. */
  joinedUnits?: boolean;
  /** Inside a box, two letters that are not marked as text are a product. */
  isBoxed?: boolean;
}

export const FUNCTIONS = 'sqrt sin cos tan cot sec csc arcsin arccos arctan ln log exp abs frac binom'.split(' ');
const GREEK = /^\\(?:alpha|beta|gamma|delta|theta|lambda|mu|phi|varphi|omega|sigma|tau|rho)$/;

const EXPONENT = String.raw`(?:[eE][-+]?\d{1,3}(?!\d))?`;
const PLAIN = new RegExp(String.raw`\d*\.\d*⟨\d+⟩|(?:\d+(?:\.\d+)?|(?<![\p{L}.])\.\d+)${EXPONENT}`, 'uy');
const SPACED = /[1-9]\d{0,2}(?:[ '’]\d{3})+(?:\.\d+)?(?![\d/])/y;
const THOUSANDS = /[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d+)?(?!,?\d)/y;
const DOTTED = /[1-9]\d{0,2}(?:\.\d{3}){2,}(?![.,]?\d)/y;
const DECIMAL_COMMA = /(?:[1-9]\d{0,2}(?:[. ]\d{3})+|\d+),\d+(?![.,]?\d)/y;
const LETTERS = new RegExp(
  String.raw`${AND}|${OR}|(?:(?!${AND}|${OR})[${UNSPACED}]\p{M}*)+|\\?(?:(?![${UNSPACED}]|(?<!\p{sc=Greek})π(?!\p{sc=Greek}))[\p{L}\p{M}])+(?:['’&-](?=\p{L}{2}|(?<=['’])\p{L})\p{L}+)*`,
  'uy',
);
const SUBSCRIPT = /_ ?(?:\{ ?(\w+) ?\}|(\d+|\w))/y;
const SCALE_PATTERNS = SCALES.map(([pattern, size]) => [matcher(` ?${pattern}`, 'y'), size] as const);
const ORDINAL = /^(?:st|nd|rd|th)$/;

class Lexer {
  readonly tokens: Token[] = [];
  #at = 0;
  #depth = 0;
  #isText = false;

  constructor(
    private readonly text: string,
    private readonly reading: Reading,
  ) {
    while (this.#at < text.length) {
      const next = text[this.#at];
      if (next === TEXT_START || next === TEXT_END) this.#isText = next === TEXT_START;
      if (next === TEXT_START || next === TEXT_END || next === ' ') this.#at++;
      else if (!this.#number() && !this.#measure() && !this.#letters()) this.#sign();
    }
  }

  #take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.text);
    if (found) this.#at += found[0].length;
    return found ?? undefined;
  }

  #push(kind: Token['kind'], text: string, unit?: Unit): true {
    this.tokens.push({ kind, text, unit });
    return true;
  }

  #number(): boolean {
    // Between brackets a comma parts two numbers.
    const { comma } = this.#depth > 0 ? { comma: 'list' } : this.reading;
    // Without braces, LaTeX takes one digit for each argument, as in \frac12.
    const before = this.tokens.at(-2);
    const last = this.tokens.at(-1);
    const isArgument = last?.text === 'frac' || (before?.text === 'frac' && last?.kind === 'number');
    const digits =
      (isArgument && this.#take(/\d/y)?.[0]) ||
      ((comma !== 'list' && this.#take(THOUSANDS)) || this.#take(DOTTED))?.[0].replace(
        /,|\.(?=\d{3}\.)|(?<=\.\d{3})\./g,
        '',
      ) ||
      (comma === 'decimal' && this.#take(DECIMAL_COMMA)?.[0].replace(/[. ]/g, '').replace(',', '.')) ||
      (this.#take(SPACED) ?? this.#take(PLAIN))?.[0].replace(/[ '’]/g, '');
    if (!digits) return false;
    this.#push('number', digits.toLowerCase());
    const base = this.#take(SUBSCRIPT);
    if (base) this.#push('unit', base[0], { ...unitAt('rad', 0)!.unit, dimension: `base ${base[1] ?? base[2]}` });
    // The hyphen of "a 3-day trip" is no minus.
    this.#take(/-(?=\p{L}{3})/uy);
    return true;
  }

  /** A scale or a unit follows a value. A currency may also come before one. */
  #measure(): boolean {
    const last = this.tokens.at(-1);
    const followsValue = last && (last.kind === 'number' || last.kind === 'scale' || /^[)}π]$/.test(last.text));
    if (followsValue) {
      const size = SCALE_PATTERNS.find(([pattern]) => this.#take(pattern))?.[1];
      if (size) return this.#push('scale', String(size));
    } else if (!/\p{Sc}/u.test(this.text[this.#at])) return false;
    const found = unitAt(this.text.replaceAll(TEXT_END, ' ').replaceAll(TEXT_START, ' ').trimEnd(), this.#at);
    if (!found) return false;
    const written = this.text.slice(this.#at, found.end);
    if (!this.#isText && this.#isProduct(written, found.end)) return false;
    this.#at = found.end;
    return this.#push('unit', written, found.unit);
  }

  /** Whether letters that spell a unit are variables here, as in "2m + 1". */
  #isProduct(written: string, end: number): boolean {
    const letters = /^[a-z]+/i.exec(written)?.[0];
    if (!letters) return false;
    if (this.#areKeyVariables(letters)) return true;
    if (letters.length > 1 || written.includes('/')) return false;
    const isJoined = this.text[this.#at - 1] !== ' ';
    return !this.reading.joinedUnits && (isJoined || /^ ?[-+*/=]/.test(this.text.slice(end)));
  }

  #areKeyVariables(letters: string): boolean {
    const { variables } = this.reading;
    return variables !== undefined && [...letters].every((letter) => variables.has(letter));
  }

  #letters(): boolean {
    const start = this.#at;
    const run = this.#take(LETTERS)?.[0];
    if (!run) return false;
    const name = run.replace('\\', '');
    if (FUNCTIONS.includes(name) && (run !== name || /^ ?[\d(π_^{]|^ [a-z]\b/.test(this.text.slice(this.#at)))) {
      return this.#push('function', name);
    }
    if (run !== name && !GREEK.test(run)) return this.#push('sign', run);
    if (run === name && !this.#areVariables(run, this.text.slice(0, start), this.text.slice(this.#at))) {
      return this.#push('word', run);
    }
    for (const letter of run === name ? run : [name]) this.#push('variable', letter);
    const index = this.#take(SUBSCRIPT);
    if (index) this.tokens.at(-1)!.text += `_${index[1] ?? index[2]}`;
    return true;
  }

  #areVariables(run: string, before: string, after: string): boolean {
    if (/^\p{sc=Greek}$/u.test(run)) return true;
    if (this.#isText || !/^[a-z]{1,4}$/i.test(run)) return false;
    if (run.length === 1) {
      // Many languages have words of one letter, as in "I checked" and "il y a 17".
      const isInProse =
        /(?:^|\p{L} )$/u.test(before) && /^ [\p{L}\d]/u.test(after) && this.reading.variables?.size === 0;
      return !isInProse && !(/^[aAI]$/.test(run) && /^ \p{L}{2}/u.test(after));
    }
    if (FUNCTION_WORD.test(run) || ORDINAL.test(run)) return false;
    if (this.#areKeyVariables(run) || (/\d$/.test(before) && run.length < 4)) return true;
    const isAmongSigns = /(?:[-+=] ?|[{^])$/.test(before) || /^(?: ?[-+=]|[}^])/.test(after);
    return this.reading.variables ? Boolean(this.reading.isBoxed) && run.length === 2 : isAmongSigns && run.length < 4;
  }

  #sign(): void {
    // "240 apples/month" is no division.
    if (
      this.tokens.at(-1)?.kind === 'word'
        ? this.#take(/\/(?=\p{L})/uy)
        : !this.reading.variables?.size && this.#take(/\/(?=\p{L}{3})/uy)
    ) {
      this.#push('word', 'per');
      return;
    }
    const [sign] = this.#take(/\\[{}]|[^]/uy)!;
    if (/^(?:[([]|\\\{)$/.test(sign)) this.#depth++;
    if (/^(?:[)\]]|\\\})$/.test(sign)) this.#depth--;
    this.#push('sign', sign);
  }
}

export const tokensOf = (text: string, reading: Reading = {}): Token[] => new Lexer(normalised(text), reading).tokens;

/** Equal for maths that differs only in spacing, braces, units and trailing zeros. */
export const spellingOf = (tokens: readonly Token[]): string =>
  tokens
    .filter(({ kind, text }) => kind !== 'unit' && !/^[{}]$/.test(text))
    .map(({ kind, text }) =>
      kind === 'number'
        ? text
            .replace(/^\./, '0.')
            .replace(/(\.\d*?)0+$/, '$1')
            .replace(/\.$/, '')
        : text,
    )
    .join(' ');
