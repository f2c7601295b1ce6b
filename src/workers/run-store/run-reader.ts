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
