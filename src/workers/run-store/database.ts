/** The layout of the runs in browser storage. Released layouts must keep opening. */
import { openDB, type DBSchema, type IDBPDatabase } from 'idb';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Config } from '../../training/config/config.ts';
import type { Extents } from '../../training/files/run-logs.ts';

const NAME = 'gymlet';
const VERSION = 2;

/** What a run is given when it begins. */
export interface RunCard {
  id: string;
  name: string;
  /** Its preset, and what was changed. */
  detail: string;
  preset?: string;
  experiment?: string;
  /** Whether its plugin may run: it was written here, or the person has agreed. */
  trusted: boolean;
}

export interface Mark {
  iteration: number;
  /** On held-out tasks. */
  success?: number;
}

export interface StoredRun extends RunCard {
  env: string;
  hasCode: boolean;
  /** A run that is `running` with nobody holding its lock was interrupted. */
  state: 'running' | 'stopped' | 'finished';
  progress: number;
  /** Its success is that of the latest evaluation. Entries of earlier releases do not say when that was. */
  last: Mark & { measuredAt?: number };
  /** Why it last stopped, if that was a failure. */
  fault?: string;
  /** When it was deleted. Its data stays for a while, so that this can be undone. */
  deleted?: number;
  best?: Required<Mark>;
  bytes: Record<Slot | 'groups', number> & { parts?: number };
  /** What `parts` holds of it. Absent while its checkpoints are of layout 1, which hold everything. */
  extents?: Extents;
  created: number;
  /** Counts the checkpoints written, so that a writer can tell if another has been here. */
  revision: number;
}

export type Slot = 'last' | 'best';

export interface StoredExperiment {
  id: string;
  name: string;
  created: number;
  /** Whether its runs were planned here. The others were chosen from browser storage, and cannot be queued. */
  planned: boolean;
  runs: { id: string; label: string; config: Config }[];
  /** The trials come first. Until they are done, `runs` hold the setting's untuned value. */
  tuning?: { path: string; trials: StoredExperiment['runs']; isDone: boolean };
  /** Those that were added once the others' results were known. */
  addedSeeds?: number[];
}

interface Layout extends DBSchema {
  runs: { key: string; value: StoredRun };
  /** As checkpoint.safetensors. */
  checkpoints: { key: [run: string, slot: Slot]; value: Uint8Array };
  /** The files that checkpoints rely on. A log lies in pieces, each under the number of its first row. */
  parts: { key: [run: string, file: string, row: number]; value: Uint8Array };
  /** Gzipped JSON. */
  groups: { key: [run: string, iteration: number]; value: Uint8Array };
  experiments: { key: string; value: StoredExperiment };
}
type Database = IDBPDatabase<Layout>;

let opened: Promise<Database> | undefined;

function open(): Promise<Database> {
  const forget = (): void => void (opened = undefined);
  return openDB<Layout>(NAME, VERSION, {
    upgrade(database, from) {
      database.createObjectStore('parts');
      if (from > 0) return;
      for (const store of ['runs', 'experiments'] as const) database.createObjectStore(store, { keyPath: 'id' });
      for (const store of ['checkpoints', 'groups'] as const) database.createObjectStore(store);
    },
    // A later release, in another tab, must be able to upgrade.
    blocking: (_from, _to, { target }) => ((target as IDBDatabase).close(), forget()),
    terminated: forget,
  });
}

function explained(error: unknown): Error {
  if (error instanceof InputError) return error;
  const { name } = error as Error;
  if (name === 'QuotaExceededError') {
    return new InputError('The browser’s storage is full. Delete runs under Runs, or free some disk space.');
  }
  if (name === 'VersionError') {
    return new InputError('A newer Gymlet has used this browser’s stored runs. Reload the page to get it.');
  }
  return new InputError(
    `The browser’s storage failed (${messageOf(error)}). Allow this site to store data, and try again.`,
  );
}

export async function withDatabase<T>(work: (database: Database) => Promise<T>): Promise<T> {
  try {
    const database = await (opened ??= open()).catch((error: unknown) => {
      opened = undefined;
      throw error;
    });
    return await work(database);
  } catch (error) {
    throw explained(error);
  }
}

/** Every key that starts like this, such as those of one run. An array sorts after any number or text. */
export const keysOf = (...start: string[]): IDBKeyRange => IDBKeyRange.bound(start, [...start, []]);

/** `crypto.randomUUID` is missing on a page served over plain HTTP. */
export const newId = (): string =>
  [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join('-');
