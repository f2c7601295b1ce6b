/** Writes one run to the library. A checkpoint and its entry change in one transaction, or not at all. */
import { InputError } from '../../core/errors.ts';
import { decodeCheckpoint, encodeCheckpoint, type Checkpoint, type History } from '../../training/checkpoint.ts';
import { latestOutcome, progressOf } from '../../training/progress.ts';
import type { CreditedEpisode } from '../../training/shown-group.ts';
import { withDatabase, type RunCard, type Slot, type StoredRun } from './database.ts';
import { packGroup } from './groups.ts';
import { announceChange, readCheckpointBytes } from './library.ts';

export async function readCheckpoint(id: string, slot?: Slot): Promise<Checkpoint> {
  return decodeCheckpoint(await readCheckpointBytes(id, slot), 'The stored run');
}

/** Undefined unless these very weights were measured. */
function measuredNow({ before, metrics, after }: History): number | undefined {
  return (after ?? (metrics.length ? metrics.at(-1)!.heldOut : before))?.success;
}

export class RunKeeper {
  #groupBytes: number;

  constructor(
    private readonly card: RunCard,
    public stored?: StoredRun,
  ) {
    this.#groupBytes = stored?.bytes.groups ?? 0;
  }

  isBest(history: History): boolean {
    return (measuredNow(history) ?? -1) > (this.stored?.best?.success ?? -1);
  }

  /** A group is not worth stopping for. If storage is full, the next checkpoint says so. */
  async keepGroup(iteration: number, group: readonly CreditedEpisode[]): Promise<void> {
    if (!this.stored) return;
    const bytes = packGroup(group);
    await withDatabase((database) => database.put('groups', bytes, [this.card.id, iteration])).then(
      () => (this.#groupBytes += bytes.length),
      () => undefined,
    );
  }

  async save(checkpoint: Checkpoint, state: StoredRun['state']): Promise<void> {
    const { id } = this.card;
    const bytes = encodeCheckpoint(checkpoint);
    const slots: Slot[] = this.isBest(checkpoint.history) ? ['last', 'best'] : ['last'];
    this.stored = await withDatabase(async (database) => {
      const transaction = database.transaction(['runs', 'checkpoints'], 'readwrite', { durability: 'strict' });
      const [runs, checkpoints] = [transaction.objectStore('runs'), transaction.objectStore('checkpoints')];
      const write = async (): Promise<StoredRun> => {
        const found = await runs.get(id);
        if (found && found.revision !== this.stored?.revision) {
          throw new InputError(
            'Another tab has gone on with this run, and its version is kept. Stop here, and open it from Runs.',
          );
        }
        const entry = this.#entry(found, checkpoint, state, slots, bytes.length);
        await Promise.all([runs.put(entry), ...slots.map((slot) => checkpoints.put(bytes, [id, slot]))]);
        return entry;
      };
      return (await Promise.all([transaction.done, write()]))[1];
    });
    announceChange();
  }

  /** `found` has the name, which a person may have changed meanwhile. */
  #entry(
    found: StoredRun | undefined,
    { config, history }: Checkpoint,
    state: StoredRun['state'],
    slots: Slot[],
    size: number,
  ): StoredRun {
    const { metrics, after } = history;
    const last = { iteration: metrics.length, success: latestOutcome(history)?.success };
    const isBest = slots.includes('best');
    return {
      ...this.card,
      created: Date.now(),
      ...found,
      env: config.env.name,
      hasCode: Boolean(config.plugin),
      state: after ? 'finished' : state,
      progress: progressOf(config, metrics),
      last,
      best: isBest ? { ...last, success: last.success! } : found?.best,
      bytes: { last: size, best: isBest ? size : (found?.bytes.best ?? 0), groups: this.#groupBytes },
      revision: (found?.revision ?? 0) + 1,
    };
  }
}
