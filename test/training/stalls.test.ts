import { expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { stallOf } from '../../src/training/stalls.ts';
import { minimalConfig } from '../support/runs.ts';

const HEALTHY = { success: 0.3, reward: 0.3, episodes: 128, cutOff: 0, invalid: 0, entropy: 0.8, zeroAdvantage: 0.4 };
const UNREWARDED = { success: 0, reward: 0, zeroAdvantage: 1 };
const rowsOf = (changes, count = 10) => range(count).map(() => ({ ...HEALTHY, ...changes }));
const config = minimalConfig();

it.each([
  ['nothing of a run that is merely slow', {}, undefined],
  ['nothing of one that has mastered its task', { success: 1, reward: 1, entropy: 0, zeroAdvantage: 1 }, undefined],
  ['nothing of one that is paid for progress', { success: 0, reward: 0.2 }, undefined],
  ['nothing of rewards that a stored run did not record', { success: 0, reward: undefined }, undefined],
  ['no reward', UNREWARDED, 'noReward'],
  ['flat groups', { zeroAdvantage: 1 }, 'flat'],
  ['a collapse, which is why its groups are flat', { zeroAdvantage: 1, entropy: 0.001 }, 'collapsed'],
  ['invalid replies, which is why it has no reward', { ...UNREWARDED, invalid: 0.9 }, 'invalid'],
  ['replies that are cut off, which is why they are invalid', { ...UNREWARDED, invalid: 0.9, cutOff: 0.8 }, 'cutOff'],
])('reports %s', (_, changes, kind) => expect(stallOf(config, rowsOf(changes))?.kind).toBe(kind));

it('waits for ten iterations of a stage, unless the run has ended', () => {
  const few = [...rowsOf({ ...UNREWARDED, stage: 1 }), ...rowsOf({ ...UNREWARDED, stage: 2 }, 3)];
  expect(stallOf(config, few)).toBeUndefined();
  expect(stallOf(config, few, true).message).toMatch(/none of the last 384 episodes/);
  expect(stallOf(config, [], true)).toBeUndefined();
});

it('falls silent once success rises', () => {
  const rising = [...rowsOf({ invalid: 0.9, success: 0 }, 5), ...rowsOf({ invalid: 0.7, success: 0.2 }, 5)];
  expect(stallOf(config, rising)).toBeUndefined();
});

it('asks no reward of imitation, and suggests a warm start only where there is a teacher', () => {
  expect(stallOf(minimalConfig({ algorithm: 'imitation' }), rowsOf(UNREWARDED))).toBeUndefined();
  const alone = minimalConfig({ env: { name: 'plugin', described: { hasPlayer: false } } });
  expect([config, alone].map((some) => stallOf(some, rowsOf(UNREWARDED)).message.includes('warmStart'))).toEqual([
    true,
    false,
  ]);
});
