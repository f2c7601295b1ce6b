/** The threads of the CPU engine, and which calls go to them. */
import { range } from '../../core/arrays.ts';
import type { KernelName } from '../signatures.ts';
import { CallQueue, MAX_PARTS, newQueueMemory, QUEUE_LENGTH, type Exports } from './call-queue.ts';

/** The plain kernels, and then the fused ones where the engine has relaxed SIMD. */
export async function instantiate(
  modules: readonly WebAssembly.Module[],
  memory: WebAssembly.Memory,
): Promise<Exports[]> {
  const instances = await Promise.all(modules.map((module) => WebAssembly.instantiate(module, { env: { memory } })));
  return instances.map(({ exports }) => exports as unknown as Exports);
}

export interface HelperSetup {
  modules: WebAssembly.Module[];
  memory: WebAssembly.Memory;
  queue: SharedArrayBuffer;
  scratch: number;
  thread: number;
  threads: number;
}

/** Starts a thread that calls `serveKernels` with the setup, and returns what ends it. */
export type SpawnHelper = (setup: HelperSetup) => () => unknown;

export interface Threads {
  /** With the caller's own. */
  count: number;
  spawn: SpawnHelper;
}

export async function serveKernels({ modules, memory, queue, scratch, thread, threads }: HelperSetup): Promise<never> {
  const instances = await instantiate(modules, memory);
  for (const exports of instances) exports.setScratch(scratch);
  return new CallQueue(queue, instances, thread, threads).serve();
}

/** Of the main thread's time in the queue, over which its waiting is judged. */
const TRIAL_MILLISECONDS = 200;
const MOST_WAITING = 0.35;
const ALONE_MILLISECONDS = 4000;

/**
 * When other programs keep the cores busy, a helper is put to sleep in the middle of its part, and one thread is faster
 * than many. The main thread then waits much of the time, and works alone for a while. No result depends on it.
 */
export class ThreadTuner {
  #milliseconds = 0;
  #waited = 0;
  #aloneUntil = 0;

  sharesAt(now: number): boolean {
    return now >= this.#aloneUntil;
  }

  note(milliseconds: number, waited: number, now: number): void {
    this.#milliseconds += milliseconds;
    this.#waited += waited;
    if (this.#milliseconds < TRIAL_MILLISECONDS) return;
    if (this.#waited > MOST_WAITING * this.#milliseconds) this.#aloneUntil = now + ALONE_MILLISECONDS;
    this.#milliseconds = this.#waited = 0;
  }
}

/** In multiplications: a few µs, which is what handing a part over costs. */
const PART_WORK = 60_000;
/** From this work on a thread has two parts, so that a faster thread can take over one of a slower's. */
const TWO_PARTS_WORK = 2e6;

export class ThreadPool {
  readonly queue: CallQueue;
  readonly #tuner = new ThreadTuner();
  readonly #threads: number;
  readonly #closers: (() => unknown)[];
  #isClosed = false;

  constructor(
    { count: threads, spawn }: Threads,
    instances: readonly Exports[],
    setup: Pick<HelperSetup, 'modules' | 'memory'>,
    newScratch: () => number,
  ) {
    const queue = newQueueMemory();
    this.#threads = threads;
    this.queue = new CallQueue(queue, instances, 0, threads);
    this.#closers = range(threads - 1).map((i) =>
      spawn({ ...setup, queue, scratch: newScratch(), thread: i + 1, threads }),
    );
  }

  get isIdle(): boolean {
    return this.queue.unfinished(this.queue.posted) === 0;
  }

  get shares(): boolean {
    return !this.#isClosed && this.#tuner.sharesAt(performance.now());
  }

  /** False, with nothing done, where the caller had better run the call itself, at once. */
  post(variant: number, kernel: KernelName, args: readonly number[], work: number): boolean {
    const { queue } = this;
    const wanted = Math.floor(work / PART_WORK);
    if (this.isIdle && (wanted < 2 || !this.shares)) return false;
    if (queue.unfinished(queue.posted) === QUEUE_LENGTH) this.finish((queue.posted - QUEUE_LENGTH / 2) | 0);
    const most = work >= TWO_PARTS_WORK * this.#threads ? 2 * this.#threads : this.#threads;
    queue.post(variant, kernel, args, Math.max(1, Math.min(wanted, most, MAX_PARTS)));
    return true;
  }

  /** Works beside the helpers until the calls before number `end` are done. */
  finish(end = this.queue.posted): void {
    // A helper that was ended in the middle of its part would never finish it.
    if (this.#isClosed && this.queue.unfinished(end) > 0) {
      throw new Error('The CPU engine was closed in the middle of a step.');
    }
    const start = performance.now();
    let waited = 0;
    while (this.queue.unfinished(end) > 0) waited += this.queue.finishOne();
    const now = performance.now();
    this.#tuner.note(now - start, waited, now);
    this.queue.checkHealth();
  }

  close(): void {
    this.#isClosed = true;
    for (const close of this.#closers) close();
  }
}
