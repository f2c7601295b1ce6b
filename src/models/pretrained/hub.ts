/** Files from Hugging Face, fetched once for each commit. Its own client cannot resume a download into a browser's storage. */
import { causeOf, InputError, RunError } from '../../core/errors.ts';
import { bytesText, duration } from '../../core/format.ts';
import { cachedFor } from '../../core/memo.ts';
import type { Fetch } from '../../core/network.ts';
import { isRecord } from '../../core/parse.ts';
import { retry, withWatchdog, type Watch, type Watchdog } from '../../core/progress.ts';
import {
  cachedFile,
  folderHolding,
  folderOf,
  holdsModel,
  isCommit,
  readCommits,
  readRecord,
  rememberCommit,
  splitId,
  writeRecord,
  type CachedFile,
  type CacheStorage,
} from './model-cache.ts';
import type { ModelFiles } from './model-files.ts';

export const HUGGING_FACE = 'https://huggingface.co';

/** In a row, without a byte gained. */
const MAX_FAILURES = 4;
/** The hub counts requests in windows of five minutes. */
const RATE_LIMIT_SECONDS = 330;
/** For a question that the cache can answer too. */
const BRIEF_SECONDS = 10;

interface Hub extends Watch {
  storage: CacheStorage;
  endpoint: string;
  /** For gated models. It goes to the endpoint alone: `fetch` drops it on a redirect to another origin. */
  token?: string;
  fetch?: Fetch;
  stallSeconds?: number;
  /** How long a second of waiting between tries lasts. */
  retryMilliseconds?: number;
}

class RateLimited extends Error {
  constructor(readonly seconds?: number) {
    super('status 429');
  }
}

const hubAddress = ({ endpoint }: Hub, path: string): string => `${endpoint.replace(/\/+$/, '')}/${path}`;

/** Throws for an answer that another try may mend. */
async function askHub(
  hub: Hub,
  path: string,
  init: { signal: AbortSignal; method?: string; headers?: Record<string, string> },
): Promise<Response> {
  const token = hub.token?.trim();
  // `fetch` would refuse the header, and quote it.
  if (token && /[^!-~]/.test(token)) {
    throw new InputError('The Hugging Face token has an unusual character. Paste it again.');
  }
  const response = await (hub.fetch ?? fetch)(hubAddress(hub, path), {
    ...init,
    cache: 'no-store',
    headers: { ...init.headers, ...(token && { Authorization: `Bearer ${token}` }) },
  });
  const { ok, status, headers } = response;
  const isPage = ok && headers.get('content-type')?.includes('text/html');
  if (!isPage && status !== 429 && status < 500) return response;
  await response.body?.cancel();
  if (status !== 429) throw isPage ? notTheFile() : new Error(`status ${status}`);
  const seconds = headers.get('retry-after') ?? /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1];
  throw new RateLimited(Number(seconds) || undefined);
}

const notTheFile = (): Error => new Error('something else came in its place, such as a network’s sign-in page');

function hubRefusal(file: string, id: string, status: number): InputError {
  return new InputError(
    `The hub did not give ${file} of ${id} (status ${status}). Check the name. ` +
      'A gated or private model needs its licence accepted and a token: HF_TOKEN, or the field in the page.',
  );
}

/** One short try, where the cache has an answer to fall back on. */
function tryBriefly<T>(hub: Hub, attempt: (watchdog: Watchdog) => Promise<T>): Promise<T> {
  return withWatchdog(Math.min(BRIEF_SECONDS, hub.stallSeconds ?? Infinity), hub.signal, attempt);
}

