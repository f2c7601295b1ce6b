/**
 * Kernel calls in a memory that threads share. They run in order, and each is divided into parts that any thread may
 * claim. So helpers work while the main thread prepares later calls, and a helper that is late or missing only costs speed.
 */
import { RunError } from '../../core/errors.ts';
import { SIGNATURES, type KernelName } from '../signatures.ts';

export type Exports = Record<KernelName | 'setScratch' | 'setPart', (...args: number[]) => void> &
  Record<'heapStart' | 'scratchBytes', () => number>;

const KERNEL_NAMES = Object.keys(SIGNATURES) as KernelName[];

export function runPart(exports: Exports, kernel: KernelName, args: readonly number[], part = 0, parts = 1): void {
  exports.setPart(part, parts);
  exports[kernel](...args);
}

export const MAX_PARTS = 16;
/** A power of two, since calls are numbered in 32 bits that wrap. */
export const QUEUE_LENGTH = 1024;

/** 32-bit words, each in a cache line of its own. The first two count calls. */
const POSTED = 0;
const FINISHED = 16;
const SLEEPERS = 32;
const HAS_FAILED = 48;
const HELPED_PARTS = 64;
const HEAD_WORDS = 80;

/** The words of a call. A part's claim holds the call's number until a thread takes it, and then one that no call in this place can have. */
const VARIANT = 0;
const KERNEL = 1;
const ARGUMENT_COUNT = 2;
const PARTS = 3;
const PARTS_LEFT = 4;
const CLAIMS = 16;
const ARGUMENTS = CLAIMS + MAX_PARTS;
const CALL_WORDS = ARGUMENTS + 2 * 24;

/** A few hundred µs. Kernels follow each other faster than a sleeping thread wakes. */
const SPINS = 50_000;

const placeOf = (call: number): number => HEAD_WORDS + (call & (QUEUE_LENGTH - 1)) * CALL_WORDS;

export const newQueueMemory = (): SharedArrayBuffer =>
  new SharedArrayBuffer(4 * (HEAD_WORDS + QUEUE_LENGTH * CALL_WORDS));

/** One thread's view. Thread 0 is the main one, and alone posts calls. */
export class CallQueue {
  readonly #words: Int32Array;
  readonly #numbers: Float64Array;

  constructor(
    memory: SharedArrayBuffer,
    private readonly instances: readonly Exports[],
    private readonly thread: number,
    private readonly threads: number,
  ) {
    this.#words = new Int32Array(memory);
    this.#numbers = new Float64Array(memory);
  }

  /** The number that the next call will have. */
  get posted(): number {
    return Atomics.load(this.#words, POSTED);
  }

  get helpedParts(): number {
    return Atomics.load(this.#words, HELPED_PARTS);
  }

  /** How many of the calls before number `end` have yet to finish. */
  unfinished(end: number): number {
    return Math.max(0, (end - Atomics.load(this.#words, FINISHED)) | 0);
  }

  checkHealth(): void {
    if (Atomics.load(this.#words, HAS_FAILED)) throw new RunError('A thread of the CPU engine failed. Try again.');
  }

  /** The queue must have room. */
  post(variant: number, kernel: KernelName, args: readonly number[], parts: number): void {
    const words = this.#words;
    const call = this.posted;
    const at = placeOf(call);
    words[at + VARIANT] = variant;
    words[at + KERNEL] = KERNEL_NAMES.indexOf(kernel);
    words[at + ARGUMENT_COUNT] = args.length;
    words[at + PARTS] = words[at + PARTS_LEFT] = parts;
    for (let i = 0; i < args.length; i++) this.#numbers[(at + ARGUMENTS) / 2 + i] = args[i];
    for (let part = 0; part < parts; part++) words[at + CLAIMS + part] = call;
    this.#announce(POSTED, call + 1);
  }

  /** Does what is unclaimed of the oldest call, and waits for the rest of it. Returns the milliseconds that it slept. */
  finishOne(): number {
    const words = this.#words;
    const call = Atomics.load(words, FINISHED);
    if (call === this.posted) return 0;
    const at = placeOf(call);
    const parts = words[at + PARTS];
    // Each thread begins with the same share of the rows every time, which it then finds in its own cache.
    const first = Math.floor((this.thread * parts) / this.threads);
    for (let i = 0; i < parts; i++) {
      const part = (first + i) % parts;
      if (Atomics.compareExchange(words, at + CLAIMS + part, call, call - 1) === call) this.#run(call, part);
    }
    return this.#awaitChange(FINISHED, call);
  }

  serve(): never {
    for (;;) {
      this.#awaitChange(POSTED, Atomics.load(this.#words, FINISHED));
      this.finishOne();
    }
  }

  #run(call: number, part: number): void {
    const words = this.#words;
    const at = placeOf(call);
    const args = [];
    for (let i = 0; i < words[at + ARGUMENT_COUNT]; i++) args.push(this.#numbers[(at + ARGUMENTS) / 2 + i]);
    try {
      runPart(this.instances[words[at + VARIANT]], KERNEL_NAMES[words[at + KERNEL]], args, part, words[at + PARTS]);
    } catch {
      Atomics.store(words, HAS_FAILED, 1);
    }
    if (this.thread > 0) Atomics.add(words, HELPED_PARTS, 1);
    if (Atomics.sub(words, at + PARTS_LEFT, 1) === 1) this.#announce(FINISHED, call + 1);
  }

  #announce(word: number, value: number): void {
    Atomics.store(this.#words, word, value);
    if (Atomics.load(this.#words, SLEEPERS) > 0) Atomics.notify(this.#words, word);
  }

  /** Returns the milliseconds that it slept. */
  #awaitChange(word: number, from: number): number {
    const words = this.#words;
    for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(words, word) !== from) return 0;
    const start = performance.now();
    Atomics.add(words, SLEEPERS, 1);
    Atomics.wait(words, word, from);
    Atomics.sub(words, SLEEPERS, 1);
    return performance.now() - start;
  }
}
