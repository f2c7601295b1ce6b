/** Downloaded models: a folder for each commit, in which every file has a record beside it. */
import { z } from 'zod';
import { groupBy, sum } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { jsonBytes } from '../hugging-face.ts';
import type { StoredFile } from './model-files.ts';

export interface FileWriter {
  append(bytes: Uint8Array): void;
  close(): void;
}

/** The disk under Node, and the origin's private file system in the page. */
export interface CacheStorage {
  folders(): Promise<string[]>;
  /** None for a folder that is not there. */
  files(folder: string): Promise<string[]>;
  open(folder: string, file: string): Promise<StoredFile | undefined>;
  /** Keeps the file's first `kept` bytes. */
  write(folder: string, file: string, kept: number): Promise<FileWriter>;
  remove(folder: string): Promise<void>;
  /** Throws if so many more bytes do not fit. */
  checkRoom(bytes: number, what: string): Promise<void>;
  /** Waits for any other tab or process that is at work on this folder. */
  exclusively<T>(folder: string, work: () => Promise<T>): Promise<T>;
}

/** Format 1 has no commits and no holders, and keeps a branch's files in the folder named for the branch. */
const CACHE_FORMAT = 2;
const RECORD_SUFFIX = '.record.json';
/** In a branch's folder. */
const COMMITS_FILE = `commits${RECORD_SUFFIX}`;
const MAX_COMMITS = 20;
const OPENING_BYTES = 256;

const recordSchema = z.object({
  format: z.literal([1, CACHE_FORMAT]),
  state: z.enum(['absent', 'partial', 'whole']),
  /** Of a whole file. */
  size: z.int().optional(),
  etag: z.string().optional(),
  /** The folder of another commit, which has the same file. */
  holder: z
    .string()
    .regex(/^\w[\w.+@-]*$/)
    .optional(),
});
type FileRecord = Omit<z.infer<typeof recordSchema>, 'format'>;

export const isCommit = (revision: string): boolean => /^[0-9a-f]{40}$/.test(revision);

const commitsSchema = z.object({ format: z.literal(CACHE_FORMAT), commits: z.array(z.string().refine(isCommit)) });

/** Without `file`, the repository is known to have none. */
export interface CachedFile {
  file?: StoredFile;
}

export interface CachedModel {
  id: string;
  bytes: number;
  /** Whether it can be loaded without the hub. */
  whole: boolean;
  commits?: string[];
}

/** `owner/name`, and perhaps `@` and a branch, tag or commit. */
export const isModelId = (text: string): boolean => /^\w[\w.-]{0,95}\/\w[\w.-]{0,95}(@\w[\w.-]{0,63})?$/.test(text);

export function splitId(id: string): { repository: string; revision?: string } {
  const [repository, revision] = id.split('@');
  return { repository, revision };
}

/** No id has a plus sign. */
export const folderOf = (id: string): string => id.replace('/', '+');
const idOf = (folder: string): string => folder.replace('+', '/');

/** Undefined if there is none, or if a crash left it unreadable. */
async function readStored<T>(schema: z.ZodType<T>, stored?: StoredFile): Promise<T | undefined> {
  try {
    return stored && schema.parse(JSON.parse(new TextDecoder().decode(await stored.read(0, stored.size))));
  } catch {
    return undefined;
  }
}

async function writeStored(storage: CacheStorage, folder: string, file: string, value: object): Promise<void> {
  const writer = await storage.write(folder, file, 0);
  try {
    writer.append(jsonBytes({ format: CACHE_FORMAT, ...value }));
  } finally {
    writer.close();
  }
}

export async function readRecord(storage: CacheStorage, folder: string, file: string): Promise<FileRecord | undefined> {
  return readStored(recordSchema, await storage.open(folder, file + RECORD_SUFFIX));
}

export function writeRecord(storage: CacheStorage, folder: string, file: string, record: FileRecord): Promise<void> {
  return writeStored(storage, folder, file + RECORD_SUFFIX, record);
}

/** Those that a branch has stood for, the latest first. */
export async function readCommits(storage: CacheStorage, id: string): Promise<string[]> {
  return (await readStored(commitsSchema, await storage.open(folderOf(id), COMMITS_FILE)))?.commits ?? [];
}

