/**
 * Threads that take parts of kernels, through a shared memory. A part that its helper has not claimed by the time the
 * main thread is free is done there, so a helper that is late, busy or missing only costs speed.
 */
import { RunError } from '../../core/errors.ts';
import { SIGNATURES, type KernelName } from '../signatures.ts';

export type Exports = Record<KernelName | 'setScratch' | 'setPart', (...args: number[]) => void> &
  Record<'heapStart' | 'scratchBytes', () => number>;

const KERNEL_NAMES = Object.keys(SIGNATURES) as KernelName[];
export const ARGUMENT_NAMES = Object.fromEntries(
  KERNEL_NAMES.map((kernel) => [kernel, Object.keys(SIGNATURES[kernel])]),
);

/** The plain kernels, and then the fused ones where the engine has relaxed SIMD. */
export async function instantiate(
  modules: readonly WebAssembly.Module[],
  memory: WebAssembly.Memory,
): Promise<Exports[]> {
  const instances = await Promise.all(modules.map((module) => WebAssembly.instantiate(module, { env: { memory } })));
  return instances.map(({ exports }) => exports as unknown as Exports);
}

/** The states of a mailbox. */
const IDLE = 0;
const POSTED = 1;
const CLAIMED = 2;
const FAILED = 3;

/** The 32-bit words at the head of a mailbox: the state, the kernel's variant and index, the part, and how many arguments follow. */
const STATE = 0;
const VARIANT = 1;
const KERNEL = 2;
const PART = 3;
const PARTS = 4;
const COUNT = 5;

const HEAD_BYTES = 24;
const MAX_ARGUMENTS = 30;
/** About 100 µs. Kernels follow each other faster than a sleeping thread wakes. */
const SPINS = 30_000;

export interface HelperSetup {
  modules: WebAssembly.Module[];
  memory: WebAssembly.Memory;
  mailbox: SharedArrayBuffer;
  scratch: number;
}

/** Starts a thread that calls `serveKernels` with the setup, and returns what ends it. */
export type SpawnHelper = (setup: HelperSetup) => () => unknown;

function awaitChange(head: Int32Array, from: number): void {
  for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(head, STATE) !== from) return;
  Atomics.wait(head, STATE, from);
}

export function runPart(exports: Exports, kernel: KernelName, args: readonly number[], part = 0, parts = 1): void {
  exports.setPart(part, parts);
  exports[kernel](...args);
}

class Mailbox {
  readonly head: Int32Array;
  readonly values: Float64Array;

  constructor(buffer: SharedArrayBuffer) {
    this.head = new Int32Array(buffer, 0, HEAD_BYTES / 4);
    this.values = new Float64Array(buffer, HEAD_BYTES);
  }

  protected runOn(instances: readonly Exports[]): void {
    const { head, values } = this;
    const args = [];
    for (let i = 0; i < head[COUNT]; i++) args.push(values[i]);
    runPart(instances[head[VARIANT]], KERNEL_NAMES[head[KERNEL]], args, head[PART], head[PARTS]);
  }

  protected announce(state: number): void {
    Atomics.store(this.head, STATE, state);
    Atomics.notify(this.head, STATE);
  }
}

export class Helper extends Mailbox {
  readonly close: () => unknown;

  constructor(spawn: SpawnHelper, setup: Omit<HelperSetup, 'mailbox'>) {
    const mailbox = new SharedArrayBuffer(HEAD_BYTES + 8 * MAX_ARGUMENTS);
    super(mailbox);
    this.close = spawn({ ...setup, mailbox });
  }

  post(variant: number, kernel: number, args: readonly number[], part: number, parts: number): void {
    const { head, values } = this;
    head[PART] = part;
    head[PARTS] = parts;
    head[VARIANT] = variant;
    head[KERNEL] = kernel;
    head[COUNT] = args.length;
    for (let i = 0; i < args.length; i++) values[i] = args[i];
    this.announce(POSTED);
  }

