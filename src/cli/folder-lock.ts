/**
 * One process at a time writes to a folder. The lock names its process, so it is free as soon as that one is killed.
 * Lock libraries use a timer instead, which a long step of the CPU engine would hold up.
 */
import { randomUUID } from 'node:crypto';
import { readFileSync, realpathSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { InputError, quote } from '../core/errors.ts';
import { accessing, makeFolder } from './files.ts';

const LOCK_FILE = '.lock';
/** A run that was just asked to stop takes a moment to save. */
const PATIENCE_MILLISECONDS = 1500;
const POLL_MILLISECONDS = 50;
/** Whether a process on another machine is alive cannot be asked. It renews its lock at every step. */
const SILENCE_MILLISECONDS = 15 * 60_000;

const holderSchema = z.object({ pid: z.int().positive(), host: z.string(), folder: z.string() });
type Holder = z.infer<typeof holderSchema>;

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** Undefined if there is no such file. */
function contentsOf(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}

function holderIn(text = ''): Holder | undefined {
  try {
    return holderSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
  // In a container nothing may collect a killed process, and Linux then still lists it.
  return !/\) Z /.test(contentsOf(`/proc/${pid}/stat`) ?? '');
}

export class FolderLock {
  readonly #path: string;
  #own?: string;

  constructor(private readonly folder: string) {
    this.#path = join(folder, LOCK_FILE);
  }

  /** Makes the folder if need be, and holds it until the program ends. */
  async take(): Promise<void> {
    for (let waited = 0; !accessing('write', this.folder, () => this.#tryToTake()); waited += POLL_MILLISECONDS) {
      if (waited >= PATIENCE_MILLISECONDS) throw this.#inUse();
      await sleep(POLL_MILLISECONDS);
    }
    process.on('exit', () => this.#release());
  }

  /** Call it before each write. Two processes that find an abandoned lock at the same moment may both have taken it. */
  renew(): void {
    if (this.#own === undefined) return;
    accessing('write', this.folder, () => {
      if (contentsOf(this.#path) !== this.#own && !this.#tryToTake()) throw this.#inUse();
      utimesSync(this.#path, new Date(), new Date());
    });
  }

  #tryToTake(): boolean {
    makeFolder(this.folder);
    const self = { pid: process.pid, host: hostname(), folder: realpathSync(this.folder) };
    if (this.#isAbandoned(self)) rmSync(this.#path, { force: true });
    const text = JSON.stringify({ ...self, id: randomUUID() });
    try {
      writeFileSync(this.#path, text, { flag: 'wx' });
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return false;
      throw error;
    }
    this.#own = text;
    return true;
  }

  #isAbandoned(self: Holder): boolean {
    const renewed = statSync(this.#path, { throwIfNoEntry: false })?.mtimeMs;
    if (renewed === undefined) return false;
    const age = Date.now() - renewed;
    const holder = holderIn(contentsOf(this.#path));
    // Its holder has not written it yet, or never will.
    if (!holder) return age > PATIENCE_MILLISECONDS / 2;
    if (holder.host !== self.host) return age > SILENCE_MILLISECONDS;
    const wasCopied = holder.folder !== self.folder;
    const idWasReused = holder.pid === self.pid || age > 1000 * uptime();
    return wasCopied || idWasReused || !isAlive(holder.pid);
  }

  #inUse(): InputError {
    const holder = holderIn(contentsOf(this.#path));
    const who = holder ? `process ${holder.pid} on ${quote(holder.host)}` : 'another process';
    return new InputError(
      `${this.folder} is in use: ${who} has locked it. Wait for that one or stop it. If it has ended, delete ${this.#path}.`,
    );
  }

  #release(): void {
    try {
      if (contentsOf(this.#path) === this.#own) rmSync(this.#path);
    } catch {
      // The next process will find that this one has ended.
    }
  }
}
