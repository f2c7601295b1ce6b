/** A hub whose models change, whose answers are wrong, or which cannot be reached. */
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { diskCache } from '../../src/cli/disk-models.ts';
import { hubFiles } from '../../src/models/pretrained/hub.ts';
import { deleteModel, listModels } from '../../src/models/pretrained/model-cache.ts';
import { readOptional } from '../../src/models/pretrained/model-files.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { copyOf, modelFolder } from '../support/pretrained.ts';
import { COMMIT, serve, serveHub } from '../support/servers.ts';

const ID = 'owner/name';
const FILE = 'model.safetensors';
const NEXT_COMMIT = 'd'.repeat(40);
const weightsOf = (family) => new Uint8Array(readFileSync(join(modelFolder(family), FILE)));

/** Each call of `files` is a new command, with the same cache. */
async function setUp(options = {}, root = scratchFolder()) {
  const folder = copyOf(modelFolder());
  const hub = await serveHub(folder, options);
  const note = vi.fn();
  const storage = diskCache(root);
  const files = (id = ID, changes = {}, isStored = false) =>
    hubFiles(id, { storage, endpoint: hub.url, retryMilliseconds: 1, note, ...changes }, isStored);
  const read = (file = FILE, ...rest) => readOptional(files(...rest), file);
  const change = () => cpSync(join(modelFolder('qwen2'), FILE), join(folder, FILE));
  return { hub, options, root, storage, note, files, read, change };
}

const failing = (status) => (_, response) => response.writeHead(status).end();

describe('when main moves on', () => {
  it('a new command gets the new weights, and a pinned one keeps the old', async () => {
    const { options, storage, files, read, change } = await setUp();
    const begun = files();
    expect(await begun.pinnedName()).toBe(`${ID}@${COMMIT}`);
    change();
    Object.assign(options, { commit: NEXT_COMMIT, earlier: { [COMMIT]: modelFolder() } });
    expect(await readOptional(begun, FILE)).toEqual(weightsOf('smollm'));
    expect(await read()).toEqual(weightsOf('qwen2'));
    expect(await read(FILE, `${ID}@${COMMIT}`)).toEqual(weightsOf('smollm'));

    expect(await listModels(storage)).toMatchObject([{ id: ID, whole: true, commits: [COMMIT, NEXT_COMMIT] }]);
    await deleteModel(storage, `${ID}@${COMMIT}`);
    expect(await listModels(storage)).toMatchObject([{ commits: [NEXT_COMMIT] }]);
    await deleteModel(storage, ID);
    expect(await storage.folders()).toEqual([]);
  });

  it('weights that stayed the same are kept once, and outlive their first commit', async () => {
    const { options, storage, read } = await setUp();
    await read();
    options.commit = NEXT_COMMIT;
    expect(await read()).toEqual(weightsOf('smollm'));
    expect(await listModels(storage)).toMatchObject([{ bytes: weightsOf('smollm').length }]);
    await deleteModel(storage, `${ID}@${COMMIT}`);
    expect(await read()).toEqual(weightsOf('smollm'));
  });

  it('a mirror that names no commits is asked again', async () => {
    const { files, read, change } = await setUp({ commit: '' });
    expect([await files().pinnedName(), await read()]).toEqual([ID, weightsOf('smollm')]);
    change();
    expect(await read()).toEqual(weightsOf('qwen2'));
  });

  it('a run that was stored without a commit keeps the download that it was trained on', async () => {
    const { options, read, change } = await setUp({ commit: '' });
    await read();
    change();
    options.commit = NEXT_COMMIT;
    expect(await read()).toEqual(weightsOf('qwen2'));
    expect(await read(FILE, ID, {}, true)).toEqual(weightsOf('smollm'));
  });
});

