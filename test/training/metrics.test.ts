import { expect, it } from 'vitest';
import { ALL_ALGORITHMS, AUXILIARY_LOSSES } from '../../src/algorithms/registry.ts';
import { mean } from '../../src/core/arrays.ts';
import { scoreOf } from '../../src/core/episode.ts';
import { contendersOf } from '../../src/training/comparison/contenders.ts';
import { reportOf } from '../../src/training/comparison/report.ts';
import { ALL_METHOD_METRICS, methodMetrics, metricsSchema, seriesOf } from '../../src/training/metrics.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');

async function iterationsOf(changes, models) {
  const run = startRun(device, minimalConfig({ iterations: 2, ...changes }), undefined, models);
  const events = (await finish(run)).filter(({ phase }) => phase === 'learning');
  return events.map(({ metrics, result }) => ({ metrics, episodes: result.rollouts.map(({ episode }) => episode) }));
}

it('gives the mean reward, and the mean of each reward function', async () => {
  for (const { metrics, episodes } of await iterationsOf({ env: { name: 'bandit' } })) {
    const each = [0, 1, 2].map((k) => mean(episodes.map(({ rewards }) => rewards[k])));
    expect([metrics['reward.1'], metrics['reward.2'], metrics['reward.3']]).toEqual(each);
    expect(Math.max(...each)).toBeGreaterThan(0);
    expect(metrics.reward).toBe(mean(episodes.map(scoreOf)));
    expect(metrics).toMatchObject({ truncated: 0, invalid: 0 });
  }
});

it('counts an episode as truncated when the step limit ends it', async () => {
  for (const { metrics } of await iterationsOf({})) {
    expect(metrics.truncated).toBeCloseTo(1 - metrics.success, 9);
    expect(metrics.truncated).toBeGreaterThan(0);
    expect(metrics).not.toHaveProperty(['reward.1']);
  }
});

it('counts the replies that the reply limit cut, and the steps that were refused', async () => {
  const untrained = { env: { name: 'sorting' }, 'rollout.actions': 'free', 'warmStart.steps': 0 };
  const [{ metrics, episodes }] = await iterationsOf({ ...untrained, 'rollout.maxReplyTokens': 2 });
  expect(metrics.replyTokens).toBeGreaterThan(1.5);
  expect(metrics.replyTokens).toBeLessThanOrEqual(2);
  expect(metrics.truncated).toBeGreaterThan(0.5);
  expect(metrics.invalid).toBe(mean(episodes.map(({ steps }) => Number(!steps[0].valid))));
  expect(metrics.invalid).toBeGreaterThan(0.5);
});

it('measures a chat policy’s replies in characters, and the reward that its judges gave', async () => {
  const chat = { reply: async ({ choices }) => (choices?.includes('10') ? '7' : choices[0]), close() {} };
  const changes = { algorithm: 'react', env: { name: 'bandit' }, 'chat.thinking': 0, 'judges.criteria': ['Good.'] };
  const [{ metrics, episodes }] = await iterationsOf(changes, { chat });
  expect(metrics).toMatchObject({ replyCharacters: episodes[0].steps[0].action.length, tokens: 0, logprobGap: 0 });
  expect(metrics.reward).toBeCloseTo(0.7, 9);
  expect(metrics).not.toHaveProperty('replyTokens');
});

it('gives a name one meaning among all methods', () => {
  const declared = [
    ...ALL_ALGORITHMS.flatMap(({ metrics = {} }) => Object.entries(metrics)),
    ...AUXILIARY_LOSSES.map(({ name, metric }) => [name, metric]),
  ];
  for (const [name, { title, description }] of declared) {
    expect(ALL_METHOD_METRICS[name]).toMatchObject({ title, description });
  }
});

it('reports what a method and its auxiliary losses declare, in the table and in both CSV files', async () => {
  const runs = [];
  for (const [label, changes] of Object.entries({ grpo: {}, ppo: { 'dynamics.stateWeight': 0.5 } })) {
    const run = startRun(device, minimalConfig({ algorithm: label, iterations: 2, ...changes }));
    await finish(run);
    runs.push({ label, config: run.config, history: run.history });
  }
  const { config, history } = runs[1];
  for (const name of ['valueLoss', 'stateLoss']) expect(methodMetrics(config)).toHaveProperty(name);
  const report = reportOf({ runs, contenders: contendersOf(runs, 'episodes') });

  const cells = (line) => line.split('|').map((cell) => cell.trim());
  const [header, , , grpo, ppo] = report['results.md'].split('\n').map(cells);
  const column = header.indexOf('State prediction');
  expect([grpo[column], ppo[column]]).toEqual(['–', mean(seriesOf(history.metrics, 'stateLoss')).toFixed(2)]);
  expect(header).toContain('Value loss');
  expect(header).not.toContain('Inverse dynamics');
  expect(report['results.csv'].split('\n')[0]).toMatch(/,seconds,.*reward,replyTokens,cutOff,truncated,invalid$/);
  expect(report['metrics.csv']).toContain(`\nppo,1,2,valueLoss,${history.metrics[1].valueLoss}\n`);
});

it('reads back a row with metrics that it has never heard of, in their order, and refuses one that is no number', () => {
  const row = {
    iteration: 1,
    novelty: 0.5,
    success: 0,
    byKind: {},
    envSteps: 3,
    tokens: 9,
    logprobGap: 0,
    other: null,
  };
  expect(JSON.stringify(metricsSchema.parse(row))).toBe(JSON.stringify(row));
  expect(metricsSchema.safeParse({ ...row, novelty: 'high' }).error.issues[0].path).toEqual(['novelty']);
  expect(metricsSchema.safeParse({ ...row, envSteps: undefined }).success).toBe(false);
});
