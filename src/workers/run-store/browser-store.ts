/** Writes one run to browser storage. A checkpoint, its parts and its entry change in one transaction, or not at all. */
import { InputError } from '../../core/errors.ts';
import { encodeCheckpoint, type Checkpoint } from '../../training/files/checkpoint.ts';
import { CONFIG_FILE, LOG_FILES, LOGS, newRows, partBytes } from '../../training/files/run-logs.ts';
import { beats, heldOutSuccess } from '../../training/files/saved-run.ts';
import { latestMeasuredAt, latestOutcome, progressOf, type History } from '../../training/history.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import { withDatabase, type RunCard, type StoredRun } from './database.ts';
import { announceChange } from './entries.ts';
import { packGroup, writeReviews, type LatestReviews } from './groups.ts';

interface Saving {
  state: StoredRun['state'];
  /** From 0 to 1. Working it out takes the whole history, and a run that is training knows it. */
  progress?: number;
}

export class BrowserStore {
  groupBytes: number;

  constructor(
    readonly card: RunCard,
    public stored?: StoredRun,
    /** The best checkpoint, while storage has not taken it. The next save brings it along. */
    public unstoredBest?: Checkpoint,
  ) {
    this.groupBytes = stored?.bytes.groups ?? 0;
  }

  isBest(history: History): boolean {
    return beats(history, this.unstoredBest ? heldOutSuccess(this.unstoredBest.history) : this.stored?.best?.success);
  }

  /** A group is not worth stopping for. If storage is full, the next checkpoint says so. */
  async keepGroup(iteration: number, group: readonly CreditedEpisode[]): Promise<void> {
    if (!this.stored) return;
    const bytes = await packGroup(group);
    await withDatabase((database) => database.put('groups', bytes, [this.card.id, iteration])).then(
      () => (this.groupBytes += bytes.length),
      () => undefined,
    );
  }

  async keepReviews(reviews: LatestReviews): Promise<void> {
    if (this.stored) await writeReviews(this.card.id, reviews).catch(() => undefined);
  }

  async save(checkpoint: Checkpoint, saving: Saving): Promise<void> {
    if (this.isBest(checkpoint.history)) this.unstoredBest = checkpoint;
    const { id } = this.card;
    this.stored = await withDatabase(async (database) => {
      const transaction = database.transaction(['runs', 'checkpoints', 'parts'], 'readwrite', { durability: 'strict' });
      const write = async (): Promise<StoredRun> => {
        const found = await transaction.objectStore('runs').get(id);
        if (found && found.revision !== this.stored?.revision) {
          throw new InputError(
            'Another tab has gone on with this run, and its version is kept. Stop here, and Resume goes on from that.',
          );
        }
        const { entry, last, best, parts } = this.#changes(found, checkpoint, saving);
        await Promise.all([
          transaction.objectStore('runs').put(entry),
          transaction.objectStore('checkpoints').put(last, [id, 'last']),
          best && transaction.objectStore('checkpoints').put(best, [id, 'best']),
          ...parts.map(({ file, row, bytes }) => transaction.objectStore('parts').put(bytes, [id, file, row])),
        ]);
        return entry;
      };
      return (await Promise.all([transaction.done, write()]))[1];
    });
    this.unstoredBest = undefined;
    announceChange();
  }

  /** Only what storage lacks. `found` has the name, which a person may have changed meanwhile. */
  #changes(
    found: StoredRun | undefined,
    checkpoint: Checkpoint,
    { state, progress }: Saving,
  ): {
    entry: StoredRun;
    last: Uint8Array;
    best?: Uint8Array;
    parts: { file: string; row: number; bytes: Uint8Array }[];
  } {
    const { config, history } = checkpoint;
    const { added, extents } = newRows(checkpoint, found?.extents);
    const parts = LOGS.filter((log) => added[log].length > 0).map((log) => ({
      file: LOG_FILES[log],
      row: found?.extents?.[log].rows ?? 0,
      bytes: added[log],
    }));
    if (JSON.stringify(extents.env) !== JSON.stringify(found?.extents?.env)) {
      parts.push({ file: CONFIG_FILE, row: 0, bytes: new TextEncoder().encode(JSON.stringify(config)) });
    }

    const last = encodeCheckpoint(checkpoint, extents);
    // The run may have been deleted meanwhile, and its best with it.
    const newBest = this.unstoredBest ?? (beats(history, found?.best?.success) ? checkpoint : undefined);
    const best = newBest === checkpoint ? last : newBest && encodeCheckpoint(newBest, newRows(newBest).extents);
    const bestHistory = newBest?.history;
    const entry: StoredRun = {
      ...this.card,
      created: Date.now(),
      ...found,
      env: config.env.name,
      hasCode: Boolean(config.plugin),
      state: history.after ? 'finished' : state,
      progress: progress ?? progressOf(config, history.metrics),
      last: {
        iteration: history.metrics.length,
        success: latestOutcome(history)?.success,
        measuredAt: latestMeasuredAt(history),
      },
      best: bestHistory
        ? { iteration: bestHistory.metrics.length, success: heldOutSuccess(bestHistory)! }
        : found?.best,
      bytes: {
        last: last.length,
        best: best?.length ?? found?.bytes.best ?? 0,
        parts: partBytes(extents),
        groups: this.groupBytes,
      },
      extents,
      revision: (found?.revision ?? 0) + 1,
    };
    return { entry, last, best, parts };
  }
}
