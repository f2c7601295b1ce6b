/** Finds the table in a grid of text: its row of names, and the titles and totals around it. */
import { groupBy } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { checkCount } from './limits.ts';
import { listOfRows } from './notes.ts';
import { NoTable, type Layout, type Sheet } from './sheet.ts';

export interface GridRow {
  row: number;
  cells: string[];
}

/** The rows of a worksheet or of delimited text, without the blank ones. */
export interface Grid {
  /** Of a worksheet. */
  name?: string;
  separator?: string;
  rows: GridRow[];
}

export const SAMPLE_ROWS = 60;
export const TITLE_ROWS = 20;

export const filled = (cells: readonly string[]): number => cells.filter((cell) => cell.trim()).length;
export const widthOf = (cells: readonly string[]): number => cells.findLastIndex((cell) => cell.trim()) + 1;

export function commonestWidth(rows: readonly string[][]): { width: number; share: number } {
  const [alike = []] = [...groupBy(rows, ({ length }) => length).values()].sort(
    (a, b) => b.length - a.length || b[0].length - a[0].length,
  );
  return { width: alike[0]?.length ?? 0, share: alike.length / rows.length };
}

function headerAmong(rows: readonly GridRow[], { isKnownName }: Layout): number {
  const top = rows.slice(0, TITLE_ROWS);
  const usual = commonestWidth(
    rows.slice(0, SAMPLE_ROWS).map(({ cells }) => cells.filter((cell) => cell.trim())),
  ).width;
  // A title fills fewer cells than a row of the table. The names may leave only their corner empty.
  const wide = top.filter(
    ({ cells }) => filled(cells) >= Math.min(2, usual) || (!cells[0].trim() && cells.some(isKnownName)),
  );
  if (wide.length === 0) return top[0].row;
  const known = wide.map(({ cells }) => cells.filter(isKnownName).length);
  const most = Math.max(...known);
  const first = wide.find(({ cells }) => filled(cells) >= usual || (!cells[0].trim() && widthOf(cells) >= usual));
  // One such word far down is an answer, and no name.
  return (most > 1 || (most === 1 && known.indexOf(1) < 3) ? wide[known.indexOf(most)] : (first ?? wide[0])).row;
}

const TOTAL =
  /^((grand |sub-? ?)?(totals?|totale|totaal)( (rows|count|items|general|général))?|sum|count|average|mean|(gesamt|zwischen)?summe|gesamt(ergebnis)?|somme|suma|soma|razem|итого|всего|合计|总计|合計|총계|합계)\s*:?$/i;
const FIGURE = /^[-+(]?\p{Sc}?\s?\d[\d.,'\s]*(e[-+]?\d+)?\s?[%\p{Sc})]?$|^=/iu;

/** Among fewer rows, a figure may equal their number by chance. */
const FEWEST_COUNTED = 5;

/** A word and figures, where the word says "total" or a figure counts the rows of a column that holds no figures. */
function isTotal({ cells }: GridRow, above: readonly GridRow[]): boolean {
  const words = cells.map((cell) => cell.trim()).filter((cell) => cell && !FIGURE.test(cell));
  if (words.length === 1 && TOTAL.test(words[0])) return true;
  if (above.length < FEWEST_COUNTED || words.some((word) => word.endsWith('?'))) return false;
  const counter = cells.findIndex((cell) => cell.trim() === String(above.length));
  return words.length <= 1 && counter >= 0 && !above.some((some) => /\d/.test(some.cells[counter] ?? ''));
}

/** A remark such as "Exported on Monday" stands apart from the table, in the first column alone. */
function isRemark({ row, cells }: GridRow, above: readonly GridRow[]): boolean {
  const end = above.findLastIndex((some) => filled(some.cells) > 1);
  return widthOf(cells) === 1 && end >= 0 && (above[end + 1]?.row ?? row) > above[end].row + 1;
}

/** How many rows belong to the table, before its totals and remarks. */
function bodyLength(rows: readonly GridRow[]): number {
  let length = rows.length;
  while (length > 1 && rows.length - length < TITLE_ROWS) {
    const above = rows.slice(0, length - 1);
    if (!isTotal(rows[length - 1], above) && !isRemark(rows[length - 1], above)) break;
    length--;
  }
  return length;
}

function described(what: string, rows: readonly GridRow[]): string[] {
  const shown = rows
    .slice(0, TITLE_ROWS)
    .map(({ row, cells }) => `row ${row} (${quote(cells.join(' ').trim().replace(/\s+/g, ' '), 40)})`);
  const rest = rows.length > TITLE_ROWS ? [listOfRows(rows.slice(TITLE_ROWS).map(({ row }) => row))] : [];
  return rows.length > 0 ? [`Read as ${what}: ${[...shown, ...rest].join(', ')}.`] : [];
}

export function gridSheet(file: string, { name: part, separator, rows: all }: Grid, layout: Layout): Sheet {
  const source = part === undefined ? file : `${file}, sheet ${quote(part)}`;
  if (all.length === 0) throw new NoTable(source, ' has only empty cells. Check that it is the right file.');
  const header = layout.header ?? headerAmong(all, layout);
  const written = all.find(({ row }) => row === header)?.cells ?? (header ? undefined : all[0].cells.map(() => ''));
  if (!written) throw new InputError(`${source}, row ${header} is empty. Give the row that holds the column names.`);
  const widest = all.reduce((most, { cells }) => Math.max(most, widthOf(cells)), 0);
  checkCount(source, 'columns', widest);
  const names = written.slice(0, widest).map((name) => name.trim());

  // Files that were joined end to end repeat their names.
  const repeatsNames = ({ cells }: GridRow): boolean => names.every((name, i) => name === (cells[i] ?? '').trim());
  const below = all.filter(({ row }) => row > header);
  const repeats = header && names.length > 1 ? below.filter(repeatsNames) : [];
  const body = repeats.length > 0 ? below.filter((some) => !repeatsNames(some)) : below;
  const rows = names.length > 1 ? body.slice(0, bodyLength(body)) : body;
  checkCount(source, 'rows', rows.length);
  const long = rows.find(({ cells }) => widthOf(cells) > names.length);
  if (long) {
    const fault =
      `, row ${long.row} has ${widthOf(long.cells)} cells, and there are ${names.length} columns. ` +
      `Name the last column, or put quotation marks around a cell that holds ${quote(separator ?? ',')}.`;
    throw names.some(layout.isKnownName) ? new InputError(source + fault) : new NoTable(source, fault);
  }
  return {
    source,
    file,
    part,
    columns: names.map((name, i) => name || `column ${i + 1}`),
    rows: rows.map(({ row, cells }) => ({ row, cells: cells.slice(0, names.length) })),
    isGrid: true,
    separator,
    notes: [
      ...described(
        'a title',
        all.filter(({ row }) => row < header),
      ),
      ...described('the names again', repeats),
      ...described('a total or a remark', body.slice(rows.length)),
    ],
  };
}
