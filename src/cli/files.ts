import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../core/errors.ts';
import { checkSize, decodeText, isTaskFileName, parseJson } from '../core/parse.ts';

export const MEGABYTE = 2 ** 20;
/** It holds whatever files its environment was given. */
export const MAX_CONFIG_BYTES = 400 * MEGABYTE;

const CAUSES: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path',
  EISDIR: 'it is a folder. Name a file',
  ENOTDIR: 'part of the path is a file, not a folder. Check the path',
  EEXIST: 'part of the path is a file, not a folder. Check the path',
  EACCES: 'permission is denied. Check its permissions',
  EROFS: 'the disk is read-only. Choose another place',
  ENOSPC: 'the disk is full. Free some space',
};

/** Turns the system's error codes into a message. */
export function accessing<T>(verb: 'read' | 'write', path: string, access: () => T): T {
  try {
    return access();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    throw new InputError(`Cannot ${verb} ${path}: ${CAUSES[code] ?? messageOf(error)}.`);
  }
}

export function readBytes(path: string, maxBytes: number): Uint8Array {
  return accessing('read', path, () => {
    checkSize(path, statSync(path).size, maxBytes);
    return readFileSync(path);
  });
}

export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes));
}

export function readJson(path: string, maxBytes = MEGABYTE): unknown {
  return parseJson(readText(path, maxBytes), path);
}

/** A crash at any moment leaves either the old file or the new one. */
export function writeAtomically(path: string, bytes: Uint8Array): void {
  accessing('write', path, () => {
    mkdirSync(dirname(path), { recursive: true });
    const descriptor = openSync(`${path}.tmp`, 'w');
    try {
      writeFileSync(descriptor, bytes);
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(`${path}.tmp`, path);
  });
}

/** All files at or under `path` with this extension, in sorted order. Links are followed, but not round in circles. */
export function findFiles(path: string, extension: string, visited = new Set<string>()): string[] {
  return accessing('read', path, () => {
    if (!statSync(path).isDirectory()) return [path];
    const real = realpathSync(path);
    if (visited.has(real)) return [];
    visited.add(real);
    return readdirSync(path)
      .sort()
      .flatMap((name) => {
        const child = join(path, name);
        const isFolder = statSync(child, { throwIfNoEntry: false })?.isDirectory();
        return isFolder || isTaskFileName(name, extension) ? findFiles(child, extension, visited) : [];
      });
  });
}
