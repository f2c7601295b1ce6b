import type * as Zip from '@zip.js/zip.js';
import { pour } from '../../core/streams.ts';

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
