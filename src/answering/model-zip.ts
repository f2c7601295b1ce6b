/** The files that a trained model answers from, out of an exported zip. */
import { zippedFolder, type Files } from '../core/zip.ts';
import { MANIFEST_FILE } from './manifest.ts';

const NEEDED = [
  MANIFEST_FILE,
  'config.json',
  'tokenizer.json',
  'model.safetensors',
  'adapter_config.json',
  'adapter_model.safetensors',
  'chat_template.jinja',
];

/** Undefined if the zip has no manifest. */
export async function zippedModel(archive: Blob, source: string): Promise<Files | undefined> {
  const read = await zippedFolder(MANIFEST_FILE, archive, source);
  if (!read) return;
  const files: Files = {};
  for (const name of NEEDED) {
    const bytes = await read(name);
    if (bytes) files[name] = bytes;
  }
  return files;
}
