import { isRecord } from '../../core/parse.ts';

/** Tables of records, by id. */
type Database = Record<string, Record<string, object>>;

/** The order of keys does not count, and that of lists does. */
function isEqual(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => isEqual(item, b[i]));
  if (!isRecord(a) || !isRecord(b)) return a === b;
  return Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => isEqual(a[key], b[key]));
}

/** One episode's changes, over a database that all episodes share and none touches. */
export class Records<Tables extends Record<keyof Tables, object> = Record<string, object>> {
  readonly #changed = new Map<string, [table: keyof Tables & string, id: string, record: object]>();

  constructor(private readonly base: Database) {}

  get<Name extends keyof Tables & string>(table: Name, id: string): Readonly<Tables[Name]> | undefined {
    const stored = Object.hasOwn(this.base[table], id) ? this.base[table][id] : undefined;
    return (this.#changed.get(`${table} ${id}`)?.[2] ?? stored) as Tables[Name] | undefined;
  }

  /** It leaves out records that were added. */
  all<Name extends keyof Tables & string>(table: Name): [string, Readonly<Tables[Name]>][] {
    return Object.keys(this.base[table]).map((id) => [id, this.get(table, id)!]);
  }

  set<Name extends keyof Tables & string>(table: Name, id: string, record: Tables[Name]): Tables[Name] {
    this.#changed.set(`${table} ${id}`, [table, id, record]);
    return record;
  }

  /** A record that exists, to be changed in place. */
  edit<Name extends keyof Tables & string>(table: Name, id: string): Tables[Name] {
    return this.set(table, id, structuredClone(this.get(table, id)) as Tables[Name]);
  }

  get changes(): [table: string, id: string, record: object][] {
    return [...this.#changed.values()].filter(([table, id, record]) => !isEqual(record, this.base[table][id]));
  }

  equals(other: Records<Tables>): boolean {
    const touched = [...this.#changed.values(), ...other.#changed.values()];
    return touched.every(([table, id]) => isEqual(this.get(table, id), other.get(table, id)));
  }
}