export async function rememberCommit(storage: CacheStorage, id: string, commit: string): Promise<void> {
  const earlier = await readCommits(storage, id);
  if (earlier[0] === commit) return;
  const commits = [...new Set([commit, ...earlier])].slice(0, MAX_COMMITS);
  await storage.exclusively(folderOf(id), () => writeStored(storage, folderOf(id), COMMITS_FILE, { commits }));
}

/** A proxy or a network's sign-in page may answer any request with status 200. */
async function startsAsItShould(name: string, file: StoredFile): Promise<boolean> {
  const opening = await file.read(0, Math.min(OPENING_BYTES, file.size));
  const text = new TextDecoder().decode(name.endsWith('.safetensors') ? opening.subarray(8) : opening);
  if (/\.(json|safetensors)$/.test(name)) return /^\s*[{[]/.test(text);
  return !/^\s*<(!doctype|html|head|body|meta|script|title|h1)\b/i.test(text);
}

/** Undefined if it has yet to be downloaded, or is damaged. */
export async function cachedFile(storage: CacheStorage, folder: string, name: string): Promise<CachedFile | undefined> {
  const record = await readRecord(storage, folder, name);
  if (record?.state !== 'whole') return record?.state === 'absent' ? {} : undefined;
  const { holder = folder, size, etag } = record;
  if (holder !== folder && (await readRecord(storage, holder, name))?.etag !== etag) return;
  const file = await storage.open(holder, name);
  return file && file.size === size && (await startsAsItShould(name, file)) ? { file } : undefined;
}

async function foldersOf(storage: CacheStorage, repository: string): Promise<string[]> {
  return (await storage.folders()).filter((folder) => splitId(idOf(folder)).repository === repository);
}

/** The folder of any revision of `id` that has this very file. */
export async function folderHolding(
  storage: CacheStorage,
  id: string,
  name: string,
  { etag, size }: Pick<FileRecord, 'etag' | 'size'>,
): Promise<string | undefined> {
  for (const folder of await foldersOf(storage, splitId(id).repository)) {
    const record = await readRecord(storage, folder, name);
    const isSame = record && !record.holder && record.etag === etag && record.size === size;
    if (isSame && (await cachedFile(storage, folder, name))?.file) return folder;
  }
}

/** Whether it has weights, and every download that was begun has ended. */
export async function holdsModel(storage: CacheStorage, folder: string): Promise<boolean> {
  const records = (await storage.files(folder)).filter((file) => file.endsWith(RECORD_SUFFIX) && file !== COMMITS_FILE);
  const names = records.map((file) => file.slice(0, -RECORD_SUFFIX.length));
  const files = await Promise.all(names.map((name) => cachedFile(storage, folder, name)));
  return files.every(Boolean) && names.some((name, i) => name.endsWith('.safetensors') && files[i]!.file);
}

async function bytesIn(storage: CacheStorage, folder: string): Promise<number> {
  const files = (await storage.files(folder)).filter((file) => !file.endsWith(RECORD_SUFFIX));
  return sum(await Promise.all(files.map(async (file) => (await storage.open(folder, file))?.size ?? 0)));
}

/** One for each repository, with all its revisions. */
export async function listModels(storage: CacheStorage): Promise<CachedModel[]> {
  const models: CachedModel[] = [];
  const ids = (await storage.folders()).sort().map(idOf);
  for (const [id, copies] of groupBy(ids, (copy) => splitId(copy).repository)) {
    const folders = copies.map(folderOf);
    const commits = copies.map((copy) => splitId(copy).revision ?? '').filter(isCommit);
    models.push({
      id,
      bytes: sum(await Promise.all(folders.map((folder) => bytesIn(storage, folder)))),
      whole: (await Promise.all(folders.map((folder) => holdsModel(storage, folder)))).includes(true),
      ...(commits.length > 0 && { commits }),
    });
  }
  return models;
}

/** All of a repository's revisions, or the one that `id` names. */
export async function deleteModel(storage: CacheStorage, id: string): Promise<void> {
  const { repository, revision } = splitId(id);
  const folders = (await foldersOf(storage, repository)).filter((folder) => !revision || folder === folderOf(id));
  if (!isModelId(id) || folders.length === 0) {
    throw new InputError(`${quote(id)} has not been downloaded. Name a model from the list.`);
  }
  for (const folder of folders) await storage.exclusively(folder, () => storage.remove(folder));
}
