/** Reads a run's checkpoints back from browser storage. */
import { InputError } from '../../core/errors.ts';
import { joinBytes } from '../../core/streams.ts';
import type { Checkpoint } from '../../training/files/checkpoint.ts';
import { BEST_FILE, CHECKPOINT_FILE } from '../../training/files/run-files.ts';
import { PART_FILES, type RunSource } from '../../training/files/run-logs.ts';
import { readBest, readCheckpointIn } from '../../training/files/saved-run.ts';
import { keysOf, withDatabase, type Slot } from './database.ts';

const FILES = { last: CHECKPOINT_FILE, best: BEST_FILE };

/** In one transaction, since the run may be training. */
async function storedFiles(id: string, slots: Slot[]): Promise<RunSource> {
  const files = await withDatabase(async (database) => {
    const transaction = database.transaction(['checkpoints', 'parts']);
    const checkpoints = transaction.objectStore('checkpoints');
    const parts = transaction.objectStore('parts');
    const entries = await Promise.all([
      ...slots.map(async (slot) => [FILES[slot], await checkpoints.get([id, slot])] as const),
      ...PART_FILES.map(async (name) => [name, joinBytes(await parts.getAll(keysOf(id, name)))] as const),
    ]);
    return new Map(entries);
  });
  if (!files.get(CHECKPOINT_FILE)) {
    throw new InputError('That run is no longer in browser storage. Import it again, if you exported it.');
  }
  return { read: (name) => files.get(name), pathOf: (name) => `The stored run’s ${name}` };
}

export async function readCheckpoint(id: string): Promise<Checkpoint> {
  return readCheckpointIn(await storedFiles(id, ['last']));
}

export async function readLastAndBest(id: string): Promise<[last: Checkpoint, best?: Checkpoint]> {
  const files = await storedFiles(id, ['last', 'best']);
  const last = readCheckpointIn(files);
  return [last, readBest(files, last)];
}

/** Names a run in a call to a worker. */
export interface RunHandle {
  id: string;
  /** Of the stored entry that the page knows. It is 0 before the first save. */
  revision: number;
  /** Checkpoints that storage refused, which the page holds until there is room. */
  unsaved?: { last: Checkpoint; best?: Checkpoint };
}

export async function lastCheckpointOf({ id, unsaved }: RunHandle): Promise<Checkpoint> {
  return unsaved?.last ?? readCheckpoint(id);
}

/** It must work when storage does not, so a stored best comes along with an unsaved last only if it can be read. */
export async function lastAndBestOf({ id, unsaved }: RunHandle): Promise<[last: Checkpoint, best?: Checkpoint]> {
  if (!unsaved) return readLastAndBest(id);
  const { last, best = (await readLastAndBest(id).catch(() => []))[1] } = unsaved;
  // Another tab may have gone on with the run.
  return [last, best && best.history.metrics.length <= last.history.metrics.length ? best : undefined];
}
