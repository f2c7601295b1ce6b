/** JSON and JSON Lines, measured before they are parsed, and with their numbers as they were written. */
import { InputError } from '../../core/errors.ts';
import { isRecord, parseJson } from '../../core/parse.ts';
import { checkCount } from './limits.ts';

export interface JsonRecord {
  /** From 1: the line, or in a list the entry. */
  row: number;
  value: unknown;
}

const MAX_DEPTH = 32;

/**
 * A number that a double would change, such as 7.0 or 2⁶⁴ + 1, is held as its text after this character. Unicode sets
 * the character aside for a program's own use, so no file's text holds it.
 */
const NUMBER_MARK = '\ufdd0';
const MARKED_NUMBERS = new RegExp(`"${NUMBER_MARK}([^"]*)"`, 'g');

export const writtenNumber = (digits: string): string => NUMBER_MARK + digits;

export const isNumber = (value: unknown): boolean =>
  typeof value === 'number' || (typeof value === 'string' && value.startsWith(NUMBER_MARK));

export const isText = (value: unknown): value is string => typeof value === 'string' && !isNumber(value);

/** Text as it is, a number as it was written, and a list or an object as JSON. */
export function plainText(value: unknown): string {
  if (typeof value === 'object' && value !== null) return JSON.stringify(value).replace(MARKED_NUMBERS, '$1');
  const text = String(value ?? '');
  return text.startsWith(NUMBER_MARK) ? text.slice(1) : text;
}

/** Python writes NaN for a missing value, though JSON has no such word. */
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|NaN/y;

/** The place of the quotation mark that closes the one at `from`. */
function endOfString(text: string, from: number): number {
  let at = from + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at;
}

/** Parses the texts of one file. A single pass first refuses what is past a limit, so that it is never built. */
class Parser {
  #cells = 0;

  /** A table keeps its numbers as written, and has a limit on its cells. */
  constructor(
    private readonly source: string,
    private readonly isTable: boolean,
  ) {}

  parse(text: string, line?: number): unknown {
    const marked = this.#scan(text, line);
    try {
      return JSON.parse(marked);
    } catch {
      // The text as it was written gives the true place of the fault.
      return parseJson(text, line ? `${this.source}, row ${line}` : this.source);
    }
  }

  #scan(text: string, line?: number): string {
    const pieces: string[] = [];
    /** For each open bracket, the number of the entry that is being read. */
    const entries: number[] = [];
    let copied = 0;
    for (let at = 0; at < text.length; at++) {
      const character = text[at];
      if (character === '"') at = endOfString(text, at);
      else if (character === ']' || character === '}') entries.pop();
      else if (character === '[' || character === '{') {
        this.#countCell();
        if (entries.push(1) <= MAX_DEPTH) continue;
        const place = `${this.source}, row ${line ?? entries[0]}`;
        throw new InputError(`${place} has over ${MAX_DEPTH} levels of brackets. Flatten it.`);
      } else if (character === ',' && entries.length > 0) {
        this.#countCell();
        checkCount(this.source, 'rows', ++entries[entries.length - 1]);
      } else if (this.isTable && character > ' ' && character <= 'N') {
        NUMBER.lastIndex = at;
        const digits = NUMBER.exec(text)?.[0];
        if (!digits) continue;
        if (digits === 'NaN' || String(Number(digits)) !== digits) {
          pieces.push(text.slice(copied, at), digits === 'NaN' ? 'null' : `"${writtenNumber(digits)}"`);
          copied = at + digits.length;
        }
        at += digits.length - 1;
      }
    }
    return pieces.join('') + text.slice(copied);
  }

  #countCell(): void {
    if (this.isTable) checkCount(this.source, 'cells', ++this.#cells);
  }
}

/** The lines that are not blank, one at a time. */
function* linesOf(text: string): Generator<{ row: number; line: string }> {
  let row = 1;
  let at = 0;
  for (const { 0: line, index } of text.matchAll(/\S[^\r\n]*/g)) {
    for (; at < index; at++) {
      if (text[at] === '\n' || (text[at] === '\r' && text[at + 1] !== '\n')) row++;
    }
    at += line.length;
    yield { row, line: line.trimEnd() };
  }
}

/** Each line of JSON Lines opens and closes by itself. */
function isLines(text: string, source: string): boolean {
  const [first, second] = linesOf(text);
  if (!second || /^[[{]$/.test(first.line) || /^[,\]}]/.test(second.line)) return false;
  return /^(\{.*\}|\[.*\])$/s.test(first.line) || (/\.(jsonl|ndjson)/i.test(source) && !first.line.startsWith('['));
}

/** The values of JSON Lines, or the one value of a JSON file. */
export type JsonContent = { lines: JsonRecord[] } | { whole: unknown };

function readJson(text: string, source: string, isTable: boolean): JsonContent {
  const parser = new Parser(source, isTable);
  if (!isLines(text, source)) return { whole: parser.parse(text) };
  const lines = [];
  for (const line of linesOf(text)) checkCount(source, 'rows', lines.push(line));
  return { lines: lines.map(({ row, line }) => ({ row, value: parser.parse(line, row) })) };
}

export const readJsonTable = (text: string, source: string): JsonContent => readJson(text, source, true);

/** The value of a cell that holds JSON. */
export const parseCell = (text: string): unknown => new Parser('The cell', true).parse(text);

export const numbered = (values: readonly unknown[]): JsonRecord[] => values.map((value, i) => ({ row: i + 1, value }));

/** For files with a schema of their own, whose numbers stay numbers. The list may be wrapped, as in {"data": […]}. */
export function readJsonRecords(text: string, source: string): JsonRecord[] {
  const content = readJson(text, source, false);
  if ('lines' in content) return content.lines;
  const { whole } = content;
  const entries = isRecord(whole) ? Object.entries(whole) : [];
  const wrapped = entries.find(
    ([key, value]) => Array.isArray(value) && /^(data|rows|items|records|tasks|products)$/i.test(key),
  );
  return numbered((wrapped?.[1] ?? (Array.isArray(whole) ? whole : [whole])) as unknown[]);
}
