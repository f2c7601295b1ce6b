/** Models on disk: a person's folders, and the cache of downloads. */
import {
  closeSync,
  constants,
  existsSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statfsSync,
  statSync,
  writeSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../core/errors.ts';
import { bytesText } from '../core/format.ts';
import { pause, type Watch } from '../core/progress.ts';
import type { CacheStorage, FileWriter } from '../models/pretrained/model-cache.ts';
import type { ModelFiles, StoredFile } from '../models/pretrained/model-files.ts';
import { accessing } from './files.ts';

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

function readPart(path: string, start: number, end: number): Uint8Array {
  const bytes = new Uint8Array(end - start);
  const descriptor = openSync(path, 'r');
  try {
    for (let done = 0; done < bytes.length;) {
      const count = readSync(descriptor, bytes, done, bytes.length - done, start + done);
      if (count === 0) throw new InputError(`${path} changed while it was read. Try again.`);
      done += count;
    }
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}

async function openFile(path: string): Promise<StoredFile | undefined> {
  if (!existsSync(path)) return;
  const { size } = accessing('read', path, () => statSync(path));
  return { size, read: async (start, end) => accessing('read', path, () => readPart(path, start, end)) };
}

export function folderFiles(folder: string): ModelFiles {
  return { name: folder, open: (file) => openFile(join(folder, file)) };
}

/** Keeps the file's first `kept` bytes. */
export function openWriter(folder: string, file: string, kept = 0): FileWriter {
  const path = join(folder, file);
  const descriptor = accessing('write', path, () => {
    mkdirSync(folder, { recursive: true });
    const opened = openSync(path, constants.O_WRONLY | constants.O_CREAT);
    ftruncateSync(opened, kept);
    return opened;
  });
  let size = kept;
  return {
    append: (bytes) =>
      accessing('write', path, () => {
        const start = size;
        while (size < start + bytes.length) size += writeSync(descriptor, bytes, size - start, undefined, size);
      }),
    close: () => closeSync(descriptor),
  };
}

export function cacheFolder({ GYMLET_CACHE, XDG_CACHE_HOME } = process.env): string {
  return GYMLET_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'gymlet');
}

export function diskCache(root: string, { report, signal }: Watch = {}): CacheStorage {
  const names = (path: string): string[] => (isFolder(path) ? accessing('read', path, () => readdirSync(path)) : []);
  return {
    folders: async () => names(root).filter((name) => name.includes('+')),
    files: async (folder) => names(join(root, folder)),
    open: (folder, file) => openFile(join(root, folder, file)),
    write: async (folder, file, kept) => openWriter(join(root, folder), file, kept),
    remove: async (folder) => accessing('write', root, () => rmSync(join(root, folder), { recursive: true })),
    async checkRoom(bytes, what) {
      const { bavail, bsize, blocks } = accessing('read', root, () => statfsSync(root));
      // Some network file systems report no size at all.
      if (blocks === 0 || bytes <= bavail * bsize) return;
      throw new InputError(
        `${root} has no room for the ${bytesText(bytes)} of ${what}. Delete a model with \`gymlet models\`, or set GYMLET_CACHE to another disk.`,
      );
    },
    async exclusively(folder, work) {
      const { default: lockfile } = await import('proper-lockfile');
      const path = join(root, 'locks', folder);
      accessing('write', root, () => mkdirSync(join(root, 'locks'), { recursive: true }));
      // A holder that was asleep for a while may lose its lock. Its download is then no worse off than unlocked.
      const options = { realpath: false, onCompromised: () => undefined };
      for (;;) {
        const release = await lockfile.lock(path, options).catch((error: NodeJS.ErrnoException) => {
          if (error.code !== 'ELOCKED') accessing('write', path, () => rethrow(error));
        });
        if (release) return work().finally(() => release().catch(() => undefined));
        report?.({ text: 'Waiting for another download of this model' });
        await pause(500, signal);
      }
    },
  };
}

function rethrow(error: unknown): never {
  throw error;
}
