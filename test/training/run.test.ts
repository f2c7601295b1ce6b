import { describe, expect, it, vi } from 'vitest';
import { ALGORITHMS } from '../../src/algorithms/registry.ts';
import { groupBy } from '../../src/core/arrays.ts';
import { episodesOf } from '../../src/core/episode.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { onEachDevice, open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

async function outcome(run) {
  const { history, ...state } = await run.checkpoint();
  return { ...state, history: { ...history, seconds: 0 } };
}

onEachDevice('a run', (on) => {
  it.each([
    ['BEACON', {}],
    ['PPO with EnvRL', { algorithm: 'ppo', dynamics: { stateWeight: 1, inverseWeight: 1 }, 'model.context': 20 }],
    ['ROSA', { algorithm: { name: 'rosa', sampled: 2 }, env: { name: 'bandit' }, 'optimizer.schedule': 'cosine' }],
  ])('ends the same whether or not it is saved and restored after every step: %s', async (_, changes) => {
    const config = minimalConfig(changes);
    const straight = startRun(on.device, config);
    await finish(straight);

    let restored = startRun(on.device, config);
    while (restored.phase !== 'finished') {
      await restored.advance();
      restored = startRun(on.device, config, decodeCheckpoint(encodeCheckpoint(await restored.checkpoint()), 'saved'));
    }
    expect(await outcome(restored)).toEqual(await outcome(straight));
    expect(straight.history.metrics.map(({ iteration }) => iteration)).toEqual([1, 2, 3, 4]);
  });

  it.each([
    ['at another temperature', { 'rollout.temperature': 0.6 }],
    ['in free text', { 'rollout.actions': 'free', 'rollout.maxReplyTokens': 4 }],
    ['when the context is cut', { 'model.context': 20, 'env.maxSteps': 12 }],
  ])('trains on the very log-probabilities that it sampled, %s', async (_, changes) => {
    const run = startRun(on.device, minimalConfig({ iterations: 2, ...changes }));
    await finish(run);
    expect(run.history.metrics.map(({ logprobGap }) => logprobGap)).toBeAllClose([0, 0], 1e-4);
  });
});

describe('a run', async () => {
  const device = await open('cpu');
  const firstIteration = async (changes) =>
    (await finish(startRun(device, minimalConfig({ iterations: 1, ...changes })))).find(
      ({ phase }) => phase === 'learning',
    );

  it('would show a gap if the trainer forgot the mask', async () => {
    const original = DeviceLearner.prototype.forwardBackward;
    const spy = vi.spyOn(DeviceLearner.prototype, 'forwardBackward').mockImplementation(function (rows, loss) {
      const unmasked = rows.map((row) => ({
        ...row,
        targets: row.targets.map((target) => ({ ...target, allowed: undefined })),
      }));
      return original.call(this, unmasked, loss);
    });
    const { metrics } = await firstIteration();
    spy.mockRestore();
    expect(metrics.logprobGap).toBeGreaterThan(1);
  });

  it('trains on the advantages that it reports', async () => {
    const spy = vi.spyOn(DeviceLearner.prototype, 'forwardBackward');
    const { result } = await firstIteration({ 'rollout.groupSize': 16 });
    const trained = spy.mock.calls.flatMap(([rows, loss]) =>
      loss.kind === 'clipped' ? rows.flatMap(({ targets }) => targets) : [],
    );
    spy.mockRestore();
    const reported = new Set(result.credit.advantages.flat());
    expect(reported.size).toBeGreaterThan(3);
    expect(new Set(trained.map(({ advantage }) => advantage))).toEqual(reported);
  });

  it('gives a group one task, and groups different ones', async () => {
    const episodes = episodesOf((await firstIteration()).result.rollouts);
    const tasks = [...groupBy(episodes, ({ group }) => group).values()].map(
      (group) => new Set(group.map(({ task }) => JSON.stringify(task))),
    );
    expect(tasks.map(({ size }) => size)).toEqual([1, 1, 1]);
    expect(new Set(tasks.flatMap((group) => [...group])).size).toBe(3);
  });

  it('measures KL from the warm-started model, so it starts at 0 and then grows', async () => {
    const run = startRun(
      device,
      minimalConfig({ 'optimizer.minibatches': 1, 'optimizer.learningRate': 0.02, 'warmStart.steps': 20 }),
    );
    await finish(run);
    expect(run.history.metrics[0].kl).toBeAllClose(0, 1e-7);
    expect(run.history.metrics[3].kl).toBeGreaterThan(1e-4);
  });

  it('starts every algorithm from one warm start, which each then changes in its own way', async () => {
    const ends = [];
    const learning = ALGORITHMS.filter(({ kind }) => kind === 'weights');
    for (const { name } of learning) {
      const shared = {
        'rollout.groupSize': 16,
        'env.maxSteps': 40,
        iterations: 2,
        'warmStart.observations': 0.5,
        'warmStart.inverse': 0,
        'warmStart.roles': 2,
      };
      const run = startRun(device, minimalConfig({ algorithm: name, ...shared }));
      await finish(run);
      ends.push(await run.checkpoint());
    }
    expect(new Set(ends.map(({ copies }) => copies.reference.slice(0, ends[0].weights.length).join())).size).toBe(1);
    // With one reward function, the pessimistic ensemble is plain policy gradient.
    expect(new Set(ends.map(({ weights }) => weights.join())).size).toBe(learning.length - 1);
  });

  it('differs with the seed', async () => {
    const [one, two] = [await firstIteration({ seed: 1 }), await firstIteration({ seed: 2 })];
    expect(one.result.rollouts[0].episode.task).not.toEqual(two.result.rollouts[0].episode.task);
  });

  it('plays the same episodes in waves as all at once', async () => {
    const whole = await firstIteration();
    const config = minimalConfig({ iterations: 1 });
    const run = startRun(device, config);
    run.agent.learner.maxSlots = 3;
    const spy = vi.spyOn(run.agent.learner, 'sampler');
    const events = await finish(run);
    expect(spy.mock.calls).toEqual([[3], [3], [3]]);
    expect(events.find(({ phase }) => phase === 'learning').result.rollouts).toEqual(whole.result.rollouts);
  });
});
