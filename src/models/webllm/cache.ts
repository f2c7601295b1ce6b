/** WebLLM's part of the browser's Cache API. Its libraries stay, because models share them. */
import type { ModelRecord } from '@mlc-ai/web-llm';
import { groupBy, sum } from '../../core/arrays.ts';
import { causeOf, InputError } from '../../core/errors.ts';
import { bytesText } from '../../core/format.ts';
import { pour } from '../../core/streams.ts';
import { jsonBytes } from '../hugging-face.ts';
import type { MergedFile, MergedModel } from '../pretrained/merge.ts';
import type { CachedModel } from '../pretrained/model-cache.ts';
import { shardsOf, type ShardRecord } from './weights.ts';

const MODEL_SCOPE = 'webllm/model';
const CONFIG_SCOPE = 'webllm/config';
const INDEX_FILE = 'tensor-cache.json';
const CONFIG_FILE = 'mlc-chat-config.json';
const TRAINED = 'merged-adapter';

/** As WebLLM completes a record's address. */
function folderOf({ model }: ModelRecord): string {
  const folder = model.endsWith('/') ? model : `${model}/`;
  return /\/resolve\/.+\//.test(folder) ? folder : `${folder}resolve/main/`;
}

const idOf = (url: string): string => /([^/]+)\/resolve\//.exec(url)?.[1] ?? url;

async function cachedOrFetched(scope: string, url: string): Promise<unknown> {
  try {
    const response = (await (await caches.open(scope)).match(url)) ?? (await fetch(url));
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.json();
  } catch (error) {
    throw new Error(`Cannot download ${url}: ${causeOf(error)}`, { cause: error });
  }
}

export async function readIndex(record: ModelRecord): Promise<ShardRecord[]> {
  return ((await cachedOrFetched(MODEL_SCOPE, folderOf(record) + INDEX_FILE)) as { records: ShardRecord[] }).records;
}

export function outOfSpace(what: string): InputError {
  return new InputError(
    `The browser has no room for ${what}. Delete a downloaded model in the Chat view, or leave private browsing.`,
  );
}

export async function checkRoom(bytes: number, name: string): Promise<void> {
  const { quota = Infinity, usage = 0 } = (await navigator.storage?.estimate()) ?? {};
  if (bytes > quota - usage) throw outOfSpace(`the ${bytesText(bytes)} of ${name}`);
}

export async function uncachedBytes(record: ModelRecord, shards: readonly ShardRecord[]): Promise<number> {
  const cached = new Set((await (await caches.open(MODEL_SCOPE)).keys()).map(({ url }) => url));
  return sum(shards.map(({ dataPath, nbytes }) => (cached.has(new URL(dataPath, folderOf(record)).href) ? 0 : nbytes)));
}

export async function listWebLlmModels(): Promise<CachedModel[]> {
  const cache = await caches.open(MODEL_SCOPE);
  const models: CachedModel[] = [];
  for (const [id, requests] of groupBy(await cache.keys(), ({ url }) => idOf(url))) {
    const index = requests.find(({ url }) => url.endsWith(INDEX_FILE));
    const shards: ShardRecord[] = index ? (await (await cache.match(index))!.json()).records : [];
    const sizes = await Promise.all(requests.map(async (request) => (await (await cache.match(request))!.blob()).size));
    const whole =
      index !== undefined && shards.every(({ dataPath }) => requests.some(({ url }) => url.endsWith(dataPath)));
    models.push({ id, bytes: sum(sizes), whole });
  }
  return models;
}

export async function deleteWebLlmModel(id: string): Promise<void> {
  for (const cache of await Promise.all([MODEL_SCOPE, CONFIG_SCOPE].map((scope) => caches.open(scope)))) {
    for (const request of await cache.keys()) if (idOf(request.url) === id) await cache.delete(request);
  }
}

/**
 * Replaces the last one written, and returns the record that loads it. Its address is never asked of any server.
 * `library` is the catalogue's record for the base model, which lends its chat config too.
 */
export async function storeMerged(
  model: MergedModel,
  tokenizer: Uint8Array,
  library: ModelRecord,
): Promise<ModelRecord> {
  const config = await cachedOrFetched(CONFIG_SCOPE, folderOf(library) + CONFIG_FILE);
  const shards = shardsOf(model);
  const records = shards.map(({ record }) => record);
  const folder = `${location.origin}/${TRAINED}/resolve/${crypto.randomUUID()}/`;
  const [weights, configs] = await Promise.all([MODEL_SCOPE, CONFIG_SCOPE].map((scope) => caches.open(scope)));
  const put = (cache: Cache, file: string, parts: MergedFile[1]): Promise<void> =>
    pour(parts, (response) => cache.put(folder + file, response));

  await deleteWebLlmModel(TRAINED);
  await checkRoom(sum(records.map(({ nbytes }) => nbytes)), 'the merged model');
  try {
    for (const { record, parts } of shards) await put(weights, record.dataPath, parts());
    await put(weights, 'tokenizer.json', [tokenizer]);
    await put(configs, CONFIG_FILE, [jsonBytes({ ...(config as object), tokenizer_files: ['tokenizer.json'] })]);
    await put(weights, INDEX_FILE, [
      jsonBytes({ metadata: { ParamSize: sum(records.map((shard) => shard.records.length)) }, records }),
    ]);
  } catch (error) {
    await deleteWebLlmModel(TRAINED);
    throw (error as Error).name === 'QuotaExceededError' ? outOfSpace('the merged model') : error;
  }
  return { ...library, model: folder, model_id: `${library.model_id}-${TRAINED}`, integrity: undefined };
}
