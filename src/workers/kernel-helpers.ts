import type { SpawnHelper } from '../kernels/wasm/thread-pool.ts';

export function helpersFrom(create: () => Worker): SpawnHelper {
  return (briefing) => {
    const worker = create();
    // The trainer does the work of one that cannot start.
    worker.onerror = (event) => event.preventDefault();
    worker.postMessage(briefing);
    return () => worker.terminate();
  };
}
