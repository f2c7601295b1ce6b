/** A table of named columns, whatever file it came from, and the lists, numbers and dates in its cells. */
import { InputError, quote } from '../../core/errors.ts';
import { isRecord } from '../../core/parse.ts';
import { readLiteral } from '../tau-bench/python.ts';
import { parseCell, plainText } from './json.ts';
import { LIMITS } from './limits.ts';

export interface Row {
  /** From 1, as an editor or a spreadsheet counts. */
  row: number;
  /** Text, or in JSON and Parquet any JSON value. */
  cells: unknown[];
}

export interface Sheet {
  /** For messages: the file, and the part of it. */
  source: string;
  /** The path of the file. */
  file: string;
  /** The name of the worksheet, or of the list in a JSON file that has several. */
  part?: string;
  columns: string[];
  rows: Row[];
  /** Whether it came as a grid of text, with its names in one of the rows. */
  isGrid: boolean;
  /** Of delimited text. */
  separator?: string;
  notes: string[];
}

/** What a reader expects, which tells the names from titles and the rows from what wraps them. */
export interface Layout {
  /** The row of the column names, from 1, or 0 if there is none. Found by itself unless given. */
  header?: number;
  isKnownName(name: string): boolean;
}

/** A file or worksheet that holds something else, such as remarks. Beside a table it is only left out. */
export class NoTable extends InputError {
  constructor(
    readonly source: string,
    fault: string,
  ) {
    super(source + fault);
  }
}

export const textIn = (cell: unknown): string => plainText(cell).replace(/\r\n?/g, '\n').trim().normalize();

/** NumPy prints a list of texts without commas, and Python would read them as one text. */
const withCommas = (literal: string): string =>
  literal.replace(/("(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)(\s+(?=["']))?/g, (_, text: string, gap?: string) =>
    gap ? `${text},` : text,
  );

/** The list or object in a cell. A CSV file holds one as JSON, or as pandas prints it. */
export function structureIn(cell: unknown): object | undefined {
  if (typeof cell !== 'string') return typeof cell === 'object' && cell !== null ? cell : undefined;
  const text = cell.trim();
  if (!/^(\[.*\]|\{.*\})$/s.test(text)) return;
  try {
    if (!/^[[{\s]*'/.test(text)) return parseCell(text) as object;
  } catch {
    // It may still be Python's.
  }
  try {
    const literal = withCommas(text);
    const { value, end } = readLiteral(literal);
    return end === literal.length ? (value as object) : undefined;
  } catch {
    return undefined;
  }
}

export function listIn(cell: unknown): unknown[] | undefined {
  const structure = structureIn(cell);
  return Array.isArray(structure) ? structure : undefined;
}

const NESTED_LEVELS = 4;

/** Adds a column such as `reward_model.ground_truth` for each key of a column of objects, as far as there is room. */
export function withNestedColumns(sheet: Sheet): Sheet {
  const columns = [...sheet.columns];
  const levels = columns.map(() => 0);
  const room = Math.min(LIMITS.columns, LIMITS.cells / sheet.rows.length);
  for (let at = 0; at < columns.length && levels[at] < NESTED_LEVELS; at++) {
    const places = new Map<string, number>();
    for (const { cells } of sheet.rows) {
      const cell = cells[at];
      const record = typeof cell === 'string' && cell.startsWith('{') ? structureIn(cell) : cell;
      for (const [key, value] of isRecord(record) ? Object.entries(record) : []) {
        if (!places.has(key) && columns.length < room) {
          places.set(key, columns.push(`${columns[at]}.${key}`) - 1);
          levels.push(levels[at] + 1);
        }
        if (places.has(key)) cells[places.get(key)!] = value;
      }
    }
  }
  return { ...sheet, columns };
}

export type Decimal = 'point' | 'comma';

const WITH_COMMA = /^[-+]?(\d+|[1-9]\d{0,2}([. \u00a0\u202f]\d{3})+),\d+(e[-+]?\d+)?%?$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const SPACED_THOUSANDS = /^[-+]?[1-9]\d{0,2}([\u00a0\u202f]\d{3})+$/;
const DOTTED_THOUSANDS = /^[-+]?[1-9]\d{0,2}(\.\d{3})+$/;
const NUMBER = /^[-+]?[\d.,\s]+(e[-+]?\d+)?%?$/i;

/**
 * Spreadsheets in many countries save 3.5 as "3,5". The other cells decide what "1,234" means, or else `usual`, or else the
 * separator: a semicolon goes with decimal commas. There is one cell for each row of the sheet.
 */
export function decimalOf({ source, separator, rows }: Sheet, cells: readonly string[], usual?: Decimal): Decimal {
  if (!separator || (separator !== ';' && !cells.every((cell) => !cell || NUMBER.test(cell)))) return 'point';
  const hasComma = cells.some((cell) => WITH_COMMA.test(cell) && !THOUSANDS.test(cell));
  const hasPoint = cells.some(
    (cell) => (/^[-+]?[\d,]*\.\d+$/.test(cell) && !DOTTED_THOUSANDS.test(cell)) || /^\d+(,\d{3}){2}/.test(cell),
  );
  if (hasComma !== hasPoint) return hasComma ? 'comma' : 'point';
  const doubtful = cells.findIndex((cell) => WITH_COMMA.test(cell) && THOUSANDS.test(cell));
  if (usual && (doubtful >= 0 || separator !== ',')) return usual;
  if (doubtful < 0) return hasComma ? 'comma' : 'point';
  if (!hasComma && separator !== '\t') return separator === ';' ? 'comma' : 'point';
  throw new InputError(
    `${source}, row ${rows[doubtful].row}: the comma in ${quote(cells[doubtful])} may mark decimals or thousands. ` +
      'Choose the decimal mark (env.columns.decimal: comma or point).',
  );
}

export function withDecimalPoint(cell: string): string {
  const isLocal = [WITH_COMMA, DOTTED_THOUSANDS, SPACED_THOUSANDS].some((form) => form.test(cell));
  return isLocal ? cell.replace(/[.\s]/g, '').replace(',', '.') : cell;
}

/** Such as 2026-03-01, 2026-03-01 09:30 or 09:30:15. A spreadsheet stores a time of day as a date before 1900. */
export function dateText(date: Date): string {
  const [day, time] = new Date(Math.round(date.getTime() / 1000) * 1000).toISOString().split(/[T.]/);
  const clock = time.replace(/:00$/, '');
  if (/^1899-12-3[01]$/.test(day)) return clock;
  return time === '00:00:00' ? day : `${day} ${clock}`;
}
