import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { available, fixture } from '../support/available.ts';
import { advantages } from '../support/credit.ts';
import { onEachDevice, open } from '../support/devices.ts';

const ESTIMATORS = ['grpo', 'drgrpo', 'rloo', 'gae', 'gigpo', 'beacon'];

const episode = (rewards, group = 'g') => ({ group, steps: rewards.map((reward) => ({ stateKey: 's', reward })) });
const oneStepEach = (rewards, group) => rewards.map((reward) => episode([reward], group));

onEachDevice('credit', (on) => {
  const grpo = (trajectories, params) => advantages(on.device, 'grpo', { epsilon: 1e-4, ...params }, trajectories);

  describe.each(ESTIMATORS)('%s matches the reference implementation', (algorithm) => {
    const { cases } = JSON.parse(readFileSync(fixture(`golden/${algorithm}.json`), 'utf8'));
    it.each(cases)('$name', async ({ params, trajectories, expected }) => {
      expect(await advantages(on.device, algorithm, params, trajectories)).toBeAllClose(expected, 1e-4);
    });
  });

  it.each(['beacon', 'drgrpo', 'dapo', 'rloo', 'gae', 'rft', 'rosa'])(
    '%s comes from kernels on a GPU, and from the plain function on the CPU',
    async (name) => {
      const before = on.device.traffic.dispatches;
      await advantages(on.device, name, {}, oneStepEach([1, 0]));
      expect(on.device.traffic.dispatches > before).toBe(on.kind === 'gpu');
    },
  );

  it.each([
    [[1, 1, 1, 1], 0],
    [Array(8).fill(0.35), 1e-8],
    [Array(39).fill(9.9), 1e-6],
    [[0.1 + 0.2, 0.3], 0],
  ])('is exactly 0 for the equal rewards %j, with ε = %f', async (rewards, epsilon) => {
    expect(await grpo(oneStepEach(rewards), { epsilon })).toEqual(rewards.map(() => [0]));
  });

  it('leaves no rounding residue in a leave-one-out baseline', async () => {
    const [equal, odd] = [Array(8).fill(0.35), [...Array(7).fill(0.35), 0]];
    expect(await advantages(on.device, 'rloo', {}, oneStepEach(equal))).toEqual(equal.map(() => [0]));
    expect(await advantages(on.device, 'rloo', {}, oneStepEach(odd))).toBeAllClose(
      [...Array(7).fill([0.05]), [-0.35]],
      1e-6,
    );
  });

  it('accepts for RFT what scores above the threshold, also where all do', async () => {
    const batch = [episode([0, 1]), episode([0, 0]), episode([-1, -1]), episode([1], 'all'), episode([1], 'all')];
    expect(await advantages(on.device, 'rft', {}, batch)).toEqual([[1, 1], [0, 0], [0, 0], [1], [1]]);
    expect((await advantages(on.device, 'rft', { threshold: -2 }, batch)).slice(1, 3)).toEqual([
      [1, 1],
      [0, 0],
    ]);
  });

  it.each(['gae', 'rft', 'rloo', 'rosa'])('gives %s nothing to learn from an empty batch', async (name) => {
    expect(await advantages(on.device, name, {}, [episode([null])])).toEqual([[0]]);
  });

  it('takes its baseline from the group, not the batch', async () => {
    expect(await grpo([...oneStepEach([1, 1], 'a'), ...oneStepEach([0, 0], 'b')])).toEqual([[0], [0], [0], [0]]);
  });

  it('leaves out an episode with a missing reward', async () => {
    expect(await grpo([...oneStepEach([1, 0]), episode([5, null])])).toBeAllClose(
      [[0.70701], [-0.70701], [0, 0]],
      1e-5,
    );
    expect(await grpo(oneStepEach([null, null]))).toEqual([[0], [0]]);
    expect(await grpo([episode([])])).toEqual([[]]);
  });

  it('counts a long episode once, unless asked to count steps', async () => {
    const group = [episode([1]), episode([0, 0, 0])];
    expect(await grpo(group)).toBeAllClose([[0.707], [-0.707, -0.707, -0.707]], 1e-3);
    expect(await grpo(group, { statsOver: 'steps' })).toBeAllClose([[1.5], [-0.5, -0.5, -0.5]], 1e-3);
  });

  it("compares BEACON's segments among finishers only, if asked", async () => {
    const group = [
      [0, 1, 1],
      [1, 0, 0, 0],
      [0, 0, 0, 0, 0],
    ].map((flags, i) => ({
      group: 'g',
      steps: flags.map((flag, t) => ({ stateKey: '', milestone: flag === 1, reward: i === 0 && t === 2 ? 10 : 0 })),
    }));
    expect(await advantages(on.device, 'beacon', { milestoneReward: 10 }, group)).toBeAllClose(
      [[13.3125, 13.8125, 15], [3.8125, -5, -5, -5], Array(5).fill(-6.1875)],
      1e-4,
    );
    expect(await advantages(on.device, 'beacon', { milestoneReward: 10, finishersOnly: true }, group)).toBeAllClose(
      [[7.5 - 1 / 3, 7.5 + 1 / 6, 7.5], [-2.5 + 1 / 6, -2.5, -2.5, -2.5], Array(5).fill(-2.5)],
      1e-4,
    );
  });

  it('charges an invalid step in both terms, and no step before it', async () => {
    const group = [{ group: 'g', steps: [true, false].map((valid) => ({ stateKey: 's', reward: 0, valid })) }];
    expect(await advantages(on.device, 'gigpo', { invalidPenalty: 1 }, group)).toBeAllClose([[1, -1]], 1e-6);
  });
});

