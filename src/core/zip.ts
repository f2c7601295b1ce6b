import type * as Zip from '@zip.js/zip.js';
import { InputError } from './errors.ts';
import { baseName, checkSize } from './parse.ts';
import { pour } from './streams.ts';

/** The most that one array of bytes can hold, with a margin. */
export const MAX_SAVED_BYTES = 4000 * 2 ** 20;
/** For a zip that Gymlet did not write. */
const MAX_FOREIGN_BYTES = 2 ** 30;
const MAX_ENTRIES = 1000;
/** A zip ends with its comment. */
export const OWN_COMMENT = 'A Gymlet run';

/** By path. */
export type Files = Record<string, Uint8Array>;

export type ZippedFile = [name: string, contents: Iterable<Uint8Array> | AsyncIterable<Uint8Array>];

export const zipLibrary = (): Promise<typeof Zip> =>
  import('@zip.js/zip.js/lib/zip-core-native.js') as Promise<typeof Zip>;

/** Weights do not compress, so nothing is compressed. Only one file at a time need be in memory. */
export async function zipFiles(files: Iterable<ZippedFile>, comment = ''): Promise<Blob> {
  const { BlobWriter, ZipWriter } = await zipLibrary();
  const zip = new ZipWriter(new BlobWriter('application/zip'), { level: 0, zip64: false, useWebWorkers: false });
  for (const [name, contents] of files) await pour(contents, ({ body }) => zip.add(name, body!));
  return zip.close(new TextEncoder().encode(comment));
}

export const zipOf = (files: Files, comment?: string): Promise<Blob> =>
  zipFiles(
    Object.entries(files).map(([name, bytes]) => [name, [bytes]]),
    comment,
  );

/** The files beside the one that is named `marker`, by their names in lower case. */
async function entriesBeside(
  marker: string,
  archive: Blob,
  source: string,
): Promise<Map<string, Zip.FileEntry> | undefined> {
  const { BlobReader, ZipReader } = await zipLibrary();
  const entries: { folder: string; name: string; entry: Zip.FileEntry }[] = [];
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
  const found = entries.filter(({ name }) => name === marker);
  if (found.length === 0) return;
  if (found.length > 1) throw new InputError(`${source} holds ${found.length} runs. Zip each run's folder alone.`);
  return new Map(entries.filter(({ folder }) => folder === found[0].folder).map(({ name, entry }) => [name, entry]));
}

/** Undefined for a file that the folder does not have. */
export type ReadFile = (name: string) => Promise<Uint8Array | undefined>;

/** Reads from the folder that holds the file `marker`, wherever that is in the archive. Undefined if none does. */
export async function zippedFolder(marker: string, archive: Blob, source: string): Promise<ReadFile | undefined> {
  function refuse(cause: unknown): never {
    if (cause instanceof InputError) throw cause;
    throw new InputError(`${source} is damaged, or is not a plain zip file. Copy or export it again.`, { cause });
  }
  const isOwn = (await archive.slice(-OWN_COMMENT.length).text()) === OWN_COMMENT;
  checkSize(source, archive.size, isOwn ? MAX_SAVED_BYTES : MAX_FOREIGN_BYTES);
  const { Uint8ArrayWriter } = await zipLibrary();
  const entries = await entriesBeside(marker, archive, source).catch(refuse);
  if (!entries) return;
  let unpacked = 0;
  return async (name) => {
    const entry = entries.get(name);
    if (!entry) return;
    // zip.js stops an entry that grows past the size that it declares.
    unpacked += entry.uncompressedSize;
    checkSize(`The run in ${source}`, unpacked, Math.max(MAX_FOREIGN_BYTES, archive.size));
    return entry.getData(new Uint8ArrayWriter(), { checkSignature: true }).catch(refuse);
  };
}
