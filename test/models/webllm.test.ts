/** WebLLM without its compiled libraries: the real package where it needs none, and a double of its engine. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasModelInCache, prebuiltAppConfig } from '@mlc-ai/web-llm';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { range } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { DEFAULT_MODELS } from '../../src/models/chat/settings.ts';
import { parseBaseConfig, readBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { MergedModel } from '../../src/models/pretrained/merge.ts';
import { readAdapter, readPeftConfig } from '../../src/models/pretrained/peft.ts';
import { readSafetensors } from '../../src/models/safetensors.ts';
import { deleteWebLlmModel, listWebLlmModels, storeMerged } from '../../src/models/webllm/cache.ts';
import { catalogueOf } from '../../src/models/webllm/catalogue.ts';
import { WebLlmEngine } from '../../src/models/webllm/engine.ts';
import { WebLlmChat } from '../../src/models/webllm/webllm-chat.ts';
import { libraryModelOf } from '../../src/models/webllm/weights.ts';
import { HELLO } from '../support/chat.ts';
import { adapterFolder, modelFolder, REAL_SHAPES } from '../support/pretrained.ts';
import { libraryDouble } from '../support/webllm-double.ts';
import { CHAT_CONFIG, indexOf } from '../support/webllm.ts';

const RECORDS = prebuiltAppConfig.model_list;
const DEFAULT = DEFAULT_MODELS.webllm;
const gpuWith = (limits = {}, features = []) => ({
  features: new Set(features),
  limits: {
    maxStorageBuffersPerShaderStage: 10,
    maxComputeWorkgroupStorageSize: 32768,
    maxStorageBufferBindingSize: 2 ** 30,
    maxBufferSize: 2 ** 30,
    ...limits,
  },
});

/** The Cache API, in memory. */
function cachesDouble() {
  const scopes = {};
  return {
    async open(scope) {
      const entries = (scopes[scope] ??= new Map());
      return {
        keys: async () => [...entries.keys()].map((url) => ({ url })),
        match: async (request) => entries.get(request.url ?? request)?.clone(),
        async put(url, response) {
          browser.beforePut(url);
          entries.set(url, new Response(await response.arrayBuffer()));
        },
        delete: async ({ url }) => entries.delete(url),
      };
    },
  };
}

let browser;
beforeEach(() => {
  browser = { gpu: gpuWith(), quota: 1e12, tensorBytes: 400, beforePut() {} };
  vi.stubGlobal('caches', cachesDouble());
  vi.stubGlobal('location', { origin: 'http://localhost' });
  vi.stubGlobal('navigator', {
    gpu: { requestAdapter: async () => browser.gpu },
    storage: { estimate: async () => ({ quota: browser.quota, usage: 0 }) },
  });
  vi.stubGlobal('fetch', async (url) => Response.json(/config/.test(url) ? CHAT_CONFIG : indexOf(browser.tensorBytes)));
});
afterEach(() => vi.unstubAllGlobals());

describe('the catalogue', () => {
  const entry = (id, gpu) => catalogueOf(RECORDS, gpu).find((found) => found.id === id);

  it('has the default model and a library for each family, and they need no f16', () => {
    const libraries = Object.values(REAL_SHAPES).map((config) => libraryModelOf(parseBaseConfig(config, 'config')));
    for (const id of [DEFAULT, ...libraries]) expect(entry(id, gpuWith())).toMatchObject({ id, misfit: undefined });
    expect(entry(DEFAULT).downloadBytes).toBeAllClose(0.85e9, 0.05e9);
    expect(catalogueOf(RECORDS).filter(({ id }) => /embed/.test(id))).toEqual([]);
  });

  it('says why a model cannot run', () => {
    const f16 = DEFAULT.replace('f32', 'f16');
    expect(entry(f16, gpuWith()).misfit).toMatch(/needs shader-f16/);
    expect(entry(f16, gpuWith({}, ['shader-f16'])).misfit).toBeUndefined();
    expect(entry(DEFAULT, gpuWith({ maxStorageBuffersPerShaderStage: 8 })).misfit).toMatch(/10, and this GPU offers 8/);
    expect(entry(DEFAULT, null).misfit).toMatch(/needs WebGPU/);
  });
});

