/** The rows of one sheet that do not become tasks. Each is named, by its reason. */
import { InputError } from '../../core/errors.ts';
import { listOfRows } from '../tables/notes.ts';

/** Something is wrong with one row. `reason` follows "Left out for", and `detail` follows the row's number. */
export class RowFault extends Error {
  constructor(
    readonly reason: string,
    detail: string,
  ) {
    super(detail);
  }
}

/** Public data sets have a few broken rows. With more than this share, it is likelier that the file was misread. */
const BROKEN_SHARE = 0.05;

export class LeftOut {
  readonly #rows = new Map<string, number[]>();
  #faults = 0;
  #first?: { row: number; fault: RowFault };

  constructor(
    private readonly source: string,
    private readonly rowCount: number,
  ) {}

  /** For a row that is sound, but is no task. */
  add(row: number, reason: string): void {
    if (!this.#rows.has(reason)) this.#rows.set(reason, []);
    this.#rows.get(reason)!.push(row);
  }

  /** Refuses the file as soon as too many of its rows are broken. */
  addFault(row: number, fault: RowFault): void {
    this.add(row, fault.reason);
    this.#first ??= { row, fault };
    if (++this.#faults <= BROKEN_SHARE * this.rowCount) return;
    throw new InputError(`${this.source}, row ${this.#first.row}${this.#first.fault.message}`);
  }

  /** Undefined if `read` finds the row broken. */
  attempt<T>(row: number, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof RowFault)) throw error;
      this.addFault(row, error);
    }
  }

  get notes(): string[] {
    return [...this.#rows].map(([reason, rows]) => `Left out for ${reason}: ${listOfRows(rows)}.`);
  }
}
