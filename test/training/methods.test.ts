/** What each method does with a batch, seen through whole runs. */
import { expect, it, vi } from 'vitest';
import { optimalPolicy } from '../../src/algorithms/rosa/optimum.ts';
import { groupBy, mean, shares, sum } from '../../src/core/arrays.ts';
import { scoreOf } from '../../src/core/episode.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const iterationsOf = async (config) =>
  (await finish(startRun(device, config))).filter(({ phase }) => phase === 'learning');
const EASY = { 'env.kinds': ['look'], 'env.maxSteps': 20, 'warmStart.steps': 20, 'warmStart.learningRate': 0.02 };

const fromPreset = (name, algorithm, changes) =>
  parseConfig(withSettings(presetConfig(name, algorithm), Object.entries(changes)), 'test');

it('DAPO fills its batch with groups that differ, and is charged for those it discards', async () => {
  for (const { metrics, result } of await iterationsOf(
    minimalConfig({ algorithm: 'dapo', ...EASY, 'rollout.rounds': 100 }),
  )) {
    const groups = [...groupBy(result.rollouts, ({ episode }) => episode.group).values()];
    expect(groups.map((group) => new Set(group.map(({ episode }) => scoreOf(episode))).size)).toEqual([2, 2, 2]);
    expect(metrics.zeroAdvantage).toBe(0);
  }
  const [{ metrics, result }] = await iterationsOf(minimalConfig({ algorithm: 'dapo', 'env.maxSteps': 1 }));
  expect([result.rollouts.length, metrics.episodes, metrics.envSteps]).toEqual([12, 120, 120]);
});

it('RFT trains on its successes alone, and takes no step without one', async () => {
  const spy = vi.spyOn(DeviceLearner.prototype, 'forwardBackward');
  const [{ result }] = await iterationsOf(minimalConfig({ algorithm: 'rft', ...EASY, iterations: 1 }));
  const trained = spy.mock.calls.flatMap(([rows, { kind }]) =>
    kind === 'clipped' ? rows.map(({ tokens }) => tokens) : [],
  );
  spy.mockRestore();
  const won = result.rollouts.filter(({ episode }) => episode.success);
  expect(won.length).toBeGreaterThan(0);
  expect(won.length).toBeLessThan(12);
  expect(new Set(trained)).toEqual(new Set(won.flatMap(({ sequences }) => sequences.map(({ tokens }) => tokens))));

  const hopeless = startRun(device, minimalConfig({ algorithm: 'rft', 'env.maxSteps': 1 }));
  await finish(hopeless);
  const { weights, copies } = await hopeless.checkpoint();
  expect(weights).toEqual(copies.reference);
});

it('RFT keeps the wins of 20 Questions, though they score below 0', async () => {
  const config = minimalConfig({
    algorithm: 'rft',
    env: { name: 'twenty-questions', objects: 8 },
    'rollout.groupSize': 16,
  });
  const [{ result }] = await iterationsOf({ ...config, iterations: 1 });
  const wins = result.rollouts.map(({ episode }) => Number(episode.success));
  expect(sum(wins)).toBeGreaterThan(0);
  expect(result.credit.advantages.map(([first]) => first)).toEqual(wins);
});

it('PPO’s value head learns the expected reward', async () => {
  const frozenProblem = {
    'env.weights': [1, 1],
    iterations: 40,
    'optimizer.learningRate': 0.02,
    'algorithm.whiten': false,
  };
  const iterations = await iterationsOf(fromPreset('rosa-bandit', 'ppo', frozenProblem));
  // Either arm pays 0.5, and the head starts at 0.
  const misses = iterations.map(({ result }) => mean(result.credit.advantages.flat()));
  expect([misses[0], misses.at(-1)]).toBeAllClose([0.5, 0], 0.05);
});

it('counts a group that teaches nothing as dead, whatever its invalid actions cost', async () => {
  const changes = { algorithm: { name: 'grpo', statsOver: 'steps' }, 'rollout.actions': 'free', 'env.maxSteps': 3 };
  const [{ metrics, result }] = await iterationsOf(minimalConfig({ ...EASY, ...changes, 'warmStart.steps': 60 }));
  expect(result.credit.advantages.flat().some((advantage) => Math.abs(advantage) > 0.1)).toBe(true);
  expect([metrics.success, metrics.zeroAdvantage]).toEqual([0, 1]);
});

it.each([
  ['softmax', { 'algorithm.setFunction': 'softmax' }],
  ['sampled reward functions', { 'algorithm.sampled': 2 }],
])('ROSA with %s settles on its optimum', async (_, changes) => {
  const config = fromPreset('rosa-bandit', 'rosa', { 'env.weights': [0.6, 0.3, 0.1], ...changes });
  const policy = (await finish(startRun(device, config))).at(-1).outcome.policy;
  expect(policy).toBeAllClose(optimalPolicy([0.6, 0.3, 0.1], 4, config.algorithm), 0.03);
});

it.each([
  ['pg', {}, [1, 0, 0]],
  ['pg-entropy', { 'loss.entropy': 0.2 }, shares([0.5, 0.3, 0.2].map((reward) => Math.exp(reward / 0.2)))],
])('%s settles where theory says, which is not ROSA’s optimum', async (algorithm, changes, expected) => {
  const config = fromPreset('rosa-bandit', algorithm, { iterations: 60, 'optimizer.learningRate': 0.02, ...changes });
  expect((await finish(startRun(device, config))).at(-1).outcome.policy).toBeAllClose(expected, 0.03);
});

it('ends at its budget, also across a checkpoint', async () => {
  const config = minimalConfig({ iterations: 1000, 'budget.steps': 200 });
  const first = startRun(device, config);
  while (first.history.metrics.length < 1) await first.advance();
  const run = startRun(device, config, await first.checkpoint());
  await finish(run);
  const steps = run.history.metrics.map(({ envSteps }) => envSteps);
  expect(sum(steps)).toBeGreaterThanOrEqual(200);
  expect(sum(steps.slice(0, -1))).toBeLessThan(200);
});
