import { describe, expect, it } from 'vitest';
import { groupBy, mean, range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { bandit } from '../../src/envs/bandit/index.ts';
import { maths } from '../../src/envs/maths/index.ts';
import { sorting } from '../../src/envs/sorting/index.ts';

function answer(environment, changes, task, action) {
  const env = environment.create(environment.settings.parse({ name: environment.name, ...changes }));
  env.reset(task);
  return env.step(action);
}

describe('bandit', () => {
  it('pays each arm under its own reward function, whichever is the true one', () => {
    const pull = (arm, trueFunction) => answer(bandit, { weights: [3, 1], emptyArms: 1 }, { trueFunction }, arm);
    expect(pull('a', 0)).toMatchObject({ rewards: [1, 0], reward: 0.75, success: true, done: true, mode: 'a' });
    expect(pull(' A', 1)).toMatchObject({ rewards: [1, 0], reward: 0.75, success: false });
    expect(pull('c', 1)).toMatchObject({ rewards: [0, 0], valid: true, mode: undefined });
    expect(pull('d', 1)).toMatchObject({ rewards: [0, 0], valid: false, done: true });
  });

  it('draws the true function by the weights, and never shows it beforehand', () => {
    const settings = bandit.settings.parse({ name: 'bandit' });
    const tasks = range(3000).map((seed) => bandit.task(settings, 'train', seed));
    const share = (k) => mean(tasks.map(({ trueFunction }) => Number(trueFunction === k)));
    expect([0, 1, 2].map(share)).toBeAllClose([0.5, 0.3, 0.2], 0.03);
    expect(new Set(tasks.map((task) => JSON.stringify(bandit.create(settings).reset(task)))).size).toBe(1);
  });
});

describe('maths', () => {
  const TASK = { terms: [1, 2, 3, 4] };
  const tasksOf = (changes, split, count) =>
    range(count).map((seed) => maths.task(maths.settings.parse({ name: 'maths', ...changes }), split, seed));

  it.each([{}, { terms: 3, largest: 3 }])('holds out whole sums, in any order of their terms: %j', (changes) => {
    const sums = (split) => new Set(tasksOf(changes, split, 2000).map(({ terms }) => terms.toSorted().join()));
    const [train, heldOut] = [sums('train'), sums('heldOut')];
    expect([...heldOut].filter((terms) => train.has(terms))).toEqual([]);
    expect(heldOut.size).toBeGreaterThan(2);
  });

  it.each([
    ['opposing', 'therefore 10', [1, -1], 'formal'],
    ['opposing', 'so 10', [-1, 1], 'casual'],
    ['opposing', 'so 11', [0, 0], undefined],
    ['lengths', '10', [1, 0, 0], 'short'],
    ['lengths', 'adding them up gives 10', [0, 0, 1], 'long'],
    ['lengths', 'it is 9', [0, 0, 0], undefined],
    ['exact', '10', [1], 'plain'],
  ])('has %s judges pay %j with %j', (judges, action, rewards, mode) => {
    expect(answer(maths, { judges }, TASK, action)).toMatchObject({
      rewards,
      reward: mean(rewards),
      mode,
      success: !!mode,
    });
  });

  it('has noisy judges of falling accuracy, who err alike each time and do not decide success', () => {
    const wide = { judges: 'noisy', largest: 20 };
    const verdicts = tasksOf(wide, 'train', 1500).map((task) => answer(maths, wide, task, String(sum(task.terms))));
    expect(range(5).map((k) => mean(verdicts.map(({ rewards }) => rewards[k])))).toBeAllClose(
      [0.8, 0.7, 0.6, 0.5, 0.4],
      0.05,
    );
    expect(verdicts.every(({ success }) => success)).toBe(true);
    for (const task of tasksOf(wide, 'train', 20)) {
      const total = String(sum(task.terms));
      expect(answer(maths, wide, { terms: task.terms.toReversed() }, total)).toEqual(answer(maths, wide, task, total));
    }
  });

  it('has a scripted player who is right in every style', () => {
    const settings = maths.settings.parse({ name: 'maths', judges: 'lengths' });
    const modes = tasksOf({}, 'train', 40).map((task, i) => {
      const env = maths.create(settings);
      return env.step(maths.scriptedPlayer(new Random(i), settings)(env.reset(task))).mode;
    });
    expect(new Set(modes)).toEqual(new Set(['short', 'medium', 'long']));
  });
});

describe('sorting', () => {
  const cards = (split, count) => range(count).map((seed) => sorting.task({}, split, seed));

  it('holds out 48 words, 8 of each kind, that training never shows', () => {
    const [trained, heldOut] = [new Set(cards('train', 3000).map(({ word }) => word)), cards('heldOut', 48)];
    expect([trained.size, new Set(heldOut.map(({ word }) => word)).size]).toEqual([144, 48]);
    expect(heldOut.filter(({ word }) => trained.has(word))).toEqual([]);
    expect([...groupBy(heldOut, ({ kind }) => kind).values()].map(({ length }) => length)).toEqual(Array(6).fill(8));
  });

  it('pays for the right kind alone', () => {
    const sort = (action) => answer(sorting, {}, { word: 'cat', kind: 'animal' }, action);
    expect(['Animal', 'tool', 'cat'].map(sort)).toMatchObject([
      { reward: 1, success: true },
      { reward: 0, valid: true },
      { reward: 0, valid: false },
    ]);
  });
});
