/** Which precision a run of a pretrained model gets, and keeps. */
import { describe, expect, it, vi } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { parseBaseConfig, readBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { memoryBytes } from '../../src/models/pretrained/cost.ts';
import { withPinnedModels } from '../../src/training/config/pinned-models.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { settingsSections } from '../../src/training/config/settings-fields.ts';
import { trainingUse } from '../../src/training/cost/cost-estimate.ts';
import { Driver } from '../../src/training/drive.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { open } from '../support/devices.ts';
import { modelFolder, REAL_SHAPES } from '../support/pretrained.ts';
import { minimalConfig } from '../support/runs.ts';

const files = folderFiles(modelFolder('qwen2'));
const platform = { locate: () => files };

const configWith = (precision, iterations = 1) =>
  minimalConfig({
    iterations,
    env: { name: 'bandit' },
    pretrained: { model: 'fixture', rank: 2, ...(precision && { precision }) },
    'warmStart.steps': 0,
  });

/** On a device that has just the memory for this precision. */
async function train(config, roomFor, checkpoint) {
  const device = await open('cpu');
  const base = await readBaseConfig(files);
  const room = memoryBytes(device, base, trainingUse(config, base), roomFor);
  vi.spyOn(device, 'canHold').mockImplementation(async (bytes) => bytes <= room);
  let used;
  const last = await new Driver({
    config,
    checkpoint,
    device: 'cpu',
    platform,
    withResources: (_, work) => work({ device, envs: new LocalEnvBatch() }),
    store: { isBest: () => false, save: () => undefined },
    listener: { onStart: (_, resources) => void (used = resources.base.precision), onStep: () => undefined },
  }).complete();
  return { used, last, stored: last.config.pretrained.precision };
}

describe('auto', () => {
  it.each([
    [16, 'auto'],
    [8, 8],
    [4, 4],
  ])('takes %d bits where those are the most that fit, and stores %s', async (bits, stored) => {
    expect(await train(configWith(), bits)).toMatchObject({ used: bits, stored });
  });

  it('keeps a run’s precision when it goes on with more memory, also in a comparison', async () => {
    const { last } = await train(configWith(), 4);
    expect(await train(configWith('auto', 2), 16, last)).toMatchObject({ used: 4, stored: 4 });
    expect((await withPinnedModels(configWith(), platform, last.config)).pretrained.precision).toBe(4);
  });

  it('does not round the weights of a run that began with 16 bits', async () => {
    const { last } = await train(configWith(), 16);
    await expect(train(configWith('auto', 2), 8, last)).rejects.toThrow(/at 16 bits, which .* cannot give/);
  });
});

it('a precision that is asked for is used or refused, and never changed', async () => {
  expect(await train(configWith(8), 16)).toMatchObject({ used: 8, stored: 8 });
  await expect(train(configWith(8), 4)).rejects.toThrow(/at 8 bits.*lower precision/);
});

it('the setting takes a number or its text, and the form offers each', () => {
  expect(['8', 4, 'Auto'].map((given) => configWith(given).pretrained.precision)).toEqual([8, 4, 'auto']);
  expect(() => configWith(6)).toThrow(/pretrained\.precision.*auto, 16, 8 or 4/);
  const fields = settingsSections(configWith()).flatMap((section) => section.fields);
  expect(fields.find(({ path }) => path === 'pretrained.precision').options).toEqual(['auto', '16', '8', '4']);
});

it('a model of 1.7B parameters is expected to train within 3 GB at 4 bits, and not at 8', async () => {
  const sizes = {
    hidden_size: 2048,
    intermediate_size: 8192,
    num_hidden_layers: 24,
    num_attention_heads: 32,
    num_key_value_heads: 32,
  };
  const base = parseBaseConfig({ ...REAL_SHAPES['SmolLM2-135M'], ...sizes }, 'The test');
  const device = await open('cpu');
  const bytesAt = (precision) => memoryBytes(device, base, trainingUse(presetConfig('smollm-lora'), base), precision);
  expect(bytesAt(4)).toBeLessThan(3e9);
  expect(bytesAt(8)).toBeGreaterThan(3e9);
});