describe('the chat model', () => {
  async function start(options = {}, { id = DEFAULT, signal, timeout = 60 } = {}) {
    const library = libraryDouble(options);
    const workers = [];
    function spawn() {
      const { promise: failure, reject } = deferred();
      const worker = Object.assign(new WebLlmEngine(library), { failure, die: reject, terminate: vi.fn() });
      return workers[workers.push(worker) - 1];
    }
    const chat = await WebLlmChat.open(spawn, id, { timeout, retries: 1 }, { signal });
    const ended = () => workers.map(({ terminate }) => terminate.mock.calls.length);
    return { chat, workers, ended, requests: library.requests, prefilled: library.prefilled };
  }

  function deferred() {
    let reject;
    return { promise: new Promise((_, given) => (reject = given)), reject };
  }

  /** A mishap for the first `times` occasions of one kind. */
  const happening = (kind, times, what) => (now) => (now === kind && times-- > 0 ? what() : undefined);
  const throwing = (name, message) => () => Promise.reject(Object.assign(new Error(message), { name }));
  const never = () => new Promise(() => undefined);

  it.each([DEFAULT, 'Qwen3-0.6B-q4f32_1-MLC'])('reaches every choice from neighbouring seeds, with %s', async (id) => {
    const { chat, requests } = await start({}, { id });
    const choices = ['go', 'say "a|b"', 'C:\\é'];
    const replies = await Promise.all(range(20).map((seed) => chat.reply({ ...HELLO, choices, seed, maxTokens: 1 })));
    expect(new Set(replies)).toEqual(new Set(choices));
    expect(requests[0]).toMatchObject({ top_p: 1, repetition_penalty: 1, frequency_penalty: 0, presence_penalty: 0 });
  });

  it('has its requests checked by WebLLM itself', async () => {
    const messages = [...HELLO.messages, { role: 'assistant', content: 'Hi' }];
    await expect((await start()).chat.reply({ ...HELLO, messages })).rejects.toThrow(/Last message should be from/);
  });

  it('tells a full context from a reply at its limit, and keeps the model loaded', async () => {
    const { chat, ended } = await start({ context: 12 });
    expect(await chat.reply({ ...HELLO, maxTokens: 7 })).toBe('<b>Let ');
    await expect(chat.reply({ ...HELLO, maxTokens: 9 })).rejects.toThrow(ContextOverflow);
    const messages = [{ role: 'user', content: 'x'.repeat(13) }];
    await expect(chat.reply({ ...HELLO, messages })).rejects.toThrow(ContextOverflow);
    expect(ended()).toEqual([0]);
  });

  const QWEN3 = { id: 'Qwen3-0.6B-q4f32_1-MLC' };

  it('allows for Qwen3’s empty thought when a reply reaches its limit', async () => {
    expect(await (await start({}, QWEN3)).chat.reply({ ...HELLO, maxTokens: 3 })).toMatch(/^<b>/);
    const { chat } = await start({ context: 11 }, QWEN3);
    await expect(chat.reply({ ...HELLO, maxTokens: 3 })).rejects.toThrow(ContextOverflow);
  });

  it.each([{}, QWEN3])('reads only the new message of a conversation that goes on, with %j', async (model) => {
    const { chat, prefilled } = await start({}, model);
    const content = await chat.reply({ ...HELLO, maxTokens: 50 });
    await chat.reply({ ...HELLO, messages: [...HELLO.messages, { role: 'assistant', content }, ...HELLO.messages] });
    expect(prefilled).toEqual([1, 1]);
  });

  it('asks for fields without bounds on their lengths', async () => {
    const { chat, requests } = await start();
    await chat.reply({ ...HELLO, fields: [{ name: 'note' }] });
    expect(JSON.parse(requests[0].response_format.schema).properties).toEqual({ note: { type: 'string' } });
  });

  it.each([
    ['a lost device', throwing('ModelNotLoadedError', 'Model not loaded'), /failed 2 times.*GPU was lost/],
    ['a hang', never, /no answer in 0.2 s.*chat.timeout/],
  ])('starts a new worker after %s, but not for ever', async (_, what, message) => {
    const once = await start({ mishap: happening('token', 1, what) }, { timeout: 0.2 });
    expect([await once.chat.reply(HELLO), once.ended()]).toEqual(['<b>Let m', [1, 0]]);
    const always = await start({ mishap: happening('token', 9, what) }, { timeout: 0.2 });
    await expect(always.chat.reply(HELLO)).rejects.toThrow(message);
    expect(always.ended()).toEqual([1, 1]);
  });

  it('notices a worker that dies', async () => {
    const dying = () => (started.workers[0].die(new Error('Out of memory')), never());
    const started = await start({ mishap: happening('token', 1, dying) });
    expect([await started.chat.reply(HELLO), started.ended()]).toEqual(['<b>Let m', [1, 0]]);
  });

  it('is cancelled during a load or a prefill, and loads again when next asked', async () => {
    const loading = new AbortController();
    const writing = new AbortController();
    const stuck = (kind, controller) => ({ mishap: happening(kind, 1, () => (controller.abort(), never())) });
    await expect(start(stuck('load', loading), loading)).rejects.toThrow(/abort/i);
    const { chat, ended } = await start(stuck('token', writing));
    await expect(chat.reply({ ...HELLO, signal: writing.signal })).rejects.toThrow(/abort/i);
    expect([await chat.reply(HELLO), ended()]).toEqual(['<b>Let m', [1, 0]]);
  });

  it.each([
    ['too little storage', { quota: 100 }, /no room for the .* of Qwen2.5/],
    [
      'too large a tensor',
      { tensorBytes: 2 ** 28, gpu: gpuWith({ maxStorageBufferBindingSize: 2 ** 29 }) },
      /tensor of/,
    ],
    ['no GPU', { gpu: null }, /needs WebGPU/],
  ])('refuses %s before it downloads any weights', async (_, changes, message) => {
    Object.assign(browser, changes);
    const mishap = vi.fn();
    await expect(start({ mishap })).rejects.toThrow(message);
    expect(mishap).not.toHaveBeenCalled();
  });

  it('explains a quota that runs out in mid-download, and an unknown model', async () => {
    const mishap = happening('load', 1, throwing('QuotaExceededError', 'Failed to execute add'));
    await expect(start({ mishap })).rejects.toThrow(/no room for Qwen2.5.*Delete a downloaded model/);
    await expect(start({}, { id: 'gpt-9' })).rejects.toThrow(/no chat model "gpt-9"/);
  });
});

