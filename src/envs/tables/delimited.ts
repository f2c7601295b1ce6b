/** CSV, TSV and other delimited files, as rows of text. */
import Papa from 'papaparse';
import { InputError } from '../../core/errors.ts';
import type { TextFile } from '../../core/parse.ts';
import { commonestWidth, filled, SAMPLE_ROWS, TITLE_ROWS, widthOf, type Grid, type GridRow } from './grid.ts';
import { checkCount, LIMITS } from './limits.ts';
import { NoTable, type Layout } from './sheet.ts';

const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_CHARACTERS = 2 ** 20;
/** Excel writes every formatted row, empty or not, and has 2²⁰ of them. */
const MAX_LINES = 1_100_000;

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** The one under which a row has the most known names, or else the one that cuts the rows most evenly. */
function separatorOf(text: string, { isKnownName }: Layout): string {
  const sample = withLineFeeds(text.slice(0, SAMPLE_CHARACTERS)).replace(/^\s*\n/, '');
  const fits = SEPARATORS.map((delimiter) => {
    const rows = Papa.parse<string[]>(sample, { delimiter, newline: '\n', preview: SAMPLE_ROWS }).data.filter(filled);
    const { width, share } = commonestWidth(rows);
    const names = rows
      .slice(0, TITLE_ROWS)
      .map((cells) => (cells.length > 1 ? cells.slice(0, LIMITS.columns).filter(isKnownName).length : 0));
    return { delimiter, fit: Math.max(0, ...names) + (width > 1 ? share : 0) };
  });
  const [best] = fits.sort((a, b) => b.fit - a.fit);
  // Under a lone name such as "prompt", commas are text.
  const hasLoneName = sample.slice(0, 2000).split('\n', TITLE_ROWS).some(isKnownName);
  if (best.fit <= 1 && hasLoneName) return '\0';
  return best.fit > 0 ? best.delimiter : ',';
}

/** The parser builds a whole row before it can be stopped, so the cells are counted first. */
function checkCells(text: string, source: string, separator: string): void {
  let cells = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    const endsLine = character === '\n' || (character === '\r' && text[at + 1] !== '\n');
    if (endsLine || character === separator) checkCount(source, 'cells', ++cells);
  }
}

/** `fault` is the row of a quotation mark that is not closed, or 0. */
function parseRows(text: string, source: string, delimiter: string, quoteChar: string): [GridRow[], fault: number] {
  const rows: GridRow[] = [];
  let row = 0;
  let fault = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    quoteChar,
    newline: '\n',
    // The fast mode splits the whole text before the first row is seen.
    fastMode: false,
    step({ data: cells, errors }, parser) {
      if (++row > MAX_LINES) {
        const most = MAX_LINES.toLocaleString('en');
        throw new InputError(`${source} has more than ${most} lines, most of them blank. Remove those.`);
      }
      const width = widthOf(cells);
      checkCount(source, 'columns', width);
      if (width > 0) rows.push({ row, cells: cells.length > LIMITS.columns ? cells.slice(0, LIMITS.columns) : cells });
      checkCount(source, 'rows', rows.length - TITLE_ROWS);
      if (errors.length === 0) return;
      fault = row;
      parser.abort();
    },
  });
  return [rows, fault];
}

/** The text up to the first quotation mark that fails to close its cell. The parser would list every later one too. */
function upToStrayQuote(text: string, separator: string): string {
  const isEdge = (character?: string): boolean => !character || character === separator || character === '\n';
  for (let at = text.indexOf('"'); at >= 0; at = text.indexOf('"', at + 1)) {
    if (!isEdge(text[at - 1])) continue;
    at = text.indexOf('"', at + 1);
    while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
    if (at < 0) break;
    let next = at + 1;
    while (!isEdge(text[next]) && !text[next].trim()) next++;
    if (!isEdge(text[next])) return text.slice(0, next + 1);
  }
  return text;
}

function rowsOf(text: string, source: string, separator: string): GridRow[] {
  const [rows, fault] = parseRows(upToStrayQuote(text, separator), source, separator, '"');
  if (!fault) return rows;
  // Many TSV files quote nothing, and a cell may then start with a quotation mark.
  const [literal] = separator === '\t' ? parseRows(text, source, separator, '\0') : [[]];
  if (commonestWidth(literal.slice(1).map(({ cells }) => cells)).share === 1) return literal;
  throw new InputError(
    `${source}, row ${fault}: a quotation mark is not closed. Close it, or double one that is part of the text.`,
  );
}

export function readDelimited({ name, text }: TextFile, layout: Layout): Grid {
  // Excel's way to name the separator.
  const [hint = '', named] = /^"?sep=(.)"?$/im.exec(text.slice(0, 8).split(/[\r\n]/)[0]) ?? [];
  const body = text.slice(hint.length);
  if (!/\S/.test(body)) throw new NoTable(name, ' is empty. Check that it is the right file.');
  const separator = named ?? separatorOf(body, layout);
  checkCells(body, name, separator);
  return { separator, rows: rowsOf(withLineFeeds(body), name, separator) };
}
