/** Downloaded models: a folder each, in which every file has a record beside it. */
import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { decodeText } from '../../core/parse.ts';
import { jsonBytes } from '../hugging-face.ts';
import type { StoredFile } from './model-files.ts';

export interface FileWriter {
  append(bytes: Uint8Array): void;
  close(): void;
}

/** The disk under Node, and the origin's private file system in the page. */
export interface CacheStorage {
  folders(): Promise<string[]>;
  files(folder: string): Promise<string[]>;
  open(folder: string, file: string): Promise<StoredFile | undefined>;
  /** Keeps the file's first `kept` bytes. */
  write(folder: string, file: string, kept: number): Promise<FileWriter>;
  remove(folder: string): Promise<void>;
  /** Waits for any other tab or process that is at work on this folder. */
  exclusively<T>(folder: string, work: () => Promise<T>): Promise<T>;
}

const RECORD_SUFFIX = '.record.json';

const recordSchema = z.object({
  format: z.literal(1),
  state: z.enum(['absent', 'partial', 'whole']),
  /** Of a whole file. */
  size: z.int().optional(),
  etag: z.string().optional(),
});
type FileRecord = Omit<z.infer<typeof recordSchema>, 'format'>;

export interface CachedModel {
  id: string;
  bytes: number;
  /** Whether every download that was begun has ended. */
  whole: boolean;
}

/** `owner/name`, and perhaps `@` and a branch, tag or commit. */
export const isModelId = (text: string): boolean => /^\w[\w.-]{0,95}\/\w[\w.-]{0,95}(@\w[\w.-]{0,63})?$/.test(text);

/** No id has a plus sign. */
export const folderOf = (id: string): string => id.replace('/', '+');

/** Undefined if there is none, or if a crash left it unreadable. */
export async function readRecord(storage: CacheStorage, folder: string, file: string): Promise<FileRecord | undefined> {
  const stored = await storage.open(folder, file + RECORD_SUFFIX);
  try {
    return stored && recordSchema.parse(JSON.parse(decodeText(await stored.read(0, stored.size))));
  } catch {
    return undefined;
  }
}

export async function writeRecord(
  storage: CacheStorage,
  folder: string,
  file: string,
  record: FileRecord,
): Promise<void> {
  const writer = await storage.write(folder, file + RECORD_SUFFIX, 0);
  try {
    writer.append(jsonBytes({ format: 1, ...record }));
  } finally {
    writer.close();
  }
}

/** Leaves out a model of which only the config was fetched, to see whether it fits. */
export async function listModels(storage: CacheStorage): Promise<CachedModel[]> {
  const models: CachedModel[] = [];
  for (const folder of (await storage.folders()).sort()) {
    const files = (await storage.files(folder)).filter((file) => !file.endsWith(RECORD_SUFFIX));
    if (files.every((file) => file === 'config.json')) continue;
    const sizes = await Promise.all(files.map(async (file) => (await storage.open(folder, file))?.size ?? 0));
    const records = await Promise.all(files.map((file) => readRecord(storage, folder, file)));
    const hasWeights = files.some((file) => file.endsWith('.safetensors'));
    models.push({
      id: folder.replace('+', '/'),
      bytes: sum(sizes),
      whole: hasWeights && records.every((record) => record?.state === 'whole'),
    });
  }
  return models;
}

export async function deleteModel(storage: CacheStorage, id: string): Promise<void> {
  const folder = folderOf(id);
  if (!isModelId(id) || !(await storage.folders()).includes(folder)) {
    throw new InputError(`${quote(id)} has not been downloaded. Name a model from the list.`);
  }
  await storage.exclusively(folder, () => storage.remove(folder));
}
