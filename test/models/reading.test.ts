/** Configs and weights that `transformers` and PEFT read otherwise than they seem to say, and greedy sampling. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { range } from '../../src/core/arrays.ts';
import { EngineChat } from '../../src/models/chat/engine-chat.ts';
import { parseBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { scoreTokens } from '../../src/models/pretrained/inference.ts';
import { noAdapter } from '../../src/models/pretrained/lora.ts';
import { MergedModel } from '../../src/models/pretrained/merge.ts';
import { readAdapter, readPeftConfig } from '../../src/models/pretrained/peft.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { EMBEDDING, HEAD } from '../../src/models/pretrained/tensor-names.ts';
import { readSafetensors, writeSafetensors } from '../../src/models/safetensors.ts';
import { available } from '../support/available.ts';
import { HELLO } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import {
  adapterFolder,
  copyOf,
  edited,
  expectedOf,
  loadFixture,
  modelFolder,
  REAL_SHAPES,
} from '../support/pretrained.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const load = (folder) => loadPretrained(device, folderFiles(folder));

describe('a stored head, where the config ties it', () => {
  it('is used if it differs from the embedding, in a merged model too', async () => {
    const tied = edited(modelFolder('qwen3'), 'config.json', { tie_word_embeddings: true });
    const score = async (folder) => scoreTokens(device, await load(folder), expectedOf('qwen3').tokens);
    expect(await score(tied)).toEqual(await score(modelFolder('qwen3')));
    const merged = await MergedModel.open(folderFiles(tied), noAdapter((await load(tied)).config));
    expect([merged.config.tied, merged.weights.has(HEAD)]).toEqual([false, true]);
  });

  it('is held once if it is a copy', async () => {
    const path = join(copyOf(modelFolder()), 'model.safetensors');
    const file = readSafetensors(readFileSync(path), path);
    file.tensors.set(HEAD, file.tensors.get(EMBEDDING));
    writeFileSync(path, writeSafetensors(file));
    const { frozen } = await load(join(path, '..'));
    expect(frozen.head).toBe(frozen.embedding);
  });
});

it('derives YaRN’s factor from the two contexts', () => {
  const ropeWith = (factor) => {
    const rope_scaling = { rope_type: 'yarn', factor, original_max_position_embeddings: 1024 };
    return parseBaseConfig({ ...REAL_SHAPES['Qwen2.5-0.5B'], max_position_embeddings: 4096, rope_scaling }, 'config')
      .rope;
  };
  expect(ropeWith(null)).toEqual(ropeWith(4));
});

it('takes only the starts of LoRA that are known to leave the base model alone', async () => {
  const read = (start) =>
    readPeftConfig(folderFiles(edited(adapterFolder(), 'adapter_config.json', { init_lora_weights: start })));
  for (const start of [true, false, null, 'Gaussian', 'eva']) await read(start);
  for (const start of ['astra', 'pissa_niter_4', 'something new']) await expect(read(start)).rejects.toThrow(start);
});

it('gives an adapter the template and the special tokens of its tokenizer_config.json', async () => {
  const folder = copyOf(adapterFolder());
  const settings = { chat_template: '{{ messages[0].content }}{{ eos_token }}', eos_token: '"<stop>"' };
  writeFileSync(join(folder, 'tokenizer_config.json'), JSON.stringify(settings));
  const { config, tokenizer } = await load(modelFolder());
  const { shape } = await readAdapter(folderFiles(folder), config.shape);
  expect(tokenizer.forAdapter(shape).prompt(HELLO.messages)).toBe('Hello"<stop>"');
});

describe('temperature 0', () => {
  it.each(available.gpu ? ['cpu', 'gpu'] : ['cpu'])('gives one reply for every seed on the %s', async (kind) => {
    const own = await open(kind);
    const chat = new EngineChat(own, (await loadFixture(own)).base, 64);
    const reference = new EngineChat(device, (await loadFixture(device)).base, 64);
    const replies = await Promise.all(range(3).map((seed) => chat.reply({ ...HELLO, temperature: 0, seed })));
    expect(replies).toEqual(Array(3).fill(await reference.reply({ ...HELLO, temperature: 0.001 })));
  });

  it('evaluates greedily, so that a task’s samples all agree', async () => {
    const changes = {
      env: { name: 'sorting' },
      evaluation: { episodes: 40, samples: 4, temperature: 0 },
      iterations: 1,
    };
    const run = startRun(device, minimalConfig(changes));
    await finish(run);
    const { success, passAtK } = run.history.after;
    expect(success).toBeGreaterThan(0);
    expect(passAtK[4]).toBeCloseTo(success, 9);
  });

  it('can play a chat policy, and cannot train weights', () => {
    expect(minimalConfig({ algorithm: 'react', 'rollout.temperature': 0 }).rollout.temperature).toBe(0);
    expect(() => minimalConfig({ 'rollout.temperature': 0 })).toThrow(
      /rollout.temperature.*all alike.*evaluation.temperature=0/,
    );
  });
});
