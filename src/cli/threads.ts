import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { InputError, quote } from '../core/errors.ts';
import type { Threads } from '../kernels/wasm/thread-pool.ts';

/** Built beside this file; see vite.cli.config.ts. */
const KERNEL_THREAD = 'kernel-thread.js';

export function threadCount(): number {
  const { GYMLET_THREADS: text } = process.env;
  if (!text) return availableParallelism();
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InputError(`GYMLET_THREADS is ${quote(text)}. Set it to a whole number, 1 or more, or unset it.`);
}

/** Undefined where this runs from its sources, which a thread cannot load. */
export function nodeThreads(
  script = new URL(KERNEL_THREAD, import.meta.url),
  count = threadCount(),
): Threads | undefined {
  // Later versions have it without asking.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--experimental-wasm-relaxed-simd');
  if (!existsSync(script)) return;
  return {
    count,
    spawn(workerData) {
      const thread = new Worker(script, { workerData });
      // The main thread does the work of one that cannot start.
      thread.on('error', () => undefined).unref();
      return () => thread.terminate();
    },
  };
}
