/** Files from Hugging Face, fetched once. Its own client cannot resume a download into a browser's storage. */
import { causeOf, InputError, RunError } from '../../core/errors.ts';
import { bytesText } from '../../core/format.ts';
import { pause, Watchdog, type Watch } from '../../core/progress.ts';
import { folderOf, readRecord, writeRecord, type CacheStorage } from './model-cache.ts';
import type { ModelFiles, StoredFile } from './model-files.ts';

export const HUGGING_FACE = 'https://huggingface.co';

/** In a row, without a byte gained. */
const MAX_FAILURES = 4;
/** A repository without one of these is no model at all, so its absence is not remembered. */
const DEFINING_FILES = ['config.json', 'adapter_config.json'];

interface Hub extends Watch {
  storage: CacheStorage;
  endpoint: string;
  /** For gated models. It goes to the endpoint alone: `fetch` drops it on a redirect to another origin. */
  token?: string;
  stallSeconds?: number;
  retryMilliseconds?: number;
}

class Download {
  readonly #folder: string;
  readonly #url: string;

  constructor(
    private readonly hub: Hub,
    private readonly id: string,
    private readonly file: string,
  ) {
    const [repository, revision = 'main'] = id.split('@');
    this.#folder = folderOf(id);
    this.#url = `${hub.endpoint.replace(/\/+$/, '')}/${repository}/resolve/${revision}/${file}`;
  }

  /** Undefined if that is not known yet. */
  async cached(): Promise<{ file?: StoredFile } | undefined> {
    const record = await readRecord(this.hub.storage, this.#folder, this.file);
    if (record?.state === 'absent') return {};
    const file = record?.state === 'whole' ? await this.#stored() : undefined;
    return file && file.size === record!.size ? { file } : undefined;
  }

  async fetch(): Promise<{ file?: StoredFile }> {
    const { signal, stallSeconds = 300, retryMilliseconds = 1000 } = this.hub;
    for (let failures = 0, most = 0; ;) {
      const watchdog = new Watchdog(stallSeconds, signal);
      try {
        return await this.#attempt(watchdog);
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof InputError) throw error;
        const size = (await this.#stored())?.size ?? 0;
        failures = size > most ? 1 : failures + 1;
        most = Math.max(most, size);
        if (failures === MAX_FAILURES) {
          throw new RunError(
            `Cannot download ${this.#url} (${causeOf(error)}). Check the connection and try again: it goes on where it stopped.`,
          );
        }
      } finally {
        watchdog.stop();
      }
      await pause(retryMilliseconds * failures, signal);
    }
  }

  #stored(): Promise<StoredFile | undefined> {
    return this.hub.storage.open(this.#folder, this.file);
  }

  /** Asks for the rest of a partial file, and for all of it if it has changed since. */
  async #request(signal: AbortSignal): Promise<{ response: Response; kept: number }> {
    const { storage } = this.hub;
    const token = this.hub.token?.trim();
    // `fetch` would refuse the header, and quote it.
    if (token && /[^!-~]/.test(token)) {
      throw new InputError('The Hugging Face token has an unusual character. Paste it again.');
    }
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    const record = await readRecord(storage, this.#folder, this.file);
    const kept = (record && (await this.#stored())?.size) ?? 0;
    if (kept > 0) {
      const response = await fetch(this.#url, { signal, headers: { ...headers, Range: `bytes=${kept}-` } });
      if (response.status !== 206 && response.status !== 416) return { response, kept: 0 };
      if (response.ok && (response.headers.get('etag') ?? undefined) === record!.etag) return { response, kept };
      await response.body?.cancel();
    }
    return { response: await fetch(this.#url, { signal, headers }), kept: 0 };
  }

  async #attempt(watchdog: Watchdog): Promise<{ file?: StoredFile }> {
    const { storage, report } = this.hub;
    const { response, kept } = await this.#request(watchdog.signal);
    if (!response.ok) return this.#refused(response);

    const etag = response.headers.get('etag') ?? undefined;
    const total = kept + Number(response.headers.get('content-length'));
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
    return { file: await this.#stored() };
  }

  async #refused({ status, body }: Response): Promise<{ file?: StoredFile }> {
    await body?.cancel();
    if (status === 404 && !DEFINING_FILES.includes(this.file)) {
      await writeRecord(this.hub.storage, this.#folder, this.file, { state: 'absent' });
      return {};
    }
    if (status === 429 || status >= 500) throw new Error(`status ${status}`);
    throw new InputError(
      `The hub did not give ${this.file} of ${this.id} (status ${status}). Check the name. ` +
        'A gated or private model needs its licence accepted and a token: HF_TOKEN, or the field in the page.',
    );
  }
}

export function hubFiles(id: string, hub: Hub): ModelFiles {
  return {
    name: id,
    async open(file) {
      const download = new Download(hub, id, file);
      const fetchOnce = async (): Promise<{ file?: StoredFile }> => (await download.cached()) ?? download.fetch();
      return ((await download.cached()) ?? (await hub.storage.exclusively(folderOf(id), fetchOnce))).file;
    },
  };
}
