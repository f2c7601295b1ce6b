import { InputError, messageOf } from '../../core/errors.ts';
import { checkSize, decodeText, parseJson } from '../../core/parse.ts';

/** Read in parts, because a model's file can be larger than any array. */
export interface StoredFile {
  size: number;
  read(start: number, end: number): Promise<Uint8Array>;
}

/** A folder, or a repository on a hub. */
export interface ModelFiles {
  name: string;
  /** On a hub, the id with the commit that its files come from. */
  pinnedName?(): Promise<string>;
  /** Undefined if there is no such file. It may have to be downloaded first. */
  open(file: string): Promise<StoredFile | undefined>;
}

const MAX_TEXT_BYTES = 64 * 2 ** 20;

export const pathIn = ({ name }: ModelFiles, file: string): string => `${name.replace(/[\\/]$/, '')}/${file}`;

export function blobFile(blob: Blob, path: string): StoredFile {
  return {
    size: blob.size,
    async read(start, end) {
      try {
        return new Uint8Array(await blob.slice(start, end).arrayBuffer());
      } catch (error) {
        throw new InputError(`${path} cannot be read (${messageOf(error)}). Choose it again.`);
      }
    },
  };
}

export async function readOptional(
  files: ModelFiles,
  file: string,
  maxBytes = MAX_TEXT_BYTES,
): Promise<Uint8Array | undefined> {
  const stored = await files.open(file);
  if (stored) checkSize(pathIn(files, file), stored.size, maxBytes);
  return stored?.read(0, stored.size);
}

export async function readOptionalJson(files: ModelFiles, file: string): Promise<unknown> {
  const bytes = await readOptional(files, file);
  return bytes && parseJson(decodeText(bytes, pathIn(files, file)), pathIn(files, file));
}

export function missing(files: ModelFiles, file: string): InputError {
  return new InputError(`${files.name} has no ${file}. Name a whole model, as \`save_pretrained\` writes it.`);
}

export async function readJson(files: ModelFiles, file: string): Promise<unknown> {
  const json = await readOptionalJson(files, file);
  if (json === undefined) throw missing(files, file);
  return json;
}

export function filesInMemory(name: string, files: Record<string, Uint8Array>): ModelFiles {
  const stored = (bytes: Uint8Array): StoredFile => ({
    size: bytes.length,
    read: async (start, end) => bytes.slice(start, end),
  });
  return { name, open: async (file) => (Object.hasOwn(files, file) ? stored(files[file]) : undefined) };
}
