/** Files from Hugging Face, fetched once for each commit. Its own client cannot resume a download into a browser's storage. */
import { bytesText } from '../../core/format.ts';
import { cachedFor } from '../../core/memo.ts';
import type { Watchdog } from '../../core/progress.ts';
import { askHub, hubRefusal, keepTrying, notTheFile, tryBriefly, type Hub } from './hub-requests.ts';
import { DEFINING_FILES, resolveRevision, type Revision } from './hub-revision.ts';
import {
  cachedFile,
  folderHolding,
  folderOf,
  isCommit,
  readRecord,
  splitId,
  writeRecord,
  type CachedFile,
} from './model-cache.ts';
import type { ModelFiles } from './model-files.ts';

/** What one command or one action in the page has learned, and need not ask again. */
const learnedFrom = cachedFor<Hub, { revisions: Map<string, Revision>; files: Set<string>; isDown: boolean }>(() => ({
  revisions: new Map(),
  files: new Set(),
  isDown: false,
}));

class Download {
  readonly #folder: string;
  readonly #path: string;

  constructor(
    private readonly hub: Hub,
    private readonly revision: Revision,
    private readonly file: string,
  ) {
    const { repository, revision: name = 'main' } = splitId(revision.id);
    this.#folder = folderOf(revision.id);
    this.#path = `${repository}/resolve/${name}/${file}`;
  }

  async open(): Promise<CachedFile> {
    const settled = await this.#settled();
    if (settled) return settled;
    return this.hub.storage.exclusively(this.#folder, async () => (await this.#settled()) ?? this.#fetch());
  }

  #cached(): Promise<CachedFile | undefined> {
    return cachedFile(this.hub.storage, this.#folder, this.file);
  }

  /** A commit's file never changes. A branch's may, and a 404 may have been a passing fault, so those are asked for again. */
  async #settled(): Promise<CachedFile | undefined> {
    const cached = await this.#cached();
    const { files, isDown } = learnedFrom(this.hub);
    const isFinal = cached?.file && isCommit(splitId(this.revision.id).revision ?? '');
    return isFinal || isDown || this.revision.trustsCache || files.has(this.#path) ? cached : undefined;
  }

  async #fetch(): Promise<CachedFile> {
    const { hub } = this;
    const attempt = (watchdog: Watchdog): Promise<CachedFile> => this.#attempt(watchdog);
    if (await this.#cached()) {
      const fetched = await tryBriefly(hub, attempt).catch(() => hub.signal?.throwIfAborted());
      learnedFrom(hub).isDown ||= !fetched;
      const known = fetched ?? (await this.#cached());
      if (known) return known;
    }
    return keepTrying(hub, this.#path, attempt, () => this.#storedBytes());
  }

  async #storedBytes(): Promise<number> {
    return (await this.hub.storage.open(this.#folder, this.file))?.size ?? 0;
  }

  /** Asks for the rest of a partial file, and for all of it if it has changed since. */
  async #request(signal: AbortSignal): Promise<{ response: Response; kept: number }> {
    const record = await readRecord(this.hub.storage, this.#folder, this.file);
    const kept = record?.state === 'partial' ? await this.#storedBytes() : 0;
    if (kept > 0) {
      const response = await askHub(this.hub, this.#path, { signal, headers: { Range: `bytes=${kept}-` } });
      if (response.status !== 206 && response.status !== 416) return { response, kept: 0 };
      if (response.ok && (response.headers.get('etag') ?? undefined) === record!.etag) return { response, kept };
      await response.body?.cancel();
    }
    return { response: await askHub(this.hub, this.#path, { signal }), kept: 0 };
  }

  async #attempt(watchdog: Watchdog): Promise<CachedFile> {
    const { response, kept } = await this.#request(watchdog.signal);
    try {
      if (!response.ok) await this.#recordAbsence(response.status);
      else if (!(await this.#reuseWeights(response))) await this.#store(response, kept, watchdog);
    } finally {
      if (!response.bodyUsed) await response.body?.cancel();
    }
    const stored = await this.#cached();
    if (!stored) throw notTheFile();
    learnedFrom(this.hub).files.add(this.#path);
    return stored;
  }

  async #recordAbsence(status: number): Promise<void> {
    const isOptional = !DEFINING_FILES.includes(this.file) && !(await this.#cached())?.file;
    if (status !== 404 || !isOptional) throw hubRefusal(this.file, this.revision.id, status);
    await writeRecord(this.hub.storage, this.#folder, this.file, { state: 'absent' });
  }

  /** Most commits leave the weights as they were, and the entity tag is a hash of their contents. */
  async #reuseWeights({ status, headers }: Response): Promise<boolean> {
    const { storage } = this.hub;
    const etag = headers.get('etag');
    const size = Number(headers.get('content-length'));
    if (status !== 200 || !etag || !this.file.endsWith('.safetensors')) return false;
    const holder = await folderHolding(storage, this.revision.id, this.file, { etag, size });
    if (holder && holder !== this.#folder) {
      await writeRecord(storage, this.#folder, this.file, { state: 'whole', size, etag, holder });
    }
    return holder !== undefined;
  }

  async #store(response: Response, kept: number, watchdog: Watchdog): Promise<void> {
    const { storage, report } = this.hub;
    const etag = response.headers.get('etag') ?? undefined;
    const total = kept + Number(response.headers.get('content-length'));
    await storage.checkRoom(total - kept, `${this.file} of ${splitId(this.revision.id).repository}`);
    const writer = await storage.write(this.#folder, this.file, kept);
    let size = kept;
    try {
      await writeRecord(storage, this.#folder, this.file, { state: 'partial', etag });
      const reader = response.body!.getReader();
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        writer.append(part.value);
        size += part.value.length;
        watchdog.feed();
        const known = total >= size;
        report?.({
          text: `Downloading ${this.file}${known ? `, ${bytesText(total)}` : ''}`,
          share: known ? size / total : undefined,
        });
      }
    } finally {
      writer.close();
    }
    await writeRecord(storage, this.#folder, this.file, { state: 'whole', size, etag });
  }
}

/** `isStored` says that `id` comes from a run that has already been trained. */
export function hubFiles(id: string, hub: Hub, isStored = false): ModelFiles {
  async function revision(): Promise<Revision> {
    const { revisions } = learnedFrom(hub);
    const key = `${id} ${isStored}`;
    if (!revisions.has(key)) revisions.set(key, await resolveRevision(hub, id, isStored));
    return revisions.get(key)!;
  }
  return {
    name: id,
    pinnedName: async () => (await revision()).id,
    open: async (file) => (await new Download(hub, await revision(), file).open()).file,
  };
}
