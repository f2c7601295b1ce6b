import { wrap, type Remote } from 'comlink';
import { RunError } from '../../core/errors.ts';
import type { Trainer } from '../../workers/trainer.ts';

export interface TrainerWorker {
  /** Comlink alone would wait for ever on a worker that has died. */
  ask<T>(question: (trainer: Remote<Trainer>) => Promise<T>): Promise<T>;
  terminate(): void;
}

export function spawnTrainer(onFailure?: () => void): TrainerWorker {
  const worker = new Worker(new URL('../../workers/trainer.worker.ts', import.meta.url), { type: 'module' });
  const remote = wrap<Trainer>(worker);
  const waiting = new Set<(error: Error) => void>();
  let failure: Error | undefined;
  worker.onerror = (event) => {
    failure = new RunError(
      `The training worker stopped (${event.message ?? 'it could not be loaded'}). Try again, or reload the page.`,
    );
    worker.terminate();
    onFailure?.();
    for (const reject of waiting) reject(failure);
  };
  return {
    ask: (question) =>
      new Promise((resolve, reject) => {
        if (failure) return reject(failure);
        waiting.add(reject);
        question(remote)
          .then(resolve, reject)
          .finally(() => waiting.delete(reject));
      }),
    terminate: () => worker.terminate(),
  };
}

let main: TrainerWorker | undefined;

/** For the runs that a person starts by hand. It starts at first use. */
export const mainTrainer = (): TrainerWorker => (main ??= spawnTrainer(() => (main = undefined)));
