/** Values as Python writes them: τ-bench's tool results, its task files, and calls such as `f(a="b")`. */
import { isRecord } from '../../core/parse.ts';

const MAX_DEPTH = 32;
const TOKEN = /\s+|#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|-?\d+\.?\d*(?:e[-+]?\d+)?|\w+|[^]/iy;
const CONSTANTS = new Map<string, unknown>(Object.entries({ true: true, false: false, none: null, null: null }));
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', b: '\b', f: '\f' };
const CLOSERS: Record<string, string> = { '[': ']', '{': '}', '(': ')' };

export class LiteralFault extends Error {
  constructor(
    expected: string,
    readonly at: number,
  ) {
    super(`expected ${expected}`);
  }
}

function unquoted(token: string): string {
  return token
    .slice(1, -1)
    .replace(/\\(u[\da-f]{4}|.)/gi, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
    );
}

/** Reads the literal at `from`, which may be JSON too. A call with keywords is read as a dictionary. Nothing is run. */
export function readLiteral(text: string, from = 0): { value: unknown; end: number } {
  let token = '';
  let start = from;
  let next = from;
  let end = from;
  function advance(): string {
    const taken = token;
    end = next;
    do {
      TOKEN.lastIndex = start = next;
      token = TOKEN.exec(text)?.[0] ?? '';
      next += token.length;
    } while (/^[\s#]/.test(token));
    return taken;
  }
  const take = (wanted: string): boolean => token === wanted && Boolean(advance());
  const isString = (): boolean => /^["']./.test(token);
  function fail(expected: string): never {
    throw new LiteralFault(expected, start);
  }
  function listed<T>(item: () => T): T[] {
    const closer = CLOSERS[advance()];
    const items = [] as T[];
    while (!take(closer)) {
      items.push(item());
      if (!take(',') && token !== closer) fail(`"," or "${closer}"`);
    }
    return items;
  }
  function value(depth: number): unknown {
    if (depth > MAX_DEPTH) fail(`at most ${MAX_DEPTH} levels of brackets`);
    const inner = (): unknown => value(depth + 1);
    if (isString()) {
      let whole = '';
      while (isString()) whole += unquoted(advance());
      return whole;
    }
    if (/^-?\d/.test(token)) return Number(advance());
    if (CONSTANTS.has(token.toLowerCase())) return CONSTANTS.get(advance().toLowerCase());
    if (token === '[') return listed(inner);
    if (token === '{') return Object.fromEntries(listed(() => [String(inner()), take(':') ? inner() : fail('":"')]));
    if (!/^\w/.test(advance()) || token !== '(') fail('a value');
    const entries = listed(() =>
      token === '{' ? Object.entries(inner() as object) : [[advance(), take('=') ? inner() : fail('"="')]],
    );
    return Object.fromEntries(entries.flat());
  }
  advance();
  return { value: value(0), end };
}

/** `json.dumps`, but for a float that is whole, which loses its ".0". */
export function dumps(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(dumps).join(', ')}]`;
  if (!isRecord(value)) {
    return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  }
  return `{${Object.entries(value)
    .map(([key, entry]) => `${dumps(key)}: ${dumps(entry)}`)
    .join(', ')}}`;
}

/** `round(x, 2)`. Only an odd number of eighths lies exactly between two cents, and goes to the even one. */
export function roundCents(amount: number): number {
  return Math.abs((amount * 8) % 2) === 1 ? (2 * Math.round(amount * 50)) / 100 : Number(amount.toFixed(2));
}
