/** A table of named columns, whatever file it came from. */
import { InputError } from '../../core/errors.ts';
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
