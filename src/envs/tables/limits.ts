import { InputError } from '../../core/errors.ts';

export const LIMITS = {
  /** Of all the files of one setting, unpacked. */
  bytes: 64 * 2 ** 20,
  /** In a folder and the folders inside it. */
  files: 10_000,
  rows: 200_000,
  columns: 1000,
  /** Of one file, empty ones included. Each value inside JSON counts as one. */
  cells: 10_000_000,
  /** Of one cell. */
  characters: 50_000,
};

export function checkCount(source: string, what: 'files' | 'rows' | 'columns' | 'cells', count: number): void {
  if (count > LIMITS[what]) {
    throw new InputError(`${source} has more than ${LIMITS[what].toLocaleString('en')} ${what}. Keep a part of it.`);
  }
}
