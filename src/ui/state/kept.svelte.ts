/** What a person typed, dropped or chose. It survives a reload, and every tab sees the same. */
import { openDB, type IDBPDatabase } from 'idb';
import { z } from 'zod';
import { askToKeepStorage } from '../../workers/keep-storage.ts';
import { toasts } from './toasts.svelte.ts';

const FORMAT = 1;
const PREFIX = 'gymlet-kept';

/** A later release's value, or a damaged one, is left where it is until the person makes another. */
function unwrapped<T>(stored: unknown, schema: z.ZodType<T>): { value: T } | undefined {
  return z.object({ format: z.literal(FORMAT), value: schema }).safeParse(stored).data as { value: T } | undefined;
}

let wasRefused = false;
let latestWrite: Promise<void> | undefined;

/** Whether a reload would bring everything back, once the writes under way have ended. */
export async function allKept(): Promise<boolean> {
  await latestWrite;
  return !wasRefused;
}

function reportRefusal(): void {
  wasRefused = true;
  toasts.alert('The browser’s storage refused your latest change, so a reload would lose it. Free some space.');
}

/** A small JSON value in localStorage, which is there before the first paint. */
export class Kept<T> {
  #value: T = $state.raw() as T;
  readonly #key: string;

  /** With `perTab`, a new tab starts from the latest value of any, and then goes its own way. */
  constructor(
    name: string,
    private readonly schema: z.ZodType<T>,
    initial: T,
    private readonly options: { perTab?: boolean } = {},
  ) {
    this.#key = `${PREFIX}/${name}`;
    this.#value = (this.#read() ?? { value: initial }).value;
    if (options.perTab) return;
    addEventListener('storage', ({ key }) => {
      if (key === this.#key) this.#value = (this.#read() ?? { value: initial }).value;
    });
  }

  get current(): T {
    return this.#value;
  }

  set current(value: T) {
    this.#value = value;
    const text = JSON.stringify({ format: FORMAT, value });
    try {
      if (this.options.perTab) sessionStorage.setItem(this.#key, text);
      localStorage.setItem(this.#key, text);
    } catch {
      reportRefusal();
    }
  }

  #read(): { value: T } | undefined {
    try {
      const text = (this.options.perTab && sessionStorage.getItem(this.#key)) || localStorage.getItem(this.#key);
      return unwrapped(JSON.parse(text ?? 'null'), this.schema);
    } catch {
      // A browser that blocks this site's storage throws even on a read.
      return undefined;
    }
  }
}

let opened: Promise<IDBPDatabase> | undefined;

const database = (): Promise<IDBPDatabase> =>
  (opened ??= openDB(PREFIX, 1, { upgrade: (created) => void created.createObjectStore('values') }));

/** A value of any size in IndexedDB, such as a file. It holds `initial` until `loaded` settles. */
export class KeptLarge<T> {
  #value: T = $state.raw() as T;
  #writes = 0;
  readonly #channel: BroadcastChannel;
  readonly loaded: Promise<void>;

  constructor(
    private readonly name: string,
    private readonly schema: z.ZodType<T>,
    initial: T,
  ) {
    this.#value = initial;
    this.#channel = new BroadcastChannel(`${PREFIX}/${name}`);
    this.#channel.onmessage = () => void this.#load();
    this.loaded = this.#load();
  }

  get current(): T {
    return this.#value;
  }

  set current(value: T) {
    this.#value = value;
    this.#writes++;
    latestWrite = database()
      .then((store) => store.put('values', { format: FORMAT, value }, this.name))
      .then(() => {
        this.#channel.postMessage(null);
        askToKeepStorage();
      }, reportRefusal);
  }

  async #load(): Promise<void> {
    const writes = this.#writes;
    const stored = await database()
      .then((store) => store.get('values', this.name))
      .catch(() => undefined);
    const found = unwrapped(stored, this.schema);
    if (found && writes === this.#writes) this.#value = found.value;
  }
}
