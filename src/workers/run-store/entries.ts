/** Lists, renames and deletes stored runs. browser-store.ts writes a run, and run-reader.ts reads one. */
import { askToKeepStorage } from '../keep-storage.ts';
import { keysOf, withDatabase, type StoredExperiment, type StoredRun } from './database.ts';
import { withRunLock } from './locks.ts';

export const CHANGES_CHANNEL = 'gymlet-library';

/** To every tab, this one too. */
export function announceChange(): void {
  const channel = new BroadcastChannel(CHANGES_CHANNEL);
  channel.postMessage(null);
  channel.close();
  askToKeepStorage();
}

const newestFirst = <T extends { created: number }>(items: T[]): T[] => items.sort((a, b) => b.created - a.created);

const allEntries = (): Promise<StoredRun[]> => withDatabase((database) => database.getAll('runs'));

export const listRuns = async (): Promise<StoredRun[]> =>
  newestFirst((await allEntries()).filter(({ deleted }) => !deleted));

export const findRun = (id: string): Promise<StoredRun | undefined> =>
  withDatabase((database) => database.get('runs', id));

export async function amendRun(
  id: string,
  changes: Partial<Pick<StoredRun, 'name' | 'trusted' | 'state' | 'fault' | 'deleted'>>,
): Promise<void> {
  await withDatabase(async (database) => {
    const { store, done } = database.transaction('runs', 'readwrite');
    const amend = store.get(id).then((run) => run && store.put({ ...run, ...changes }));
    await Promise.all([done, amend]);
  });
  announceChange();
}

export async function setDeleted(id: string, isDeleted: boolean): Promise<void> {
  const mark = (): Promise<void> => amendRun(id, { deleted: isDeleted ? Date.now() : undefined });
  await withRunLock(id, () =>
    mark().catch((error: unknown) => {
      // Full storage may refuse even the mark, and deleting is how a person makes room.
      if (!isDeleted) throw error;
      return erase(id);
    }),
  );
  announceChange();
}

/** Frees the room of the runs that were deleted at least so long ago. */
export async function purgeDeleted(milliseconds: number): Promise<void> {
  const due = (await allEntries()).filter(({ deleted = Infinity }) => deleted <= Date.now() - milliseconds);
  for (const { id } of due) await erase(id);
}

async function erase(id: string): Promise<void> {
  await withDatabase(async (database) => {
    const transaction = database.transaction(['runs', 'checkpoints', 'parts', 'groups'], 'readwrite');
    await Promise.all([
      transaction.done,
      transaction.objectStore('runs').delete(id),
      transaction.objectStore('checkpoints').delete(keysOf(id)),
      transaction.objectStore('parts').delete(keysOf(id)),
      transaction.objectStore('groups').delete(keysOf(id)),
    ]);
  });
}

export const listExperiments = (): Promise<StoredExperiment[]> =>
  withDatabase((database) => database.getAll('experiments')).then(newestFirst);

export async function saveExperiment(experiment: StoredExperiment): Promise<void> {
  await withDatabase((database) => database.put('experiments', experiment));
  announceChange();
}

/** Its runs are deleted apart. Saving it again undoes this. */
export async function deleteExperiment(id: string): Promise<void> {
  await withDatabase((database) => database.delete('experiments', id));
  announceChange();
}
