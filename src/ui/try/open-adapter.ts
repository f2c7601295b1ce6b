import type { FileEntry } from '@zip.js/zip.js';
import { InputError, messageOf } from '../../core/errors.ts';
import { checkSize } from '../../core/parse.ts';
import { zipLibrary } from '../../core/zip.ts';
import { conversation } from '../state/conversation.svelte.ts';
import { route } from '../state/route.svelte.ts';
import { toasts } from '../state/toasts.svelte.ts';

const CONFIG_FILE = 'adapter_config.json';
const FILES = [CONFIG_FILE, 'adapter_model.safetensors', 'chat_template.jinja'];
const MAX_BYTES = 512 * 2 ** 20;

async function unzipAdapter(archive: File): Promise<File[]> {
  const { BlobReader, BlobWriter, ZipReader } = await zipLibrary();
  const entries = await new ZipReader(new BlobReader(archive), { useWebWorkers: false }).getEntries();
  const folder = entries
    .find(({ filename }) => filename.split('/').at(-1) === CONFIG_FILE)
    ?.filename.slice(0, -CONFIG_FILE.length);
  if (folder === undefined) {
    throw new InputError(`${archive.name} holds no ${CONFIG_FILE}. Choose a zip that “Save for PEFT” made.`);
  }
  const files = [];
  for (const name of FILES) {
    const entry = entries.find(({ filename }) => filename === folder + name) as FileEntry | undefined;
    if (!entry) continue;
    checkSize(`${archive.name}: ${name}`, entry.uncompressedSize, MAX_BYTES);
    files.push(new File([await entry.getData(new BlobWriter())], name));
  }
  return files;
}

/** Loads a saved adapter zip, and shows it under Chat. */
export async function openAdapter(file: File): Promise<void> {
  try {
    const files = await unzipAdapter(file);
    route.go('chat');
    await conversation.loadAdapter(file.name, files);
  } catch (error) {
    const damaged = `${file.name} is damaged, or is not a plain zip file. Save or copy it again.`;
    toasts.alert(error instanceof InputError ? messageOf(error) : damaged);
  }
}
