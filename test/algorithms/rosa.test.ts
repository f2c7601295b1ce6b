import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pessimisticView } from '../../src/algorithms/rosa/baselines.ts';
import { rosaSettings, withSampledRewards } from '../../src/algorithms/rosa/index.ts';
import { optimalPolicy } from '../../src/algorithms/rosa/optimum.ts';
import { dot, mean, range, shares, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { advantages } from '../support/credit.ts';
import { onEachDevice } from '../support/devices.ts';

const HIT_VALUES = [1, 1.6, 1.9];

/** Straight from the definitions. */
const SET_FUNCTIONS = {
  max: (rewards) => Math.max(...rewards),
  softmax: (rewards) => dot(rewards, shares(rewards.map((reward) => Math.exp(reward - Math.max(...rewards))))),
  concave: (rewards) => [0, ...HIT_VALUES][Math.min(3, rewards.filter((reward) => reward > 0).length)],
};

const member = (rewards, group = 'g', length = 1) => ({
  group,
  rewards,
  steps: range(length).map(() => ({ stateKey: '', reward: 0 })),
});

onEachDevice('ROSA', (on) => {
  const rosa = (params, trajectories) =>
    advantages(on.device, 'rosa', { hitValues: HIT_VALUES, ...params }, trajectories);
  const single = (rewards, params) =>
    rosa(
      params,
      rewards.map((reward) => member([reward])),
    );

  describe.each(Object.entries(SET_FUNCTIONS))('%s', (setFunction, f) => {
    it.each([2, 4])('is unbiased over every set of %i, and would not be if it were centred', async (n) => {
      const weights = [0.6, 0.4];
      const rewardsOf = [
        [1, 0],
        [0.5, 2],
        [-1, 0.5],
      ];
      const logits = [0.3, -0.4, 0.1];
      const sets = range(3 ** n).map((code) => range(n).map((i) => Math.floor(code / 3 ** i) % 3));
      const chance = (set, at) => set.reduce((product, action) => product * shares(at.map(Math.exp))[action], 1);
      const worth = (set) => sum(weights.map((weight, k) => weight * f(set.map((action) => rewardsOf[action][k]))));
      const objective = (at) => sum(sets.map((set) => chance(set, at) * worth(set)));
      const exact = logits.map(
        (logit, j) => (objective(logits.with(j, logit + 1e-5)) - objective(logits.with(j, logit - 1e-5))) / 2e-5,
      );

      const flat = await rosa(
        { setFunction, weights },
        sets.flatMap((set, group) => set.map((action) => member(rewardsOf[action], String(group)))),
      );
      const bySet = sets.map((_, s) => flat.slice(s * n, (s + 1) * n).flat());
      const expected = (credit) =>
        shares(logits.map(Math.exp)).map((p, j) => {
          const slopes = (set) => set.map((action) => Number(action === j) - p);
          return sum(sets.map((set, s) => chance(set, logits) * dot(credit[s], slopes(set))));
        });
      expect(expected(bySet)).toBeAllClose(exact, on.kind === 'gpu' ? 1e-6 : 1e-9);
      expect(expected(bySet.map((own) => own.map((advantage) => advantage - mean(own))))).not.toBeAllClose(exact, 1e-3);
    });

    it('equals the set’s worth less its worth without each member, ties and outliers included', async () => {
      const reward = fc.constantFrom(0, 0, 1, 1, -1, 0.25, 3, 40, -200);
      const rows = fc.array(fc.tuple(reward, reward, reward), { minLength: 2, maxLength: 80, size: 'max' });
      await fc.assert(
        fc.asyncProperty(rows, fc.integer({ min: 2, max: 80 }), async (all, size) => {
          const [group, weights] = [all.slice(0, size), [0.5, 0.3, 0.2]];
          const worth = (some) => sum(weights.map((weight, k) => weight * f(some.map((row) => row[k]))));
          const members = group.map((row) => member(row));
          expect(await rosa({ setFunction, weights }, members)).toBeAllClose(
            group.map((_, i) => [worth(group) - worth(group.toSpliced(i, 1))]),
            1e-4,
          );
        }),
        { numRuns: 30 },
      );
    });
  });

  it('pays a unique best its lead, and a tie nothing', async () => {
    expect(await single([3, 1, 0])).toEqual([[2], [0], [0]]);
    expect(await single([3, 3, 0])).toEqual([[0], [0], [0]]);
  });

  it('gives softmax its negative advantages, and nears max as it cools', async () => {
    expect(await single([1, 0, 0, 0], { setFunction: 'softmax' })).toBeAllClose(
      [[0.4754], [-0.1007], [-0.1007], [-0.1007]],
      1e-4,
    );
    expect(await single([1, 0.5, 0], { setFunction: 'softmax', temperature: 0.001 })).toBeAllClose(
      [[0.5], [0], [0]],
      1e-6,
    );
  });

  it('gives every step its episode’s gain, and leaves out an episode with a missing reward', async () => {
    const group = [member([1], 'g', 3), member([null], 'g', 2), member([0]), member([5], 'h'), member([null], 'h')];
    expect(await rosa({}, group)).toEqual([[1, 1, 1], [0, 0], [0], [0], [0]]);
  });

  it('takes a set of 100,000, which a quadratic method could not', async () => {
    const gains = await single(range(1e5).with(7, 1e5 + 2));
    expect([gains[7], sum(gains.flat())]).toEqual([[3], 3]);
  });
});

it.each([
  [[0.75, 0.25], 2, [0.75, 0.25], [1, 0]],
  [[0.75, 0.25], 4, [0.5905, 0.4095], [0.8686, 0.1314]],
  [[0.5, 0.3, 0.2], 2, [0.6129, 0.3548, 0.0323], [0.7705, 0.2295, 0]],
  [[0.5, 0.3, 0.2], 4, [0.4355, 0.3307, 0.2338], [0.6528, 0.314, 0.0332]],
  [[0.5, 0.3, 0.2], 16, [0.3543, 0.332, 0.3137], [0.5738, 0.3033, 0.1229]],
  [[0.1, 0, 0.3, 0.6], 2, [0, 0, 0.3333, 0.6667], [0, 0, 0.1393, 0.8607]],
  [[3, 2, 2, 1, 1, 1], 8, [0.2457, 0.2008, 0.2008, 0.1176, 0.1176, 0.1176], [0.4801, 0.2599, 0.2599, 0, 0, 0]],
])('knows the optimum for weights %j and n = %i', (weights, n, max, softmax) => {
  const optimum = (params) => optimalPolicy(weights, n, rosaSettings.parse({ name: 'rosa', ...params }));
  expect(optimum({})).toBeAllClose(max, 1e-4);
  expect(optimum({ setFunction: 'concave', hitValues: [1] })).toBeAllClose(max, 1e-4);
  expect(optimum({ setFunction: 'softmax' })).toBeAllClose(softmax, 1e-4);
});

it.each([[[1, 3]], [[2, 1]], [[-1]], [[]]])('refuses the hit values %j', (hitValues) => {
  expect(rosaSettings.safeParse({ name: 'rosa', hitValues }).success).toBe(false);
});

it('draws reward functions by their weights, once for a whole group', () => {
  const episodes = range(2000).map((i) => member([0, 1, 2], String(i >> 1)));
  const drawn = withSampledRewards(episodes, [0.7, 0, 0.3], 3, new Random(1)).map(({ rewards }) => rewards);
  expect(drawn.filter((_, i) => i % 2)).toEqual(drawn.filter((_, i) => i % 2 === 0));
  expect([0, 1, 2].map((k) => mean(drawn.flat().map((index) => Number(index === k))))).toBeAllClose(
    [0.7, 0, 0.3],
    0.03,
  );
});

it('makes a pessimist’s score fall from the mean to the lowest reward that has weight', () => {
  const score = (caution) => pessimisticView(member([1, 0, -9], 'g', 2), [0.5, 0.5, 0], caution).steps;
  expect([0, 0.5, 100].map((caution) => score(caution).map(({ reward }) => reward))).toEqual([
    [0, 0.5],
    [0, 0.25],
    [0, 0],
  ]);
});
