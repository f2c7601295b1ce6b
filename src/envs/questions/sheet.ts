/** A CSV, TSV, JSON or JSON Lines file, as columns and rows of text. */
import Papa from 'papaparse';
import { groupBy } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord, type TextFile } from '../../core/parse.ts';
import { checkRowCount, readJsonRecords } from './json-records.ts';
import { joinMessages, messagesIn } from './messages.ts';
import { LIMITS } from './set.ts';

export interface Sheet {
  source: string;
  columns: string[];
  rows: { row: number; cells: string[] }[];
  /** Absent for JSON. */
  separator?: string;
  notes: string[];
}

export interface Layout {
  /** The row of the column names, from 1, or 0 if there is none. Found by itself unless given. */
  header?: number;
  isKnownName(name: string): boolean;
}

const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 60;
const TITLE_ROWS = 20;

const filled = (cells: readonly string[]): number => cells.filter((cell) => cell.trim()).length;
const widthOf = (cells: readonly string[]): number => cells.findLastIndex((cell) => cell.trim()) + 1;

function commonestWidth(rows: readonly string[][]): { width: number; share: number } {
  const [alike = []] = [...groupBy(rows, ({ length }) => length).values()].sort(
    (a, b) => b.length - a.length || b[0].length - a[0].length,
  );
  return { width: alike[0]?.length ?? 0, share: alike.length / rows.length };
}

/** The one under which a row has the most known names, or else the one that cuts the rows most evenly. */
function separatorOf(text: string, { isKnownName }: Layout): string {
  const fits = SEPARATORS.map((delimiter) => {
    const rows = Papa.parse<string[]>(text.slice(0, 2 ** 20), {
      delimiter,
      newline: '\n',
      preview: SAMPLE_ROWS,
    }).data.filter(filled);
    const { width, share } = commonestWidth(rows);
    const names = rows.slice(0, TITLE_ROWS).map((cells) => (cells.length > 1 ? cells.filter(isKnownName).length : 0));
    return { delimiter, fit: Math.max(0, ...names) + (width > 1 ? share : 0) };
  });
  const [best] = fits.sort((a, b) => b.fit - a.fit);
  // Under a lone name such as "prompt", commas are text.
  const hasLoneName = text.slice(0, 2000).split('\n', TITLE_ROWS).some(isKnownName);
  return best.fit <= 1 && hasLoneName ? '\0' : best.delimiter;
}

function parsedRows(text: string, source: string, delimiter: string): Sheet['rows'] {
  const parse = (quoteChar: string) => {
    const rows: Sheet['rows'] = [];
    let [row, fault] = [0, 0];
    Papa.parse<string[]>(text, {
      delimiter,
      quoteChar,
      newline: '\n',
      step({ data: cells, errors }, parser) {
        row++;
        if (filled(cells) > 0) rows.push({ row, cells });
        if (errors.length > 0) fault = row;
        if (fault || rows.length > LIMITS.rows + TITLE_ROWS) parser.abort();
      },
    });
    return { rows, fault };
  };
  const { rows, fault } = parse('"');
  if (!fault) return rows;
  // Many TSV files quote nothing, and a cell may then start with a quotation mark.
  const literal = delimiter === '\t' ? parse('\0').rows : [];
  if (commonestWidth(literal.slice(1).map(({ cells }) => cells)).share === 1) return literal;
  throw new InputError(
    `${source}, row ${fault}: a quotation mark is not closed. Close it, or double one that is part of the text.`,
  );
}

function headerAmong(rows: Sheet['rows'], { isKnownName }: Layout): number {
  const top = rows.slice(0, TITLE_ROWS);
  const usual = commonestWidth(
    rows.slice(0, SAMPLE_ROWS).map(({ cells }) => cells.filter((cell) => cell.trim())),
  ).width;
  // A title fills fewer cells than a row of the table.
  const wide = top.filter(({ cells }) => filled(cells) >= Math.min(2, usual));
  const known = wide.map(({ cells }) => cells.filter(isKnownName).length);
  const most = Math.max(...known);
  const first = wide.find(({ cells }) => filled(cells) >= usual) ?? wide[0];
  // One such word far down is an answer, and no name.
  return (most > 1 || (most === 1 && known.indexOf(1) < 3) ? wide[known.indexOf(most)] : first).row;
}

