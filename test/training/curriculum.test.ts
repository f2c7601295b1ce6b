import { describe, expect, it } from 'vitest';
import { changedConfig } from '../../src/training/comparison/sweep.ts';
import { planRuns } from '../../src/training/comparison/plan.ts';
import { stageConfigs } from '../../src/training/config/config.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { describeStage, nextStage, runStateOf, stageStarts } from '../../src/training/curriculum.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { vocabularyFor } from '../../src/training/policy.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');

const STAGES = [
  { steps: 40, set: { 'env.kinds': ['heat'], 'env.maxSteps': 2, 'optimizer.learningRate': 0 } },
  { steps: 1, set: { 'env.kinds': ['cool'], 'rollout.tasks': 1 } },
];

describe('a run with a curriculum', () => {
  const config = minimalConfig({ curriculum: STAGES, iterations: 5, 'evaluation.every': 1 });

  it('plays and learns as each stage says, and is measured on its own tasks throughout', async () => {
    const run = startRun(device, config);
    const weights = [];
    while (run.phase !== 'finished') {
      if ((await run.advance()).phase !== 'warmStart') weights.push(String((await run.checkpoint()).weights));
    }
    const { metrics } = run.history;
    expect(metrics.map(({ stage, episodes, byKind }) => [stage, episodes, Object.keys(byKind).join()])).toEqual([
      [1, 12, 'heat'],
      [1, 12, 'heat'],
      [2, 4, 'cool'],
      [3, 12, 'look,pick'],
      [3, 12, 'look,pick'],
    ]);
    expect(metrics[0].envSteps).toBe(24);
    expect(weights.slice(0, 4).map((some) => some === weights[0])).toEqual([true, true, true, false]);
    expect(new Set(metrics.map(({ heldOut }) => Object.keys(heldOut.byKind).join()))).toEqual(new Set(['look,pick']));
    expect(stageStarts(metrics).map(({ iteration }) => iteration)).toEqual([3, 4]);
  });

  it('reaches the same weights when it is saved and resumed after every step', async () => {
    const whole = startRun(device, config);
    await finish(whole);
    let run = startRun(device, config);
    while (run.phase !== 'finished') {
      await run.advance();
      const stored = decodeCheckpoint(encodeCheckpoint(await run.checkpoint()), 'test');
      run = startRun(device, stored.config, stored);
    }
    expect(run.history.metrics).toEqual(whole.history.metrics);
    expect((await run.checkpoint()).weights).toEqual((await whole.checkpoint()).weights);
  });
});

describe('a stage', () => {
  const rows = (stage, ...successes) => successes.map((success) => ({ stage, success, envSteps: 10, byKind: {} }));
  const wins = (count) => Array(count).fill(1);
  const config = minimalConfig({ curriculum: [{ success: 0.8 }, { success: 0.8, steps: 120 }] });

  it.each([
    ['not at the start', [], 1],
    ['not by a few lucky iterations', rows(1, ...wins(9)), 1],
    ['by its last ten iterations', rows(1, 0, 0, 0, 0, ...wins(8)), 2],
    ['not while they fall short', rows(1, 1, 1, 0, 0, 0, ...wins(7)), 1],
    ['not by the wins or the steps of the one before', [...rows(1, ...wins(20)), ...rows(2, 1)], 2],
    ['by its steps, if success does not come', [...rows(1, 1), ...rows(2, ...Array(12).fill(0))], 3],
    ['never, if it is the run’s own', rows(3, ...wins(30)), 3],
  ])('ends %s', (_, metrics, stage) => expect(nextStage(config, metrics)).toBe(stage));

  it('is described as --set would say it', () => {
    const staged = minimalConfig({ curriculum: STAGES });
    expect([2, 3].map((stage) => describeStage(staged, stage))).toEqual([
      'Stage 2 of 3: env.kinds=["cool"], rollout.tasks=1',
      'Stage 3 of 3: the run’s own settings',
    ]);
  });

  it.each([
    [{ set: {} }, /curriculum\.0: say when the stage ends/],
    [{ success: 80 }, /curriculum\.0\.success: use a number from 0 to 1/],
    [{ steps: 1, set: { 'env.size': 'huge' } }, /curriculum\.0\.set\.env\.size: use one of: tiny/],
    [{ steps: 1, set: { 'env.sise': 'tiny' } }, /"sise" is not a setting/],
    ...[
      'env.name',
      'env.view',
      'env.joinNames',
      'model.width',
      'rollout.actions',
      'chat.url',
      'plugin.code',
      '__proto__.x',
      'env.__proto__',
    ].map((path) => [{ steps: 1, set: { [path]: 1 } }, /a stage cannot change this/]),
  ])('is refused as %j', (stage, message) => expect(() => minimalConfig({ curriculum: [stage] })).toThrow(message));

  it('cannot bring in a chat model that the run has not opened', () => {
    const curriculum = [{ steps: 1, set: { 'env.rewards': ['judge'] } }];
    expect(() => minimalConfig({ env: { name: 'own-task' }, curriculum })).toThrow(/cannot add or change a chat model/);
  });

  it('adds its words to the vocabulary', () => {
    const env = { name: 'maths', largest: 3 };
    const curriculum = [{ steps: 1, set: { 'env.largest': 20 } }];
    const [plain, staged] = [{ env }, { env, curriculum }].map((changes) => vocabularyFor(minimalConfig(changes)));
    expect([plain.includes('20'), staged.includes('20')]).toEqual([false, true]);
  });
});

it('averages each kind’s success over the iterations that had it', () => {
  const metrics = [{ old: 1 }, ...Array(9).fill({ easy: 1 }), { easy: 0, hard: 0.5 }].map((byKind) => ({ byKind }));
  expect(runStateOf(metrics, 0.25)).toEqual({ progress: 0.25, success: { easy: 0.9, hard: 0.5 } });
});

it('gives compared methods the same stages, and drops them with the environment', () => {
  const methods = ['beacon', 'ppo'].map((label) => ({
    label,
    base: presetConfig('alfworld-zero', label),
    changes: [],
  }));
  const [first, second] = planRuns(methods, [1], { steps: 1000 }, changedConfig).map(({ config }) =>
    stageConfigs(config).map(({ env }) => env),
  );
  expect(first).toHaveLength(4);
  expect(second).toEqual(first);
  expect(changedConfig(methods[0].base, [['env.name', 'webshop']]).curriculum).toEqual([]);
});

it('pays a milestone bonus in training, and leaves success alone', async () => {
  const firstIteration = async (bonus) =>
    (
      await finish(
        startRun(device, minimalConfig({ iterations: 1, 'rollout.tasks': 8, 'rollout.milestoneBonus': bonus })),
      )
    ).find(({ phase }) => phase === 'learning');
  const [plain, paid] = [await firstIteration(0), await firstIteration(2)];
  const milestones = plain.result.rollouts.flatMap(({ episode }) => episode.steps.filter(({ milestone }) => milestone));
  expect(milestones.length).toBeGreaterThan(0);
  expect(paid.metrics.success).toBe(plain.metrics.success);
  expect(paid.metrics.reward).toBeCloseTo(plain.metrics.reward + (2 * milestones.length) / 32);
});
