/** A run as one file: its folder, zipped. */
import type { FileEntry } from '@zip.js/zip.js';
import { sum } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { baseName, checkSize } from '../../core/parse.ts';
import { withoutLocalPaths } from '../config/local-paths.ts';
import { decodeCheckpoint, MAX_SAVED_BYTES, type Checkpoint } from './checkpoint.ts';
import { BEST_FILE, CHECKPOINT_FILE, runFiles } from './run-files.ts';
import { loadRun, type SavedRun } from './saved-run.ts';
import { zipFiles, zipLibrary } from './zip.ts';

/** For a zip that Gymlet did not write. */
const MAX_FOREIGN_BYTES = 2 ** 30;
const MAX_ENTRIES = 1000;
/** A zip ends with its comment. */
const COMMENT = 'A Gymlet run';

export const portable = (checkpoint: Checkpoint): Checkpoint => ({
  ...checkpoint,
  config: withoutLocalPaths(checkpoint.config),
});

export async function packRun(
  last: Checkpoint,
  best?: Checkpoint,
  others: Record<string, Uint8Array> = {},
): Promise<Blob> {
  const files = { ...runFiles(portable(last), best && portable(best)), ...others };
  // The largest adapters leave no room for a second checkpoint.
  if (sum(Object.values(files).map(({ length }) => length)) > 0.99 * MAX_SAVED_BYTES) delete files[BEST_FILE];
  return zipFiles(
    Object.entries(files).map(([name, bytes]) => [name, [bytes]]),
    COMMENT,
  );
}

/** The files beside the one checkpoint in the archive, by their names in lower case. */
async function runEntries(archive: Blob, source: string): Promise<Map<string, FileEntry>> {
  const { BlobReader, ZipReader } = await zipLibrary();
  const entries: { folder: string; name: string; entry: FileEntry }[] = [];
  let count = 0;
  for await (const entry of new ZipReader(new BlobReader(archive), { useWebWorkers: false }).getEntriesGenerator()) {
    if (++count > MAX_ENTRIES) {
      throw new InputError(`${source} holds over ${MAX_ENTRIES} files. Zip one run's folder alone.`);
    }
    const name = baseName(entry.filename);
    if (!entry.directory) {
      entries.push({ folder: entry.filename.slice(0, -name.length), name: name.toLowerCase(), entry });
    }
  }
  const found = entries.filter(({ name }) => name === CHECKPOINT_FILE);
  if (found.length === 0) {
    throw new InputError(`${source} holds no ${CHECKPOINT_FILE}. Choose a run that Gymlet exported.`);
  }
  if (found.length > 1) throw new InputError(`${source} holds ${found.length} runs. Zip each run's folder alone.`);
  return new Map(entries.filter(({ folder }) => folder === found[0].folder).map(({ name, entry }) => [name, entry]));
}

/** Undefined for a file that the run's folder does not have. */
export type ReadFile = (name: string) => Promise<Uint8Array | undefined>;

export async function zippedRunFiles(archive: Blob, source: string): Promise<ReadFile> {
  function refuse(cause: unknown): never {
    if (cause instanceof InputError) throw cause;
    throw new InputError(`${source} is damaged, or is not a plain zip file. Copy or export it again.`, { cause });
  }
  const isOwn = (await archive.slice(-COMMENT.length).text()) === COMMENT;
  checkSize(source, archive.size, isOwn ? MAX_SAVED_BYTES : MAX_FOREIGN_BYTES);
  const { Uint8ArrayWriter } = await zipLibrary();
  const entries = await runEntries(archive, source).catch(refuse);
  let unpacked = 0;
  async function read(name: string): Promise<Uint8Array | undefined> {
    const entry = entries.get(name);
    if (!entry) return;
    // zip.js stops an entry that grows past the size that it declares.
    unpacked += entry.uncompressedSize;
    checkSize(`The run in ${source}`, unpacked, Math.max(MAX_FOREIGN_BYTES, archive.size));
    return entry.getData(new Uint8ArrayWriter(), { checkSignature: true }).catch(refuse);
  }
  return read;
}

export async function isZip(file: Blob, name: string): Promise<boolean> {
  return /\.zip$/i.test(name) || (await file.slice(0, 4).text()) === 'PK\x03\x04';
}

export async function bytesOf(file: Blob, source: string): Promise<Uint8Array> {
  checkSize(source, file.size, MAX_SAVED_BYTES);
  return new Uint8Array(await file.arrayBuffer());
}

/** From a zip with a run's folder anywhere in it, or from a checkpoint that holds all of its run. */
export async function unpackRun(file: Blob, source: string): Promise<SavedRun> {
  if (!(await isZip(file, source))) return decodeCheckpoint(await bytesOf(file, source), source);
  return loadRun(await zippedRunFiles(file, source), (name) => `${name} in ${source}`);
}