function delimitedSheet({ name: source, text }: TextFile, layout: Layout): Sheet {
  // Excel's way to name the separator.
  const [hint = '', named] = /^"?sep=(.)"?$/im.exec(text.slice(0, 8).split(/[\r\n]/)[0]) ?? [];
  const body = text.slice(hint.length).replace(/\r\n?/g, '\n');
  if (!body.trim()) throw new InputError(`${source} is empty. Check that it is the right file.`);
  const separator = named ?? separatorOf(body, layout);
  const all = parsedRows(body, source, separator);
  if (all.length === 0) throw new InputError(`${source} has only empty cells. Check that it is the right file.`);
  const header = layout.header ?? headerAmong(all, layout);
  const rows = all.filter(({ row }) => row > header);
  checkRowCount(source, rows.length);

  const names = all.find(({ row }) => row === header)?.cells ?? (header ? undefined : all[0].cells.map(() => ''));
  if (!names) throw new InputError(`${source}, row ${header} is empty. Give the row that holds the column names.`);
  const long = rows.find(({ cells }) => widthOf(cells) > names.length);
  if (long) {
    throw new InputError(
      `${source}, row ${long.row} has ${widthOf(long.cells)} cells, and there are ${names.length} columns. ` +
        `Put quotation marks around a cell that holds ${quote(separator)}.`,
    );
  }
  const above = all
    .filter(({ row }) => row < header)
    .map(({ row, cells }) => `row ${row} (${quote(cells.join(' ').trim(), 40)})`);
  return {
    source,
    separator,
    columns: names.map((name, i) => name.trim() || `column ${i + 1}`),
    rows,
    notes: above.length > 0 ? [`Read as a title: ${above.join(', ')}.`] : [],
  };
}

/** HotpotQA's passages: a list of [title, sentences], or the two as lists side by side. */
function passagesIn(value: unknown): string | undefined {
  const { title, sentences } = isRecord(value) ? value : ({} as Record<string, unknown>);
  const pairs = Array.isArray(title) && Array.isArray(sentences) ? title.map((name, i) => [name, sentences[i]]) : value;
  const isPassage = (pair: unknown): boolean =>
    Array.isArray(pair) && typeof pair[0] === 'string' && Array.isArray(pair[1]);
  if (!Array.isArray(pairs) || pairs.length === 0 || !pairs.every(isPassage)) return;
  return pairs
    .map(([name, parts]) => `${name}: ${parts.map((part: unknown) => String(part).trim()).join(' ')}`)
    .join('\n');
}

function cellOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '');
  const messages = messagesIn(value);
  return messages ? joinMessages(messages) : (passagesIn(value) ?? JSON.stringify(value));
}

/** A conversation that ends with the assistant is a prompt and its answer. */
function fieldsOf(record: Record<string, unknown>): [string, string][] {
  return Object.entries(record).flatMap(([key, value]): [string, string][] => {
    const messages = /^(messages|conversations?)$/i.test(key) ? messagesIn(value) : undefined;
    if (messages?.at(-1)?.role !== 'assistant') return [[key, cellOf(value)]];
    return [
      ['user', joinMessages(messages.slice(0, -1))],
      ['assistant', messages.at(-1)!.content],
    ];
  });
}

function jsonSheet({ name: source, text }: TextFile): Sheet {
  const [columns, places] = [[] as string[], new Map<string, number>()];
  const rows = readJsonRecords(text, source).map(({ row, value }) => {
    if (!isRecord(value)) {
      throw new InputError(`${source}, row ${row} is not an object. Write it like {"prompt": "…", "answer": "…"}.`);
    }
    const cells: string[] = [];
    for (const [name, cell] of fieldsOf(value)) {
      const key = name.trim().toLowerCase();
      if (!places.has(key)) places.set(key, columns.push(name.trim()) - 1);
      checkWidth(source, columns);
      cells[places.get(key)!] = cell.replace(/\r\n?/g, '\n');
    }
    return { row, cells };
  });
  return { source, columns, rows, notes: [] };
}

function checkWidth(source: string, columns: readonly string[]): void {
  if (columns.length > LIMITS.columns) {
    throw new InputError(`${source} has over ${LIMITS.columns} columns. Keep the ones that you need.`);
  }
}

export function readSheet(file: TextFile, layout: Layout): Sheet {
  const { name, text } = file;
  if (text.slice(0, 2000).includes('\0')) {
    throw new InputError(`${name} is no text file, or UTF-16 without its mark. Save it as CSV UTF-8.`);
  }
  const isJson = /^\s*(\{\s*"|\[\s*[{\]])/.test(text) || /\.(jsonl?|ndjson)(\.gz)?$/i.test(name);
  const sheet = isJson ? jsonSheet(file) : delimitedSheet(file, layout);
  checkWidth(name, sheet.columns);
  if (sheet.rows.length === 0) throw new InputError(`${name} has no rows of tasks. Add some below the column names.`);
  return sheet;
}
