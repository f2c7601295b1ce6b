/** WebLLM without its compiled libraries: the real package and its engine, with a double of the forward pass. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasModelInCache, prebuiltAppConfig } from '@mlc-ai/web-llm';
import { describe, expect, it, vi } from 'vitest';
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
import { libraryModelOf } from '../../src/models/webllm/weights.ts';
import { HELLO } from '../support/chat.ts';
import { adapterFolder, modelFolder, REAL_SHAPES } from '../support/pretrained.ts';
import { gpuWith, startChat, withEachBrowser } from '../support/webllm-browser.ts';
import { countTokens } from '../support/webllm-real.ts';

const RECORDS = prebuiltAppConfig.model_list;
const DEFAULT = DEFAULT_MODELS.webllm;
const browser = withEachBrowser();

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
  /** A mishap for the first `times` occasions of one kind. */
  const happening = (kind, times, what) => (now) => (now === kind && times-- > 0 ? what() : undefined);
  const throwing = (name, message) => () => Promise.reject(Object.assign(new Error(message), { name }));
  const never = () => new Promise(() => undefined);

  it.each([DEFAULT, 'Qwen3-0.6B-q4f32_1-MLC'])('reaches every choice from neighbouring seeds, with %s', async (id) => {
    const { chat } = await startChat({}, { id });
    const choices = ['go', 'say "a|b"', 'C:\\é'];
    const replies = await Promise.all(range(60).map((seed) => chat.reply({ ...HELLO, choices, seed, maxTokens: 1 })));
    expect(new Set(replies)).toEqual(new Set(choices));
  });

  it('has its requests checked by WebLLM itself', async () => {
    const messages = [...HELLO.messages, { role: 'assistant', content: 'Hi' }];
    await expect((await startChat()).chat.reply({ ...HELLO, messages })).rejects.toThrow(/Last message should be from/);
  });

  const SAID = '<b>Let me see.';
  const WHOLE = { ...HELLO, maxTokens: 50 };
  const PROMPT = countTokens('<|start|>system\nHelp.<|end|>\n<|start|>user\nHello<|end|>\n<|start|>assistant\n');

  it('tells a full context from a reply at its limit, and keeps the model loaded', async () => {
    const { chat, ended } = await startChat({ context: PROMPT + 3 });
    expect(await chat.reply({ ...HELLO, maxTokens: 4 })).toBe('<b>L');
    await expect(chat.reply({ ...HELLO, maxTokens: 5 })).rejects.toThrow(ContextOverflow);
    const messages = [{ role: 'user', content: 'x'.repeat(13) }];
    await expect(chat.reply({ ...HELLO, messages })).rejects.toThrow(ContextOverflow);
    expect([await chat.reply({ ...HELLO, maxTokens: 3 }), ended()]).toEqual(['<b>', [0]]);
  });

  it('allows for Qwen3’s empty thought when a reply reaches its limit', async () => {
    const qwen3 = { id: 'Qwen3-0.6B-q4f32_1-MLC' };
    const reply = await (await startChat({}, qwen3)).chat.reply({ ...HELLO, maxTokens: 3 });
    expect([reply.slice(0, 3), reply.length < SAID.length]).toEqual(['<b>', true]);
    const { chat } = await startChat({ context: PROMPT + countTokens('<think>\n\n</think>\n\n') + 1 }, qwen3);
    await expect(chat.reply({ ...HELLO, maxTokens: 3 })).rejects.toThrow(ContextOverflow);
  });

  it('gets fields as JSON, without the bounds on lengths that would admit a raw tab', async () => {
    const fields = [{ name: 'note' }, { name: 'verdict', choices: ['helped', 'hurt'] }];
    const ask = async (says) => (await startChat({ says })).chat.reply({ ...WHOLE, fields });
    const wanted = '{"note": "a b", "verdict": "hurt"}';
    expect(await ask(wanted)).toBe(wanted);
    expect(await ask(wanted.replace('a b', 'a\tb'))).toMatch(/^\{"note": "a[^\t]/);
  });

  it.each([
    ['a lost device', throwing('ModelNotLoadedError', 'Model not loaded'), /failed 2 times.*GPU was lost/],
    ['a hang', never, /no answer in 0.2 s.*chat.timeout/],
  ])('starts a new worker after %s, but not for ever', async (_, what, message) => {
    const once = await startChat({ mishap: happening('token', 1, what) }, { timeout: 0.2 });
    expect([await once.chat.reply(WHOLE), once.ended()]).toEqual([SAID, [1, 0]]);
    const always = await startChat({ mishap: happening('token', 9, what) }, { timeout: 0.2 });
    await expect(always.chat.reply(HELLO)).rejects.toThrow(message);
    expect(always.ended()).toEqual([1, 1]);
  });

  it('notices a worker that dies', async () => {
    const dying = () => (started.workers[0].die(new Error('Out of memory')), never());
    const started = await startChat({ mishap: happening('token', 1, dying) });
    expect([await started.chat.reply(WHOLE), started.ended()]).toEqual([SAID, [1, 0]]);
  });

  it('is cancelled during a load or a prefill, and loads again when next asked', async () => {
    const loading = new AbortController();
    const writing = new AbortController();
    const stuck = (kind, controller) => ({ mishap: happening(kind, 1, () => (controller.abort(), never())) });
    await expect(startChat(stuck('load', loading), loading)).rejects.toThrow(/abort/i);
    const { chat, ended } = await startChat(stuck('token', writing));
    await expect(chat.reply({ ...HELLO, signal: writing.signal })).rejects.toThrow(/abort/i);
    expect([await chat.reply(WHOLE), ended()]).toEqual([SAID, [1, 0]]);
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
    await expect(startChat({ mishap })).rejects.toThrow(message);
    expect(mishap).not.toHaveBeenCalled();
  });

  it('explains a quota that runs out in mid-download, and an unknown model', async () => {
    const mishap = happening('load', 1, throwing('QuotaExceededError', 'Failed to execute add'));
    await expect(startChat({ mishap })).rejects.toThrow(/no room for Qwen2.5.*Delete a downloaded model/);
    await expect(startChat({}, { id: 'gpt-9' })).rejects.toThrow(/no chat model "gpt-9"/);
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
