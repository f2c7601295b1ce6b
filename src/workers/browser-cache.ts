/** Downloaded models, in the origin's private file system. Only a worker can write there. */
import { InputError } from '../core/errors.ts';
import type { CacheStorage } from '../models/pretrained/model-cache.ts';
import { blobFile } from '../models/pretrained/model-files.ts';
import { checkRoom, outOfSpace } from '../models/webllm/cache.ts';

const ROOT = 'gymlet-models';

/** The DOM's types leave out what only workers have. */
interface SyncAccess {
  write(bytes: Uint8Array, place: { at: number }): number;
  truncate(size: number): void;
  close(): void;
}
type Folder = FileSystemDirectoryHandle & { keys(): AsyncIterable<string> };

async function rootFolder(): Promise<Folder> {
  try {
    return (await (await navigator.storage.getDirectory()).getDirectoryHandle(ROOT, { create: true })) as Folder;
  } catch {
    throw new InputError(
      'This browser offers no storage for downloads here. Use HTTPS and leave private browsing, or choose a folder.',
    );
  }
}

async function folderNamed(name: string, create = false): Promise<Folder> {
  return (await (await rootFolder()).getDirectoryHandle(name, { create })) as Folder;
}

async function namesIn(folder: Folder): Promise<string[]> {
  const names = [];
  for await (const name of folder.keys()) names.push(name);
  return names;
}

function explain(error: unknown, file: string): never {
  throw (error as Error).name === 'QuotaExceededError' ? outOfSpace(file) : error;
}

export const browserCache: CacheStorage = {
  folders: async () => namesIn(await rootFolder()),
  files: async (folder) => ((await browserCache.folders()).includes(folder) ? namesIn(await folderNamed(folder)) : []),
  async open(folder, file) {
    try {
      return blobFile(await (await (await folderNamed(folder)).getFileHandle(file)).getFile(), file);
    } catch (error) {
      if ((error as Error).name !== 'NotFoundError') throw error;
    }
  },
  async write(folder, file, kept) {
    const access = await folderNamed(folder, true)
      .then((opened) => opened.getFileHandle(file, { create: true }))
      .then((handle) =>
        (handle as unknown as { createSyncAccessHandle(): Promise<SyncAccess> }).createSyncAccessHandle(),
      )
      .catch((error: unknown) => explain(error, file));
    access.truncate(kept);
    let at = kept;
    return {
      append(bytes) {
        try {
          if (access.write(bytes, { at }) !== bytes.length) throw outOfSpace(file);
          at += bytes.length;
        } catch (error) {
          explain(error, file);
        }
      },
      close: () => access.close(),
    };
  },
  remove: async (folder) => (await rootFolder()).removeEntry(folder, { recursive: true }),
  checkRoom,
  exclusively: (folder, work) => navigator.locks.request(`${ROOT}/${folder}`, work),
};
