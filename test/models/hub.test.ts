import { readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { diskCache } from '../../src/cli/disk-models.ts';
import { hubFiles } from '../../src/models/pretrained/hub.ts';
import { deleteModel, listModels } from '../../src/models/pretrained/model-cache.ts';
import { readOptional } from '../../src/models/pretrained/model-files.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { modelFolder } from '../support/pretrained.ts';
import { COMMIT, serve, serveHub } from '../support/servers.ts';

const ID = 'owner/name';
const FILE = 'model.safetensors';
const WEIGHTS = new Uint8Array(readFileSync(join(modelFolder(), FILE)));

const filesAt = ({ url }, root, { id = ID, isStored = false, ...options } = {}) =>
  hubFiles(id, { storage: diskCache(root), endpoint: url, retryMilliseconds: 1, ...options }, isStored);
const download = (hub, root, options = {}, file = FILE) => readOptional(filesAt(hub, root, options), file);
const downloadsFrom = ({ requests }) => requests.filter(({ method }) => method === 'GET');
const rangesOf = (hub) => downloadsFrom(hub).map(({ headers }) => headers.range);

/** Leaves the first 5000 bytes in a new cache. */
async function cancelledDownload() {
  const root = scratchFolder();
  const controller = new AbortController();
  const watch = { signal: controller.signal, report: () => controller.abort() };
  const hub = await serveHub(modelFolder(), { cutAfter: 5000, hangs: true });
  await expect(download(hub, root, watch)).rejects.toThrow(/abort/i);
  expect(await listModels(diskCache(root))).toEqual([{ id: ID, bytes: 5000, whole: false, commits: [COMMIT] }]);
  return root;
}

it('fetches a file once, for any number of readers, and asks once a command for one that is absent', async () => {
  const hub = await serveHub(modelFolder());
  const root = scratchFolder();
  expect(await Promise.all([download(hub, root), download(hub, root)])).toEqual([WEIGHTS, WEIGHTS]);
  const files = filesAt(hub, root);
  for (let i = 0; i < 2; i++) expect(await files.open('nothing.json')).toBeUndefined();
  expect(downloadsFrom(hub).map(({ url }) => url)).toEqual(
    [FILE, 'nothing.json'].map((file) => `/${ID}/resolve/${COMMIT}/${file}`),
  );
});

it.each([
  ['breaks', {}],
  ['stalls', { hangs: true }],
])('goes on where it stopped when the connection %s, and reports its progress', async (_, fault) => {
  const hub = await serveHub(modelFolder(), { cutAfter: 4000, ...fault });
  const shares = [];
  const options = { stallSeconds: 0.5, report: ({ share }) => shares.push(share) };
  expect(await download(hub, scratchFolder(), options)).toEqual(WEIGHTS);
  expect(rangesOf(hub)).toEqual(expect.arrayContaining(['bytes=4000-', 'bytes=16000-']));
  expect(shares).toEqual(shares.toSorted());
  expect(shares.at(-1)).toBe(1);
});

it.each([
  ['goes on', {}, ['bytes=5000-']],
  ['starts again if the file has changed', { etag: '"two"' }, ['bytes=5000-', undefined]],
  ['starts again if the hub ignores ranges', { ranges: false }, ['bytes=5000-']],
])('after being cancelled, %s', async (_, options, ranges) => {
  const root = await cancelledDownload();
  const hub = await serveHub(modelFolder(), options);
  expect(await download(hub, root)).toEqual(WEIGHTS);
  expect(rangesOf(hub)).toEqual(ranges);
});

it('mends a cached file that was cut short', async () => {
  const hub = await serveHub(modelFolder());
  const root = scratchFolder();
  await download(hub, root);
  truncateSync(join(root, `owner+name@${COMMIT}`, FILE), 100);
  expect(await download(hub, root)).toEqual(WEIGHTS);
});

it('gives up after four failures in a row, and at once when it is refused', async () => {
  const failing = await serve((_, response) => response.writeHead(503).end());
  await expect(download(failing, scratchFolder())).rejects.toThrow(/status 503.*goes on where it stopped/);
  const gated = await serve((_, response) => response.writeHead(401).end());
  await expect(download(gated, scratchFolder(), { token: ' hf_a\n' })).rejects.toThrow(/status 401.*HF_TOKEN/);
  expect([failing.requests.length, gated.requests.map(({ headers }) => headers.authorization)]).toEqual([
    4,
    ['Bearer hf_a'],
  ]);
});

it('keeps the token from a host that the hub redirects to', async () => {
  const mirror = await serveHub(modelFolder());
  const hub = await serve(({ url }, response) => response.writeHead(302, { location: mirror.url + url }).end());
  expect(await download(hub, scratchFolder(), { token: 'hf_a' })).toEqual(WEIGHTS);
  expect([hub, mirror].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer hf_a', undefined]);
});

it('deletes what it lists, and nothing else', async () => {
  const root = await cancelledDownload();
  for (const id of ['owner/other', '..', 'owner/name/..']) {
    await expect(deleteModel(diskCache(root), id)).rejects.toThrow(/has not been downloaded/);
  }
  await deleteModel(diskCache(root), ID);
  expect(await listModels(diskCache(root))).toEqual([]);
});

it('reads a cache of format 1', async () => {
  const root = fixture('cache-format-1');
  const { size } = statSync(join(root, 'owner+name', 'adapter_model.safetensors'));
  const hub = await serve((_, response) => response.writeHead(404).end());
  expect(await listModels(diskCache(root))).toEqual([{ id: ID, bytes: size, whole: true }]);
  for (const isStored of [true, false]) {
    expect(await download(hub, root, { isStored }, 'adapter_model.safetensors')).toHaveLength(size);
    expect(await download(hub, root, { isStored }, 'chat_template.jinja')).toBeUndefined();
    expect(isStored ? hub.requests : downloadsFrom(hub)).toEqual([]);
  }
});
