/** Writes and reads of the CPU engine that must keep their place among calls which are still queued. */
import { sum } from '../../core/arrays.ts';
import type { ThreadPool } from './thread-pool.ts';

/** Of the place where data waits for its turn. Anything over a quarter of it waits for the queue to empty. */
export const STAGED_WORDS = 2 ** 19;
/**
 * Before the main thread joins the helpers, it lets so many microtasks pass. Other episodes can then take their step and
 * queue their next pass. It only affects speed.
 */
const MICROTASKS = 40;

/** In 32-bit words of the memory. */
export interface Stretch {
  start: number;
  length: number;
}

interface PendingRead {
  /** The number of the first call after its copies. */
  end: number;
  staged: Stretch[];
  resolve(copies: ArrayBuffer[]): void;
  reject(error: unknown): void;
}

export const copyOf = (words: Int32Array, { start, length }: Stretch): ArrayBuffer =>
  words.slice(start, start + length).buffer;

export class Transfers {
  #used = 0;
  readonly #reads: PendingRead[] = [];
  #isCollecting = false;

  /** `words` gives the memory as it is now, and `pauseIfDue` lets the event loop turn. */
  constructor(
    private readonly pool: ThreadPool,
    private readonly stagingStart: number,
    private readonly words: () => Int32Array,
    private readonly pauseIfDue: () => Promise<void> | undefined,
  ) {}

  /** False, with the queue emptied, where the caller must write it itself. */
  write(start: number, data: Int32Array): boolean {
    if (!this.#makeRoom(data.length)) return false;
    const staged = this.#take(data.length);
    this.words().set(data, staged);
    this.#copy(staged, start, data.length);
    return true;
  }

  /** Undefined, with the queue emptied, where the caller must read them itself. */
  read(stretches: readonly Stretch[]): Promise<ArrayBuffer[]> | undefined {
    if (!this.#makeRoom(sum(stretches.map(({ length }) => length)))) return;
    const staged = stretches.map(({ length }) => ({ start: this.#take(length), length }));
    staged.forEach(({ start, length }, i) => this.#copy(stretches[i].start, start, length));
    return new Promise((resolve, reject) => {
      this.#reads.push({ end: this.pool.queue.posted, staged, resolve, reject });
      if (!this.#isCollecting) void this.#collect();
    });
  }

  #makeRoom(length: number): boolean {
    if (!this.pool.isIdle && length <= STAGED_WORDS / 4 && this.#used + length <= STAGED_WORDS) return true;
    this.pool.finish();
    this.#settle();
    this.#used = 0;
    return false;
  }

  #take(length: number): number {
    return this.stagingStart + (this.#used += length) - length;
  }

  #copy(from: number, to: number, length: number): void {
    if (!this.pool.post(0, 'copy', [4 * from, 4 * to, length], 0)) this.words().copyWithin(to, from, from + length);
  }

  #settle(): void {
    while (this.#reads.length > 0 && this.pool.queue.unfinished(this.#reads[0].end) === 0) {
      const { staged, resolve } = this.#reads.shift()!;
      resolve(staged.map((stretch) => copyOf(this.words(), stretch)));
    }
  }

  async #collect(): Promise<void> {
    this.#isCollecting = true;
    try {
      while (this.#reads.length > 0) {
        await this.pauseIfDue();
        for (let i = 0; i < MICROTASKS; i++) await undefined;
        if (this.#reads.length > 0) this.pool.finish(this.#reads[0].end);
        this.#settle();
      }
    } catch (error) {
      for (const { reject } of this.#reads.splice(0)) reject(error);
    }
    this.#isCollecting = false;
  }
}