  /** Returns when its part is done, by it or by the caller. Says whether it did the part itself. */
  collect(instances: readonly Exports[]): boolean {
    const { head } = this;
    if (Atomics.compareExchange(head, STATE, POSTED, IDLE) === POSTED) {
      this.runOn(instances);
      return false;
    }
    while (Atomics.load(head, STATE) === CLAIMED) awaitChange(head, CLAIMED);
    if (Atomics.exchange(head, STATE, IDLE) === FAILED) {
      throw new RunError('A thread of the CPU engine failed. Try again.');
    }
    return true;
  }
}

class HelperLoop extends Mailbox {
  serve(instances: readonly Exports[]): never {
    for (;;) {
      const state = Atomics.compareExchange(this.head, STATE, POSTED, CLAIMED);
      if (state !== POSTED) {
        awaitChange(this.head, state);
        continue;
      }
      try {
        this.runOn(instances);
        this.announce(IDLE);
      } catch {
        this.announce(FAILED);
      }
    }
  }
}

export async function serveKernels({ modules, memory, mailbox, scratch }: HelperSetup): Promise<never> {
  const instances = await instantiate(modules, memory);
  for (const exports of instances) exports.setScratch(scratch);
  return new HelperLoop(mailbox).serve(instances);
}

/** How long the faster mode, one thread or many, is kept. This and the next count time in matrix products only. */
const STAY_MILLISECONDS = 1000;
/** How long the other mode is then tried. */
const TRY_MILLISECONDS = 25;
/** Threads must beat one by this much, since they also take a core from whatever else runs. */
const MARGIN = 1.15;

/** When other programs keep the cores busy, one thread is faster than many, so the tuner keeps timing both. No result depends on it. */
export class ThreadTuner {
  shares = true;
  /** The speed-up of many threads over one, smoothed so that one slow moment decides nothing. */
  #gain = 1.5;
  #work = 0;
  #milliseconds = 0;
  /** The rate of the usual mode, while the other is being tried. */
  #usualRate?: number;

  note(work: number, milliseconds: number): void {
    this.#work += work;
    this.#milliseconds += milliseconds;
    if (this.#milliseconds < (this.#usualRate === undefined ? STAY_MILLISECONDS : TRY_MILLISECONDS)) return;
    const rate = this.#work / this.#milliseconds;
    const usual = this.#usualRate;
    this.#work = this.#milliseconds = 0;
    if (usual === undefined) {
      this.#usualRate = rate;
      this.shares = !this.shares;
    } else {
      const shared = this.shares ? rate : usual;
      const alone = this.shares ? usual : rate;
      this.#gain = (this.#gain + shared / alone) / 2;
      this.#usualRate = undefined;
      this.shares = this.#gain > MARGIN;
    }
  }
}

/** In multiplications: a few µs, which is what handing a part over costs. */
const PART_WORK = 60_000;

/** Hands a kernel's parts to the helper threads, and does the first itself. */
export class ThreadPool {
  helpedParts = 0;
  readonly #tuner = new ThreadTuner();

  constructor(
    private readonly helpers: readonly Helper[],
    private readonly instances: readonly Exports[],
  ) {}

  /** False, with nothing done, if the call is not worth dividing. */
  run(variant: number, kernel: KernelName, args: readonly number[], work: number): boolean {
    if (work < 2 * PART_WORK) return false;
    const { helpers, instances } = this;
    const start = performance.now();
    const parts = this.#tuner.shares ? Math.min(helpers.length + 1, Math.floor(work / PART_WORK)) : 1;
    for (let part = 1; part < parts; part++)
      helpers[part - 1].post(variant, KERNEL_NAMES.indexOf(kernel), args, part, parts);
    runPart(instances[variant], kernel, args, 0, parts);
    for (let part = 1; part < parts; part++) this.helpedParts += Number(helpers[part - 1].collect(instances));
    if (kernel === 'matmul') this.#tuner.note(work, performance.now() - start);
    return true;
  }

  close(): void {
    for (const helper of this.helpers) helper.close();
  }
}
