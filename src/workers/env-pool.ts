import { wrap, type Endpoint, type Remote } from 'comlink';
import { range } from '../core/arrays.ts';
import type { EnvSettings, Observation, StepResult, Task } from '../core/env.ts';
import { RunError } from '../core/errors.ts';
import type { EnvBatch, LocalEnvBatch, Move } from '../training/rollout/env-batch.ts';

/** A Web Worker or a Node thread that exposes a LocalEnvBatch. */
interface EnvWorker {
  endpoint: Endpoint;
  terminate(): unknown;
}

/** Deals environments out to workers in turn, and steps them with one message a worker. */
export class EnvPool implements EnvBatch {
  readonly overlaps = true;
  readonly #workers: EnvWorker[];
  readonly #batches: Remote<LocalEnvBatch>[];
  /** Settings may hold a whole catalogue, so a worker gets them once. */
  readonly #sent = new Map<object, EnvSettings>();
  /** Comlink would wait for ever on a worker that has died. */
  #failure?: RunError;
  readonly #pending = new Set<(failure: RunError) => void>();

  constructor(cores: number, spawn: (onFailure: (cause: string) => void) => EnvWorker) {
    const onFailure = (cause: string): void => {
      this.#failure = new RunError(`An environment worker stopped (${cause}). Try again.`);
      for (const reject of this.#pending) reject(this.#failure);
    };
    // Past four, the messages cost more than the stepping.
    this.#workers = range(Math.min(4, Math.max(2, cores))).map(() => spawn(onFailure));
    this.#batches = this.#workers.map(({ endpoint }) => wrap<LocalEnvBatch>(endpoint));
  }

  reset(settings: EnvSettings, tasks: readonly Task[]): Promise<Observation[]> {
    return this.#deal(range(tasks.length), (batch, slots) => {
      const isNew = this.#sent.get(batch) !== settings;
      this.#sent.set(batch, settings);
      return batch.reset(
        isNew ? settings : undefined,
        slots.map((slot) => tasks[slot]),
      );
    });
  }

  step(moves: readonly Move[]): Promise<StepResult[]> {
    const local = ({ slot, action }: Move): Move => ({ slot: Math.floor(slot / this.#batches.length), action });
    return this.#deal(
      moves.map(({ slot }) => slot),
      (batch, indices) => batch.step(indices.map((i) => local(moves[i]))),
    );
  }

  close(): void {
    for (const worker of this.#workers) worker.terminate();
  }

  /** Calls each worker with the indices of the slots that are its own, and puts the results back in order. */
  #deal<T>(slots: number[], call: (batch: Remote<LocalEnvBatch>, indices: number[]) => Promise<T[]>): Promise<T[]> {
    const results = new Array<T>(slots.length);
    const calls = this.#batches.map(async (batch, worker) => {
      const indices = range(slots.length).filter((i) => slots[i] % this.#batches.length === worker);
      if (indices.length > 0) (await call(batch, indices)).forEach((result, i) => (results[indices[i]] = result));
    });
    return new Promise((resolve, reject) => {
      if (this.#failure) reject(this.#failure);
      this.#pending.add(reject);
      void Promise.all(calls)
        .then(() => resolve(results), reject)
        .finally(() => this.#pending.delete(reject));
    });
  }
}
