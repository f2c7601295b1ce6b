import { expect, it } from 'vitest';
import { mean, range } from '../../src/core/arrays.ts';
import { alfworld } from '../../src/envs/alfworld/index.ts';
import { maths } from '../../src/envs/maths/index.ts';
import { estimate, interpolate } from '../../src/training/comparison/statistics.ts';
import { detailedOutcome, passAt } from '../../src/training/evaluation.ts';

it('estimates pass@k as the share of all k-subsets that hold a win', () => {
  const subsets = range(2 ** 7).map((bits) => range(7).filter((i) => (bits >> i) & 1));
  for (const wins of range(8)) {
    for (const k of [1, 2, 5, 7]) {
      const passes = subsets.filter(({ length }) => length === k).map((subset) => Number(subset[0] < wins));
      expect(passAt(k, 7, wins)).toBeAllClose(mean(passes), 1e-12);
    }
  }
});

it('measures diversity within each task', () => {
  const sample = (group, action, mode) => ({
    group,
    task: { kind: 'sum' },
    steps: [{ action }],
    success: !!mode,
    mode,
  });
  const episodes = [
    ...[['so 3', 'casual'], ['therefore 3', 'formal'], ['so 4']].map((answer) => sample('a', ...answer)),
    ...range(3).map(() => sample('b', 'so 1', 'casual')),
  ];
  const outcome = detailedOutcome(episodes, maths.settings.parse({ name: 'maths', judges: 'opposing' }));
  expect(outcome).toMatchObject({ modesCovered: 1.5, byMode: { formal: 1 / 6, casual: 4 / 6 } });
  expect(Object.keys(outcome.passAtK)).toEqual(['1', '2', '3']);
  expect([...Object.values(outcome.passAtK), outcome.answerEntropy]).toBeAllClose(
    [5 / 6, 1, 1, Math.log(3) / 2],
    1e-12,
  );
});

it('sorts tasks into thirds by their shortest solution', () => {
  const settings = alfworld.settings.parse({ name: 'alfworld', kinds: ['pick-two', 'look', 'heat'] });
  const episodes = range(60).map((seed) => {
    const task = alfworld.task(settings, 'heldOut', seed);
    return { group: String(seed), task, steps: [], success: task.kind === 'look' };
  });
  expect(detailedOutcome(episodes, settings).byLength).toEqual({ short: 1, medium: 0, long: 0 });
});

it('gives Student’s confidence interval, and none for one value', () => {
  expect(estimate([1, 2, 3]).margin).toBeAllClose(4.303 / Math.sqrt(3), 1e-3);
  expect(estimate([...Array(6).fill(0), ...Array(6).fill(2)]).margin).toBeAllClose(2.201 / Math.sqrt(11), 1e-3);
  expect(estimate([5])).toEqual({ mean: 5 });
});

it('interpolates a curve, and holds its last value', () => {
  const curve = [
    { x: 0, y: 0.2 },
    { x: 10, y: 0.4 },
  ];
  expect([0, 5, 10, 99].map((x) => interpolate(curve, x))).toBeAllClose([0.2, 0.3, 0.4, 0.4], 1e-12);
});
