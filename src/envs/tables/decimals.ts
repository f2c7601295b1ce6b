/** Spreadsheets in many countries save 3.5 as "3,5". */
import { InputError, quote } from '../../core/errors.ts';
import type { Sheet } from './sheet.ts';

export type Decimal = 'point' | 'comma';

const WITH_COMMA = /^[-+]?(\d+|[1-9]\d{0,2}([. \u00a0\u202f]\d{3})+),\d+(e[-+]?\d+)?%?$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const SPACED_THOUSANDS = /^[-+]?[1-9]\d{0,2}([\u00a0\u202f]\d{3})+$/;
const DOTTED_THOUSANDS = /^[-+]?[1-9]\d{0,2}(\.\d{3})+$/;
const NUMBER = /^[-+]?[\d.,\s]+(e[-+]?\d+)?%?$/i;

/**
 * The other cells decide what "1,234" means, or else `usual`, or else the separator: a semicolon goes with decimal
 * commas. There is one cell for each row of the sheet.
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