/** Tries for as long as `bytesSoFar` grows, and waits out a limit on the rate of requests. */
function keepTrying<T>(
  hub: Hub,
  path: string,
  attempt: (watchdog: Watchdog) => Promise<T>,
  bytesSoFar = async (): Promise<number> => 0,
): Promise<T> {
  const { signal, report, stallSeconds = 300, retryMilliseconds = 1000 } = hub;
  let failures = 0;
  let mostBytes = 0;
  let limitedSeconds = 0;

  async function backoff(error: unknown): Promise<number> {
    let seconds: number;
    if (error instanceof RateLimited) {
      seconds = Math.min(error.seconds ?? Math.min(60, 1 + limitedSeconds), RATE_LIMIT_SECONDS - limitedSeconds);
      limitedSeconds += seconds;
      report?.({ text: `The hub limits requests. Asking again in ${duration(seconds)}` });
    } else {
      const bytes = await bytesSoFar();
      failures = bytes > mostBytes ? 1 : failures + 1;
      mostBytes = Math.max(mostBytes, bytes);
      seconds = failures;
    }
    if (failures < MAX_FAILURES && seconds > 0) return retryMilliseconds * seconds;
    const remedy = seconds <= 0 ? 'Give a token, which raises the limit,' : 'Check the connection';
    throw new RunError(
      `Cannot download ${hubAddress(hub, path)} (${causeOf(error)}). ${remedy} and try again: it goes on where it stopped.`,
    );
  }

  return retry(() => withWatchdog(stallSeconds, signal, attempt), backoff, signal);
}

/** A repository without one of these is no model at all. */
const DEFINING_FILES = ['config.json', 'adapter_config.json'];

interface Revision {
  /** It ends in a commit, unless the hub names none, or the copy in the cache is from before commits were kept. */
  id: string;
  /** Whether the cache is trusted, and the hub is asked only for what it lacks. */
  trustsCache: boolean;
}

/** Undefined from a mirror that names no commits. */
async function askForCommit(hub: Hub, id: string, signal: AbortSignal): Promise<string | undefined> {
  const { repository, revision = 'main' } = splitId(id);
  let status = 404;
  for (const file of DEFINING_FILES) {
    const response = await askHub(hub, `${repository}/resolve/${revision}/${file}`, { method: 'HEAD', signal });
    const commit = response.headers.get('x-repo-commit') ?? '';
    if (response.ok && isCommit(commit)) return commit;
    status = response.status;
    if (status !== 404) break;
  }
  if (status >= 400) throw hubRefusal(DEFINING_FILES[0], id, status);
  // A redirect to another host loses the header.
  const response = await askHub(hub, `api/models/${repository}/revision/${revision}`, { signal });
  const described: unknown = await response.json().catch(() => undefined);
  return isRecord(described) && typeof described.sha === 'string' && isCommit(described.sha)
    ? described.sha
    : undefined;
}

/** The newest copy with all its weights, or else the newest of any kind. */
async function downloadedCopy({ storage }: Hub, id: string): Promise<string | undefined> {
  const { repository } = splitId(id);
  const copies = [...(await readCommits(storage, id)).map((commit) => `${repository}@${commit}`), id];
  for (const copy of copies) if (await holdsModel(storage, folderOf(copy))) return copy;
  for (const copy of copies) if (await storage.open(folderOf(copy), DEFINING_FILES[0])) return copy;
}

/**
 * Finds the commit that a branch or a tag stands for now, so that all of a model's files come from one commit. A run that was stored
 * without a commit goes on with the download that it was trained on, if that is still there.
 */
async function resolveRevision(hub: Hub, id: string, isStored: boolean): Promise<Revision> {
  const { repository, revision = 'main' } = splitId(id);
  if (isCommit(revision)) return { id, trustsCache: false };
  if (isStored && (await holdsModel(hub.storage, folderOf(id)))) return { id, trustsCache: true };

  const copy = await downloadedCopy(hub, id);
  const ask = ({ signal }: { signal: AbortSignal }): Promise<string | undefined> => askForCommit(hub, id, signal);
  let commit: string | undefined;
  try {
    commit = await (copy ? tryBriefly(hub, ask) : keepTrying(hub, id, ask));
  } catch (error) {
    hub.signal?.throwIfAborted();
    if (!copy) throw error;
    hub.note?.(`Using the download of ${copy}, since the hub did not say whether it has changed: ${causeOf(error)}`);
    return { id: copy, trustsCache: true };
  }
  if (!commit) return { id, trustsCache: false };
  await rememberCommit(hub.storage, id, commit);
  return { id: `${repository}@${commit}`, trustsCache: false };
}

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