it.each([
  ['is down', failing(503)],
  ['limits requests', failing(429)],
  ['hides behind a sign-in page', (_, response) => response.setHeader('content-type', 'text/html').end('Sign in')],
  ['never answers', () => true],
])('uses the newest whole download, and says so, when the hub %s', async (_, fault) => {
  const { options, note, files, read } = await setUp();
  await Promise.all([read(), read('nothing.json')]);
  options.commit = NEXT_COMMIT;
  await read('config.json');
  options.fault = fault;
  const patience = { stallSeconds: 0.2 };
  expect(await readOptional(files(ID, patience), FILE)).toEqual(weightsOf('smollm'));
  expect(note.mock.calls).toEqual([[expect.stringContaining(`Using the download of ${ID}@${COMMIT}`)]]);
  expect(await read('nothing.json', `${ID}@${COMMIT}`, patience)).toBeUndefined();
});

describe('a wrong answer', () => {
  const PAGE = '<!DOCTYPE html><html>Sign in</html>';

  it('of 404 is not remembered for good', async () => {
    const { options, storage, read } = await setUp();
    options.fault = (file, response) => file === FILE && response.writeHead(404).end();
    expect(await read()).toBeUndefined();
    expect(await listModels(storage)).toMatchObject([{ id: ID, whole: false }]);
    options.fault = undefined;
    expect(await read()).toEqual(weightsOf('smollm'));
  });

  it.each([FILE, 'tokenizer.json', 'chat_template.jinja'])('of a web page is never taken for %s', async (wanted) => {
    const { options, root, read } = await setUp();
    options.fault = (file, response) => file === wanted && response.end(PAGE);
    await expect(read(wanted)).rejects.toThrow(/Cannot download.*sign-in page/);
    options.fault = undefined;
    const bytes = new Uint8Array(readFileSync(join(modelFolder(), wanted)));
    expect(await read(wanted)).toEqual(bytes);
    writeFileSync(join(root, `owner+name@${COMMIT}`, wanted), PAGE.padEnd(bytes.length));
    expect(await read(wanted)).toEqual(bytes);
  });
});

it.each([
  [{ ratelimit: '"resolvers";r=0;t=280' }, 1, '4 min 40 s'],
  [{ 'retry-after': '90' }, 2, '1 min 30 s'],
  [{}, 9, '1 min 0 s'],
])('waits out a limit on requests with the headers %j', async (headers, refusals, wait) => {
  const { options, read } = await setUp();
  options.fault = (file, response) => file === FILE && refusals-- > 0 && response.writeHead(429, headers).end();
  const report = vi.fn();
  expect(await read(FILE, ID, { report, retryMilliseconds: 0 })).toEqual(weightsOf('smollm'));
  expect(report).toHaveBeenCalledWith({ text: expect.stringContaining(`Asking again in ${wait}`) });
});

it('gives up on a limit that outlasts the hub’s window', async () => {
  const { read } = await setUp({ fault: failing(429) });
  await expect(read(FILE, ID, { retryMilliseconds: 0 })).rejects.toThrow(/status 429.*Give a token/);
});

it('writes nothing of a file for which there is no room', async () => {
  const { options, storage, read } = await setUp();
  options.fault = (file, response) =>
    file === FILE && response.writeHead(200, { 'content-length': 2 ** 52 }).write('.');
  await expect(read()).rejects.toThrow(/no room for the .* of model.safetensors of owner\/name.*GYMLET_CACHE/);
  expect(await listModels(storage)).toMatchObject([{ bytes: 0 }]);
});

it('reads a cache of format 2 without the hub', async () => {
  const { url } = await serve(failing(503));
  const files = hubFiles(ID, { storage: diskCache(fixture('cache-format-2')), endpoint: url });
  expect(await files.pinnedName()).toBe(`${ID}@${NEXT_COMMIT}`);
  expect(await readOptional(files, 'adapter_model.safetensors')).toEqual(
    new Uint8Array(readFileSync(fixture('cache-format-1/owner+name/adapter_model.safetensors'))),
  );
});
