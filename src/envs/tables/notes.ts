/** How a reader names what it leaves out. */
import { quote } from '../../core/errors.ts';

const MOST_NAMED = 20;

function firstOf(parts: readonly string[], more: number): string {
  return parts.join(', ') + (more > 0 ? ` and ${more.toLocaleString('en')} more` : '');
}

export function listOfNames(names: readonly string[]): string {
  const shown = names.slice(0, MOST_NAMED).map((name) => quote(name, 60));
  return firstOf(shown, names.length - shown.length);
}

/** Takes rising numbers, and gives "row 3" or "rows 3, 7-12". */
export function listOfRows(rows: readonly number[]): string {
  const runs: { from: number; to: number }[] = [];
  let named = 0;
  for (const row of rows) {
    const last = runs.at(-1);
    if (last?.to === row - 1) last.to = row;
    else if (runs.length < MOST_NAMED) runs.push({ from: row, to: row });
    else break;
    named++;
  }
  const shown = runs.map(({ from, to }) => (from === to ? String(from) : `${from}-${to}`));
  return `${rows.length > 1 ? 'rows' : 'row'} ${firstOf(shown, rows.length - named)}`;
}
