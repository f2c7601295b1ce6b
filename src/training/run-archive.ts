/** A run as one file: its folder, zipped. */
import { zipSync } from 'fflate';
import { InputError } from '../core/errors.ts';
import { checkSize } from '../core/parse.ts';
import { decodeCheckpoint, type Checkpoint } from './checkpoint.ts';
import { CHECKPOINT_FILE, runFiles } from './run-files.ts';

export const MAX_RUN_BYTES = 2 ** 30;
const MAX_ENTRIES = 1000;

export function packRun(checkpoint: Checkpoint): Uint8Array<ArrayBuffer> {
  return zipSync(runFiles(checkpoint), { level: 0 }) as Uint8Array<ArrayBuffer>;
}

/** fflate checks no checksum, and a changed byte among the weights would show nowhere else. */
async function checkpointIn(archive: Blob, source: string): Promise<Uint8Array> {
  const { BlobReader, Uint8ArrayWriter, ZipReader } = await import('@zip.js/zip.js/lib/zip-core-native.js');
  const found = [];
  let count = 0;
  for await (const entry of new ZipReader(new BlobReader(archive), { useWebWorkers: false }).getEntriesGenerator()) {
    if (++count > MAX_ENTRIES) {
      throw new InputError(`${source} holds over ${MAX_ENTRIES} files. Zip one run's folder alone.`);
    }
    if (!entry.directory && entry.filename.split(/[\\/]/).at(-1)!.toLowerCase() === CHECKPOINT_FILE) found.push(entry);
  }
  if (found.length === 0) {
    throw new InputError(`${source} holds no ${CHECKPOINT_FILE}. Choose a run that Gymlet exported.`);
  }
  if (found.length > 1) throw new InputError(`${source} holds ${found.length} runs. Zip each run's folder alone.`);
  checkSize(`The checkpoint in ${source}`, found[0].uncompressedSize, MAX_RUN_BYTES);
  return found[0].getData(new Uint8ArrayWriter(), { checkSignature: true });
}

/** From a zip with a run's folder anywhere in it, or from a bare checkpoint. */
export async function unpackRun(file: Blob, source: string): Promise<Checkpoint> {
  checkSize(source, file.size, MAX_RUN_BYTES);
  const isZip = /\.zip$/i.test(source) || (await file.slice(0, 4).text()) === 'PK\x03\x04';
  const bytes = isZip
    ? await checkpointIn(file, source).catch((cause: unknown) => {
        if (cause instanceof InputError) throw cause;
        throw new InputError(`${source} is damaged, or is not a plain zip file. Copy or export it again.`, { cause });
      })
    : new Uint8Array(await file.arrayBuffer());
  const checkpoint = decodeCheckpoint(bytes, source);
  const { weights, moment1, moment2 } = checkpoint;
  if ([weights, moment1, moment2].every((values) => values.every(Number.isFinite))) return checkpoint;
  throw new InputError(`${source} is damaged: its weights are not all numbers. Copy or export it again.`);
}
