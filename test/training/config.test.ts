import { expect, it } from 'vitest';
import { ALGORITHMS } from '../../src/algorithms/registry.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSetting } from '../../src/training/config/edits.ts';
import { presetConfig, PRESETS } from '../../src/training/config/presets.ts';
import { settingsSections } from '../../src/training/config/settings-fields.ts';

it.each([
  [{ itertions: 3 }, /"itertions" is not a setting. Use one of: .*iterations/],
  [{ loss: { KL: 1 } }, /at loss: "KL" is not a setting/],
  [{ rollout: { groupSize: 1 } }, /at rollout.groupSize: use a whole number from 2 to/],
  [{ rollout: { tasks: 16000 } }, /tasks × groupSize must be at most/],
  [{ optimizer: { learningRate: '0,001' } }, /at optimizer.learningRate: use a number of 0 or more/],
  [{ algorithm: { name: null } }, /at algorithm.name: use one of/],
  [{ algorithm: 'sarsa' }, /at algorithm.name: use one of: beacon, gigpo, grpo/],
  [{ algorithm: { name: 'grpo', gamma: 0.9 } }, /"gamma" is not a setting/],
  [{ env: { kinds: [] } }, /at least one task type/],
  [{ env: { size: 'huge' } }, /at env.size: use one of: tiny, small/],
  [{ model: { width: 30 } }, /width ÷ heads must be an even/],
  [{ model: { kvHeads: 3 } }, /kvHeads must divide heads/],
  [{ format: 2, novelty: true }, /has format 2.*Update Gymlet/],
  [[], /expected object/],
])('refuses %j', (config, message) => {
  expect(() => parseConfig(config, 'The file')).toThrow(message);
});

it('reads names and choices in any letter case', () => {
  expect(parseConfig({ algorithm: 'GiGPO', env: { size: 'Tiny', kinds: ['HEAT'] } }, 'a')).toEqual(
    parseConfig({ algorithm: 'gigpo', env: { size: 'tiny', kinds: ['heat'] } }, 'b'),
  );
});

it.each(Object.keys(PRESETS))('reads preset %s back unchanged from JSON', (name) => {
  expect(parseConfig(JSON.parse(JSON.stringify(presetConfig(name))), 'stored')).toEqual(presetConfig(name));
});

it("keeps an algorithm's settings when it is named again, and drops them for another", () => {
  const config = parseConfig({ algorithm: { name: 'beacon', gamma: 0.5 } }, 'test');
  expect(withSetting(config, 'algorithm.name', 'beacon').algorithm.gamma).toBe(0.5);
  expect(withSetting(config, 'algorithm.name', 'grpo').algorithm).toEqual({ name: 'grpo' });
});

it.each([
  ['env', 'Maths', 'agents', 3],
  ['algorithm', 'ppo', 'gamma', 0.5],
])('takes a setting of an %s that was set by its bare name', (section, name, key, value) => {
  const named = withSetting(presetConfig('alfworld-quick'), section, name);
  const config = parseConfig(withSetting(named, `${section}.${key}`, value), 'test');
  expect(config[section]).toMatchObject({ name: name.toLowerCase(), [key]: value });
});

it("follows an algorithm's recipe, except where the config says otherwise", () => {
  expect(parseConfig({ algorithm: 'DAPO' }, 'test')).toMatchObject({
    loss: { clipHigh: 0.28 },
    rollout: { rounds: 10 },
  });
  expect(parseConfig({ algorithm: 'dapo', loss: { clipHigh: 0.5 } }, 'test').loss.clipHigh).toBe(0.5);
  expect(() => parseConfig({ algorithm: 'dapo', loss: 3 }, 'test')).toThrow(/at loss: .*expected object/);
});

it('swaps recipes with the algorithm, and leaves other settings', () => {
  const swapped = withSetting(parseConfig({ algorithm: 'dapo', loss: { kl: 1 } }, 'a'), 'algorithm.name', 'envrl');
  expect(parseConfig(swapped, 'b')).toEqual(parseConfig({ algorithm: 'envrl', loss: { kl: 1 } }, 'c'));
});

it.each(Object.keys(PRESETS))('offers preset %s with every algorithm', (name) => {
  const names = ALGORITHMS.map((algorithm) => algorithm.name);
  expect(names.map((algorithm) => presetConfig(name, algorithm).algorithm.name)).toEqual(names);
});

it.each(['__proto__.x', 'seed.x'])('refuses to set %s', (path) => {
  expect(() => withSetting(presetConfig('alfworld-small'), path, 1)).toThrow(/is not a setting/);
});

it.each(ALGORITHMS.map(({ name }) => name))('offers every setting of %s as a field', (algorithm) => {
  const config = parseConfig({ algorithm }, 'test');
  const leaves = Object.entries(config).flatMap(([key, value]) =>
    typeof value === 'object' && !Array.isArray(value) ? Object.keys(value).map((inner) => `${key}.${inner}`) : key,
  );
  const paths = settingsSections(config).flatMap(({ fields }) => fields.map(({ path }) => path));
  expect(paths.sort()).toEqual(leaves.filter((path) => !/^format$|\.name$/.test(path)).sort());
});
