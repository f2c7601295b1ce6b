/**
 * Threads that take parts of kernels, through a shared memory. A part that its helper has not claimed by the time the
 * main thread is free is done there, so a helper that is late, busy or missing only costs speed.
 */
import { RunError } from '../../core/errors.ts';
import { instantiate, KERNEL_NAMES, type Exports } from './instances.ts';

const [IDLE, POSTED, CLAIMED, FAILED] = [0, 1, 2, 3];
/** In a mailbox, which is 32-bit at first: the state, the kernel's variant and index, and how many arguments follow. */
const [STATE, VARIANT, KERNEL, COUNT] = [0, 1, 2, 3];
const [HEAD_BYTES, MAX_ARGUMENTS] = [16, 30];
/** About 100 µs. Kernels follow each other faster than a sleeping thread wakes. */
const SPINS = 30_000;

export interface Briefing {
  modules: WebAssembly.Module[];
  memory: WebAssembly.Memory;
  mailbox: SharedArrayBuffer;
  scratch: number;
}

/** Starts a thread that calls `serveKernels` with the briefing, and returns what ends it. */
export type SpawnHelper = (briefing: Briefing) => () => unknown;

function awaitChange(head: Int32Array, from: number): void {
  for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(head, STATE) !== from) return;
  Atomics.wait(head, STATE, from);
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
    instances[head[VARIANT]][KERNEL_NAMES[head[KERNEL]]](...args);
  }

  protected announce(state: number): void {
    Atomics.store(this.head, STATE, state);
    Atomics.notify(this.head, STATE);
  }
}

export class Helper extends Mailbox {
  readonly close: () => unknown;

  constructor(spawn: SpawnHelper, briefing: Omit<Briefing, 'mailbox'>) {
    const mailbox = new SharedArrayBuffer(HEAD_BYTES + 8 * MAX_ARGUMENTS);
    super(mailbox);
    this.close = spawn({ ...briefing, mailbox });
  }

  post(variant: number, kernel: number, args: readonly number[]): void {
    const { head, values } = this;
    [head[VARIANT], head[KERNEL], head[COUNT]] = [variant, kernel, args.length];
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

class Servant extends Mailbox {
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

export async function serveKernels({ modules, memory, mailbox, scratch }: Briefing): Promise<never> {
  const instances = await instantiate(modules, memory);
  for (const exports of instances) exports.setScratch(scratch);
  return new Servant(mailbox).serve(instances);
}
