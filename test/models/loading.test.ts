/** Model and adapter folders as people have them, sound or not. */
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { InputError } from '../../src/core/errors.ts';
import { parseBaseConfig, readBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { adapterFiles, readAdapter } from '../../src/models/pretrained/peft.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { parametersOf } from '../../src/models/pretrained/tensor-names.ts';
import { readSafetensors, writeSafetensors } from '../../src/models/safetensors.ts';
import { open } from '../support/devices.ts';
import { adapterFolder, copyOf, edited, expectedOf, modelFolder, REAL_SHAPES } from '../support/pretrained.ts';

const device = await open('cpu');
const load = (folder) => loadPretrained(device, folderFiles(folder));

async function expectRefused(work, message) {
  await expect(work).rejects.toThrow(InputError);
  await expect(work).rejects.toThrow(message);
}

function changed(folder, file, change) {
  const copy = copyOf(folder);
  change(join(copy, file));
  return copy;
}

describe('a model', () => {
  it.each([
    ['SmolLM2-135M', 134_515_008],
    ['Qwen2.5-0.5B', 494_032_768],
    ['Qwen3-0.6B', 596_049_920],
    ['Llama-3.2-1B', 1_235_814_400],
  ])('of the shape of %s has its published number of parameters', (name, count) => {
    expect(parametersOf(parseBaseConfig(REAL_SHAPES[name], name))).toBe(count);
  });

  it.each([
    [{ model_type: 'gemma2', architectures: ['Gemma2ForCausalLM'] }, /architecture "Gemma2ForCausalLM"/],
    [{ architectures: ['LlamaForSequenceClassification'] }, /"LlamaForSequenceClassification"/],
    [{ quantization_config: { bits: 4 } }, /quantization_config/],
    [{ hidden_act: 'gelu' }, /hidden_act "gelu"/],
    [{ rope_scaling: { type: 'longrope' } }, /RoPE scaling of type "longrope"/],
    [{ num_key_value_heads: 2 }, /3 heads of size 4 on 2 key-value heads/],
    [{ num_hidden_layers: 1e9 }, /num_hidden_layers/],
    [{ num_hidden_layers: 4 }, /has no model\.layers\.3\./],
    [{ intermediate_size: 20 }, /of shape \[19,12\], where its config.json says \[20,12\]/],
    [{ tie_word_embeddings: false }, /has no lm_head.weight/],
  ])('is refused by name if its config has %j', (changes, message) =>
    expectRefused(load(edited(modelFolder(), 'config.json', changes)), message),
  );

  const SHARD = 'model-00002-of-00003.safetensors';
  it.each([
    [SHARD, 'is cut short', (path) => truncateSync(path, 20000), /00002-of-00003.safetensors is cut short/],
    [SHARD, 'is empty', (path) => truncateSync(path, 0), /00002-of-00003.safetensors is cut short/],
    [SHARD, 'is a Git LFS pointer', (path) => writeFileSync(path, 'version https://git-lfs'), /not a safetensors/],
    [SHARD, 'is missing', rmSync, /has no model-00002-of-00003/],
    ['model.safetensors.index.json', 'is missing', rmSync, /has no model.safetensors/],
    ['tokenizer.json', 'is missing', rmSync, /has no tokenizer.json/],
    ['tokenizer.json', 'is another file', (path) => writeFileSync(path, '{}'), /tokenizer.json cannot be used/],
    ['config.json', 'is cut short', (path) => truncateSync(path, 99), /config.json/],
  ])('is refused if %s %s, and leaves nothing on the device', async (file, _, change, message) => {
    const before = device.tensorsInUse;
    await expectRefused(load(changed(modelFolder('llama3'), file, change)), message);
    expect(device.tensorsInUse).toBe(before);
  });

  it('reads no shard outside its folder', () => {
    const index = { weight_map: { 'model.norm.weight': '../model.safetensors' } };
    return expectRefused(
      load(edited(modelFolder('llama3'), 'model.safetensors.index.json', index)),
      /beside the index/,
    );
  });

  it('reads the same when Windows has saved its text files', async () => {
    const folder = copyOf(modelFolder());
    for (const file of ['config.json', 'tokenizer_config.json', 'chat_template.jinja']) {
      writeFileSync(join(folder, file), `\ufeff${readFileSync(join(folder, file), 'utf8').replaceAll('\n', '\r\n')}`);
    }
    const { conversation, prompt } = expectedOf('smollm');
    expect((await load(folder)).tokenizer.prompt(conversation)).toBe(prompt);
  });

  it('converses in plain text if it has no chat template', async () => {
    const { tokenizer } = await load(changed(modelFolder(), 'chat_template.jinja', rmSync));
    expect(tokenizer.prompt([{ role: 'user', content: 'Hi' }])).toBe('User:\nHi\n\nAssistant:\n');
    expect(tokenizer.endOfTurn).toBe(2);
  });
});

describe('an adapter', async () => {
  const { shape } = await readBaseConfig(folderFiles(modelFolder()));
  const read = (folder) => readAdapter(folderFiles(folder), shape);
  const configured = (changes, folder = adapterFolder()) => edited(folder, 'adapter_config.json', changes);
  const withTensors = (change) =>
    changed(adapterFolder(), 'adapter_model.safetensors', (path) => {
      const file = readSafetensors(readFileSync(path), path);
      change(file.tensors, [...file.tensors.keys()]);
      writeFileSync(path, writeSafetensors(file));
    });

  it('is written as PEFT wrote it', async () => {
    const file = 'adapter_model.safetensors';
    const written = adapterFiles(await read(adapterFolder()), 'owner/name@v2');
    expect(readSafetensors(written[file], file)).toEqual(
      readSafetensors(readFileSync(join(adapterFolder(), file)), file),
    );
    expect(JSON.parse(Buffer.from(written['adapter_config.json']))).toMatchObject({
      base_model_name_or_path: 'owner/name',
      revision: 'v2',
    });
  });

  it('is scaled by the root of its rank under rsLoRA', async () => {
    const plain = await read(adapterFolder());
    const stabilised = await read(configured({ use_rslora: true }));
    expect(stabilised.shape.alpha).toBe(plain.shape.alpha * Math.sqrt(plain.shape.rank));
  });

  it('may leave out layers only if its config says so', async () => {
    const partial = withTensors((tensors, names) =>
      names.forEach((name) => /\.2\./.test(name) && tensors.delete(name)),
    );
    await expectRefused(read(partial), /has no .*layers\.2\./);
    const { weights } = await read(configured({ layers_to_transform: [0, 1] }, partial));
    expect(weights.filter(Boolean).length).toBe((2 / 3) * (await read(adapterFolder())).weights.filter(Boolean).length);
  });

  it.each([
    [{ use_dora: true }, /sets use_dora/],
    [{ peft_type: 'IA3' }, /peft_type "IA3"/],
    [{ rank_pattern: { q_proj: 2 } }, /rank_pattern/],
    [{ modules_to_save: ['lm_head'] }, /modules_to_save/],
    [{ init_lora_weights: 'pissa' }, /"pissa"/],
    [{ r: 7 }, /where rank 7 on this model needs/],
    [{ r: 4096 }, /at most 256/],
  ])('is refused if its config has %j', (changes, message) => expectRefused(read(configured(changes)), message));

  it.each([
    ['is for another model', () => adapterFolder('qwen3'), /model that it was trained on/],
    ['is a model', () => modelFolder(), /has no adapter_config.json/],
    ['lacks half of a pair', () => withTensors((tensors, [name]) => tensors.delete(name)), /has no .*lora_A/],
    ['has diverged', () => withTensors((tensors, [name]) => tensors.get(name).values.fill(NaN)), /not finite/],
    [
      'adapts the embedding',
      () => withTensors((tensors, [name]) => tensors.set('embed_tokens.lora_embedding_A', tensors.get(name))),
      /not LoRA on a projection/,
    ],
  ])('is refused if it %s', (_, folder, message) => expectRefused(read(folder()), message));
});