describe.runIf(available.gpu)('kernels and plain functions agree', () => {
  const step = fc.record({
    stateKey: fc.constantFrom('a', 'b', 'c'),
    reward: fc.constantFrom(0, 0, 0, 1, -0.5, 10),
    milestone: fc.boolean(),
    valid: fc.boolean(),
    value: fc.constantFrom(0, 0.25, -3),
  });
  const trajectories = fc.array(
    fc.record({ group: fc.constantFrom('x', 'y', 'z'), steps: fc.array(step, { maxLength: 12 }) }),
    { maxLength: 150, size: 'max' },
  );
  const params = fc.record({
    statsOver: fc.constantFrom('steps', 'trajectories'),
    normalizeByStd: fc.boolean(),
    invalidPenalty: fc.constantFrom(0, 0.5),
  });

  it.each([
    ['grpo', {}],
    ['gigpo', {}],
    ['beacon', {}],
    ['beacon', { finishersOnly: true }],
  ])('on ragged batches: %s %j', async (name, extra) => {
    const [gpu, cpu] = [await open('gpu'), await open('cpu')];
    await fc.assert(
      fc.asyncProperty(trajectories, params, async (batch, drawn) => {
        const all = { ...drawn, ...extra };
        expect(await advantages(gpu, name, all, batch)).toBeAllClose(await advantages(cpu, name, all, batch), 1e-4);
      }),
      { numRuns: 25 },
    );
    gpu.close();
  });

  it.each([
    ['rloo', { statsOver: 'steps' }],
    ['rloo', { invalidPenalty: 0.5 }],
    ['gae', { whiten: true }],
    ['gae', { whiten: false, lambda: 0.5 }],
    ['rft', {}],
    ['rosa', { setFunction: 'softmax' }],
  ])('on ragged batches: %s %j', async (name, all) => {
    const [gpu, cpu] = [await open('gpu'), await open('cpu')];
    await fc.assert(
      fc.asyncProperty(trajectories, async (batch) => {
        expect(await advantages(gpu, name, all, batch)).toBeAllClose(await advantages(cpu, name, all, batch), 1e-4);
      }),
      { numRuns: 15 },
    );
    gpu.close();
  });

  it('on a group of 5,000 episodes', async () => {
    const [gpu, cpu] = [await open('gpu'), await open('cpu')];
    const group = range(5000).map((i) => episode(range(1 + (i % 17)).map((t) => (i * t) % 3)));
    expect(await advantages(gpu, 'gigpo', {}, group)).toBeAllClose(await advantages(cpu, 'gigpo', {}, group), 1e-4);
    gpu.close();
  });
});
