/** A run as one file: its folder, zipped. */
import { sum } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { checkSize } from '../../core/parse.ts';
import { MAX_SAVED_BYTES, OWN_COMMENT, zipOf, zippedFolder, type ReadFile } from '../../core/zip.ts';
import { withoutLocalPaths } from '../config/local-paths.ts';
import { decodeCheckpoint, type Checkpoint } from './checkpoint.ts';
import { BEST_FILE, CHECKPOINT_FILE, runFiles } from './run-files.ts';
import { loadRun, type SavedRun } from './saved-run.ts';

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
  return zipOf(files, OWN_COMMENT);
}

export async function zippedRunFiles(archive: Blob, source: string): Promise<ReadFile> {
  const read = await zippedFolder(CHECKPOINT_FILE, archive, source);
  if (read) return read;
  throw new InputError(`${source} holds no ${CHECKPOINT_FILE}. Choose a whole run that Gymlet exported.`);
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
