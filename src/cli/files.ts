import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  opendirSync,
  openAsBlob,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../core/errors.ts';
import { checkSize, decodeText, isTaskFileName, parseJson } from '../core/parse.ts';

export const MEGABYTE = 2 ** 20;
/** It holds whatever files its environment was given. */
export const MAX_CONFIG_BYTES = 400 * MEGABYTE;

const MAX_FOLDER_ENTRIES = 100_000;

const CAUSES: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path',
  EISDIR: 'it is a folder. Name a file',
  ENOTDIR: 'part of the path is a file, not a folder. Check the path',
  EEXIST: 'part of the path is a file, not a folder. Check the path',
  EACCES: 'permission is denied. Check its permissions',
  EPERM: 'it is protected, or another program holds it. Check its permissions, and close that program',
  EBUSY: 'another program holds it. Close that program',
  EROFS: 'the disk is read-only. Choose another place',
  ENOSPC: 'the disk is full. Free some space',
  EDQUOT: 'the disk quota is used up. Free some space',
  EFBIG: 'the system allows no file this large. Raise its limit, or choose another disk',
};

/** Node reads and writes under 2 GB in one call. */
const MAX_CALL_BYTES = 256 * MEGABYTE;
const PART_BYTES = 64 * 1024;
/** On Windows, a virus scanner or an indexer may hold a new file for a moment. */
const HELD_CODES = ['EPERM', 'EACCES', 'EBUSY'];
const RETRY_MILLISECONDS = [10, 20, 50, 100, 200, 400, 800, 1600];

export const causeOfFault = (error: NodeJS.ErrnoException): string => CAUSES[error.code!] ?? messageOf(error);

/** Turns the system's error codes into a message. */
export function accessing<T>(verb: 'read' | 'write', path: string, access: () => T): T {
  try {
    return access();
  } catch (error) {
    const fault = error as NodeJS.ErrnoException;
    if (!fault.code) throw error;
    throw new InputError(`Cannot ${verb} ${path}: ${causeOfFault(fault)}.`);
  }
}

export function withOpenFile<T>(path: string, flags: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Returns the part that was filled, which is all of it unless the file has ended. */
function fill(descriptor: number, bytes: Uint8Array): Uint8Array {
  let length = 0;
  while (length < bytes.length) {
    const count = readSync(descriptor, bytes, length, Math.min(MAX_CALL_BYTES, bytes.length - length), null);
    if (count === 0) break;
    length += count;
  }
  return bytes.subarray(0, length);
}

/** A pipe has no size to check beforehand, so the reading itself stops at the limit. */
export function readBytes(path: string, maxBytes: number): Uint8Array {
  return accessing('read', path, () =>
    withOpenFile(path, 'r', (descriptor) => {
      const { size } = fstatSync(descriptor);
      checkSize(path, size, maxBytes);
      const parts: Uint8Array[] = [];
      let length = 0;
      for (;;) {
        const part = fill(descriptor, Buffer.allocUnsafeSlow(Math.max(size + 1 - length, PART_BYTES)));
        parts.push(part);
        length += part.length;
        checkSize(path, length, maxBytes);
        if (part.length < part.buffer.byteLength) return parts.length === 1 ? part : Buffer.concat(parts);
      }
    }),
  );
}

export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes), path);
}

export function readJson(path: string, maxBytes = MEGABYTE): unknown {
  return parseJson(readText(path, maxBytes), path);
}

/** Node's own recursive `mkdir` reports a read-only disk as a folder that does not exist. */
export function makeFolder(path: string): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    // Another process may have just made it.
    if (!existsSync(path)) throw error;
  }
}

/** Returns when the bytes are on the disk. */
export function writeDurably(path: string, bytes: Uint8Array): void {
  withOpenFile(path, 'w', (descriptor) => {
    for (let done = 0; done < bytes.length;) {
      done += writeSync(descriptor, bytes, done, Math.min(MAX_CALL_BYTES, bytes.length - done));
    }
    fsyncSync(descriptor);
  });
}

export function renamePatiently(from: string, to: string): void {
  for (const milliseconds of RETRY_MILLISECONDS) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (!HELD_CODES.includes((error as NodeJS.ErrnoException).code!)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
    }
  }
  renameSync(from, to);
}

/** A crash at any moment leaves either the old file or the new one. */
export function writeAtomically(path: string, bytes: Uint8Array): void {
  const partial = `${path}.${process.pid}.tmp`;
  accessing('write', path, () => {
    makeFolder(dirname(path));
    try {
      writeDurably(partial, bytes);
      renamePatiently(partial, path);
    } finally {
      if (existsSync(partial)) rmSync(partial);
    }
  });
}

/** All files at or under `path` with this extension, in sorted order. Links are followed, but not round in circles. */
export function findFiles(path: string, extension: string): string[] {
  const visited = new Set<string>();
  let count = 0;
  function namesIn(folder: string): string[] {
    const names = [];
    const listing = opendirSync(folder);
    try {
      for (let entry = listing.readSync(); entry; entry = listing.readSync()) {
        if (++count > MAX_FOLDER_ENTRIES) {
          throw new InputError(
            `${path} holds over ${MAX_FOLDER_ENTRIES.toLocaleString('en')} files and folders. Name a smaller folder.`,
          );
        }
        names.push(entry.name);
      }
    } finally {
      listing.closeSync();
    }
    return names.sort();
  }
  function search(place: string): string[] {
    return accessing('read', place, () => {
      if (!statSync(place).isDirectory()) return [place];
      const real = realpathSync(place);
      if (visited.has(real)) return [];
      visited.add(real);
      return namesIn(place).flatMap((name) => {
        const child = join(place, name);
        const isFolder = statSync(child, { throwIfNoEntry: false })?.isDirectory();
        return isFolder || isTaskFileName(name, extension) ? search(child) : [];
      });
    });
  }
  return search(path);
}

export function openBlob(path: string): Promise<Blob> {
  // A Blob would not say why it cannot be read.
  accessing('read', path, () => withOpenFile(path, 'r', () => undefined));
  return openAsBlob(path);
}
