/** Zip files as another program would make and read them, without Gymlet's own checks. */
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from '@zip.js/zip.js';

/** `files` holds bytes by name. Level 0 stores them as they are, so a test can find and damage them. */
export async function zipped(files, level = 0) {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { level, zip64: false, useWebWorkers: false });
  for (const [name, bytes] of Object.entries(files)) await zip.add(name, new Uint8ArrayReader(new Uint8Array(bytes)));
  return Buffer.from(await zip.close());
}

/** Each file's bytes, by name. */
export async function unzipped(bytes) {
  const zip = new ZipReader(new Uint8ArrayReader(new Uint8Array(bytes)), {
    checkSignature: true,
    useWebWorkers: false,
  });
  const files = {};
  for (const entry of await zip.getEntries()) files[entry.filename] = await entry.getData(new Uint8ArrayWriter());
  return files;
}
