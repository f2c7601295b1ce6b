import type { KernelName } from '../signatures.ts';
import type { Helper } from './helpers.ts';
import { ARGUMENT_NAMES, KERNEL_NAMES, type Exports } from './instances.ts';
import { SPLITS } from './splits.ts';
import { ThreadTuner } from './thread-tuner.ts';

/** In multiplications: a few µs, which is what handing a part over costs. */
const PART_WORK = 60_000;

type Call = Record<string, number>;

interface AnySplit {
  work(call: Call, ints: Int32Array): number;
  part(call: Call, from: number, to: number, ints: Int32Array): Partial<Call> | undefined;
}

/** Deals a kernel's parts out to the helpers, and does the first itself. */
export class ThreadPool {
  helpedParts = 0;
  readonly #tuner = new ThreadTuner();

  constructor(
    private readonly helpers: readonly Helper[],
    private readonly instances: readonly Exports[],
  ) {}

  /** False, with nothing done, if the call is not worth dividing. `ints` is the memory. */
  run(variant: number, kernel: KernelName, values: number[], ints: Int32Array): boolean {
    const split = SPLITS[kernel] as AnySplit | undefined;
    if (!split) return false;
    const [names, call] = [ARGUMENT_NAMES[kernel], {} as Call];
    for (let i = 0; i < names.length; i++) call[names[i]] = values[i];
    const work = split.work(call, ints);
    if (work < 2 * PART_WORK) return false;

    const start = performance.now();
    const parts = this.#tuner.shares ? Math.min(this.helpers.length + 1, Math.floor(work / PART_WORK)) : 1;
    const partAt = (i: number): number[] | undefined => {
      const changes = split.part(call, i / parts, (i + 1) / parts, ints);
      return changes && names.map((name, j) => changes[name] ?? values[j]);
    };
    const busy = this.helpers.slice(0, parts - 1).filter((helper, i) => {
      const part = partAt(i + 1);
      if (part) helper.post(variant, KERNEL_NAMES.indexOf(kernel), part);
      return part;
    });
    const own = partAt(0);
    if (own) this.instances[variant][kernel](...own);
    for (const helper of busy) this.helpedParts += Number(helper.collect(this.instances));
    if (kernel === 'matmul') this.#tuner.note(work, performance.now() - start);
    return true;
  }

  close(): void {
    for (const helper of this.helpers) helper.close();
  }
}