describe('a merged adapter', () => {
  async function store(name) {
    const files = folderFiles(modelFolder(name));
    const adapter = await readAdapter(folderFiles(adapterFolder(name)), (await readBaseConfig(files)).shape);
    return storeMerged(await MergedModel.open(files, adapter), new Uint8Array([1]), RECORDS[0]);
  }

  /** From the description of the format alone. */
  async function readBack({ model }) {
    const cache = await caches.open('webllm/model');
    const tensors = {};
    for (const shard of (await (await cache.match(`${model}tensor-cache.json`)).json()).records) {
      const bytes = await (await cache.match(model + shard.dataPath)).arrayBuffer();
      expect(bytes.byteLength).toBe(shard.nbytes);
      for (const { name, shape, dtype, format, byteOffset, nbytes } of shard.records) {
        expect([dtype, format]).toEqual(['float32', 'raw']);
        tensors[name] = { shape, values: new Float32Array(bytes, byteOffset, nbytes / 4) };
      }
    }
    return tensors;
  }

  /** W + α / r · B · A, straight from the files of `transformers` and PEFT. */
  async function mergedByHand(name) {
    const read = (folder, file) => readSafetensors(readFileSync(join(folder, file)), file).tensors;
    const base = read(modelFolder(name), 'model.safetensors');
    const lora = read(adapterFolder(name), 'adapter_model.safetensors');
    const { r, lora_alpha: alpha } = await readPeftConfig(folderFiles(adapterFolder(name)));
    const merged = {};
    for (const [key, { shape, values }] of base) {
      const [a, b] = ['A', 'B'].map((side) =>
        lora.get(`base_model.model.${key.replace(/weight$/, `lora_${side}.weight`)}`),
      );
      const update = (row, column) =>
        range(r).reduce((total, k) => total + b.values[row * r + k] * a.values[k * shape[1] + column], 0);
      merged[key] = {
        shape,
        values: [...values].map(
          (value, i) => value + (a ? (alpha / r) * update(Math.floor(i / shape[1]), i % shape[1]) : 0),
        ),
      };
    }
    return merged;
  }

  it.each([
    ['smollm', 'qkv_proj'],
    ['qwen2', 'c_attn'],
    ['qwen3', 'c_attn'],
  ])('of %s is stored as WebLLM’s loader reads it', async (name, attention) => {
    const stored = await readBack(await store(name));
    const merged = await mergedByHand(name);
    const stacks = { [attention]: ['q_proj', 'k_proj', 'v_proj'], gate_up_proj: ['gate_proj', 'up_proj'] };
    const used = [];
    for (const [key, { shape, values }] of Object.entries(stored)) {
      const module = key.split('.').at(-2);
      const sources = (stacks[module] ?? [module]).map((part) => key.replace(`${module}.`, `${part}.`));
      expect(values).toBeAllClose(
        sources.flatMap((source) => merged[source].values),
        1e-6,
      );
      expect([shape.reduce((a, b) => a * b), shape[1]]).toEqual([values.length, merged[sources[0]].shape[1]]);
      used.push(...sources);
    }
    expect(used.sort()).toEqual(Object.keys(merged).sort());
    expect(Object.keys(stored)).toContain(`model.layers.0.self_attn.${attention}.weight`);
  });

  it('is found by WebLLM, replaces the last one, and can be deleted', async () => {
    const isCached = (record) => hasModelInCache(record.model_id, { model_list: [record] });
    const first = await store('smollm');
    const second = await store('qwen2');
    expect([await isCached(first), await isCached(second)]).toEqual([false, true]);
    expect(await listWebLlmModels()).toEqual([{ id: 'merged-adapter', bytes: expect.any(Number), whole: true }]);
    await deleteWebLlmModel('merged-adapter');
    expect([await isCached(second), await listWebLlmModels()]).toEqual([false, []]);
  });

  it('leaves nothing behind when the quota runs out', async () => {
    browser.beforePut = (url) => {
      if (url.endsWith('tokenizer.json')) throw new DOMException('Full', 'QuotaExceededError');
    };
    await expect(store('smollm')).rejects.toThrow(/no room for the merged model/);
    expect(await listWebLlmModels()).toEqual([]);
  });
});
