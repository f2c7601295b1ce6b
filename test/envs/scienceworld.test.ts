import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { groupBy, range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { scienceworld } from '../../src/envs/scienceworld/index.ts';
import { isPowered, stageOf } from '../../src/envs/scienceworld/physics.ts';
import { KINDS } from '../../src/envs/scienceworld/tasks.ts';
import { phaseOf } from '../../src/envs/scienceworld/things.ts';
import { envOf, playThrough } from '../support/worlds.ts';

const EASY = envOf({ name: 'scienceworld', easy: true, maxSteps: 500 });
const waits = (count) => range(count).map(() => 'wait');

/** The first of its kind that `fits`, begun in `start`, with the target moved there. */
function taskFor(kind, start, fits = () => true) {
  const task = range(200)
    .map((seed) => scienceworld.task({ ...EASY, kinds: [kind] }, 'train', seed))
    .find(fits);
  const isLoose = ({ name, place }) => (name === task.target || name === 'glass cup') && place !== 'glass cup';
  return { ...task, start, things: task.things.map((thing) => (isLoose(thing) ? { ...thing, place: start } : thing)) };
}

describe('heat', () => {
  const chocolate = taskFor('melt', 'kitchen', ({ target }) => target === 'chocolate');

  it('melts chocolate on a stove that is on, and on no other', async () => {
    const cold = await playThrough(EASY, chocolate, ['focus on chocolate', 'move chocolate to stove', ...waits(5)]);
    expect(cold.last.done).toBe(false);
    expect(await cold.env.step('activate stove')).toMatchObject({ done: false });
    expect(await cold.env.step('wait')).toMatchObject({ success: true, milestone: 'liquid' });
  });

  it('lets it set again once it is off the heat, and a thermometer follows it', async () => {
    const pot = ['open cupboard', 'pick up thermometer', 'move chocolate to metal pot', 'move metal pot to stove'];
    const { env, last } = await playThrough(EASY, chocolate, [
      ...pot,
      'activate stove',
      'wait',
      'use thermometer on chocolate',
    ]);
    expect(Number(/\d+/.exec(last.text))).toBeGreaterThan(35);
    expect(last.observation.actions).not.toContain('pick up chocolate');
    for (const action of ['pick up metal pot', ...waits(6)]) await env.step(action);
    expect((await env.step('look at chocolate')).observation.text).toBe('You see: chocolate (solid).');
  });

  it('freezes only behind a closed door, and boils a liquid away', async () => {
    const milk = taskFor('freeze', 'kitchen', ({ target }) => target === 'milk');
    const { env } = await playThrough(EASY, milk, [
      'open freezer',
      ...waits(3),
      'move glass cup to freezer',
      ...waits(5),
    ]);
    expect(phaseOf(env.house.named('milk'))).toBe('liquid');
    for (const action of ['close freezer', ...waits(3)]) await env.step(action);
    expect(phaseOf(env.house.named('milk'))).toBe('solid');
    const boiled = await playThrough(EASY, milk, [
      'move glass cup to stove',
      'activate stove',
      ...waits(4),
      'look in glass cup',
    ]);
    expect(boiled.last.text).toBe('You see: nothing.');
  });
});

describe('a circuit', () => {
  const link = (part, ...wires) => wires.map((wire) => `connect ${part} to ${wire} wire`);

  it('needs a closed loop through the battery, and breaks when a part is taken out', async () => {
    const task = taskFor('power', 'workshop');
    const { env } = await playThrough(EASY, task, [
      ...link(task.target, 'black', 'brown'),
      ...link('battery', 'black'),
    ]);
    const isOn = () => isPowered(env.house, env.house.named(task.target));
    expect(isOn()).toBe(false);
    await env.step('connect white wire to brown wire');
    await env.step('connect battery to white wire');
    expect(isOn()).toBe(true);
    await env.step('disconnect brown wire');
    expect(isOn()).toBe(false);
  });

  it.each(['conductor', 'insulator'])('tells a hidden %s only by its effect', async (circuit) => {
    const task = taskFor('conductivity', 'workshop', ({ things }) => things.at(-1).circuit === circuit);
    const load = task.things.find((thing) => thing.circuit === 'load').name;
    const loop = [
      ...link(task.target, 'black', 'brown'),
      ...link(load, 'brown', 'white'),
      ...link('battery', 'white', 'black'),
    ];
    const { opening, steps, last } = await playThrough(EASY, task, [`look at ${task.target}`, ...loop]);
    expect(opening.text + steps[0].text).not.toMatch(/conductor|insulator/);
    expect(last.text.endsWith(`The ${load} is on.`)).toBe(circuit === 'conductor');
  });
});

describe('a plant', () => {
  const task = taskFor('grow-plant', 'greenhouse');
  const soiled = task.things.find(({ name }) => name === 'soil').place;
  const bare = soiled === 'clay pot' ? 'stone pot' : 'clay pot';
  async function stageAfter(pot, ...then) {
    const planted = [`move ${task.target} to ${pot}`, 'move jug to trough', 'activate trough'];
    const { env } = await playThrough(EASY, task, [...planted, ...then]);
    return stageOf(env.house.named(task.target));
  }

  it('needs soil and water, and dies of thirst', async () => {
    expect(await stageAfter(soiled, ...waits(3))).toBe('seed');
    expect(await stageAfter(bare, `pour jug into ${bare}`, 'wait')).toBe('seed');
    expect(await stageAfter(soiled, `pour jug into ${soiled}`, 'wait')).toBe('seedling');
    expect(await stageAfter(soiled, `pour jug into ${soiled}`, ...waits(6))).toBe('dead');
  });

  it('bears no fruit without the bees', async () => {
    const orchard = scienceworld.task({ ...EASY, kinds: ['grow-fruit'] }, 'train', 0);
    const actions = (await playThrough(EASY, orchard)).steps.map(({ action }) => action);
    const { last } = await playThrough(
      EASY,
      orchard,
      actions.filter((action) => action !== 'open bee hive'),
    );
    expect(last).toMatchObject({ valid: false, success: false });
  });
});

describe('the score', () => {
  const task = taskFor('power', 'workshop');

  it('is ordered position / n + optional / (m × (n + 1)), and the reward is its change', async () => {
    const { steps } = await playThrough(EASY, task);
    // n = 2 and m = 4, and being in the workshop counts from the start.
    const scores = [1, 2, 3, 4].map((optional) => Math.round(100 * (1 / 2 + optional / 12)));
    expect(steps.map((_, t) => sum(steps.slice(0, t + 1).map(({ reward }) => reward)))).toEqual([...scores, 100]);
    expect((await playThrough({ ...EASY, reward: 'success' }, task)).steps.map(({ reward }) => reward)).toEqual([
      0, 0, 0, 0, 1,
    ]);
  });

  it('becomes −100 at a wrong focus', async () => {
    const { steps, last } = await playThrough(EASY, task, [`focus on ${task.target}`, 'focus on battery']);
    expect([sum(steps.map(({ reward }) => reward)), last.done, last.success]).toEqual([-100, true, false]);
  });
});

it('reads commands as people type them', async () => {
  const typed = ['  Teleport KITCHEN', 'turn on the stove', 'examine stove', 'levitate stove'];
  const { steps } = await playThrough(EASY, taskFor('mix', 'garden'), typed);
  expect(steps.slice(2).map(({ text }) => text)).toEqual([
    'You see: stove (on).',
    'No known action matches that input.',
  ]);
});

it('has families that the script solves in about 10 to 60 steps, and no variation in both splits', async () => {
  const settings = envOf({ name: 'scienceworld' });
  const [train, heldOut] = ['train', 'heldOut'].map((split) =>
    range(300).map((seed) => scienceworld.task(settings, split, seed)),
  );
  const episodes = [];
  for (const task of heldOut.slice(0, 100)) episodes.push({ kind: task.kind, ...(await playThrough(settings, task)) });
  expect(episodes.filter(({ last }) => !last.success)).toEqual([]);
  const longest = [...groupBy(episodes, ({ kind }) => kind).values()].map((some) =>
    Math.max(...some.map(({ steps }) => steps.length)),
  );
  expect(longest).toHaveLength(KINDS.length);
  expect([Math.min(...longest), Math.max(...longest)]).toBeAllClose([10, 57], 3);
  const seen = new Set(train.map((task) => JSON.stringify(task)));
  expect(heldOut.filter((task) => seen.has(JSON.stringify(task)))).toEqual([]);
});

it('accepts whatever it lists, in any order, and a tiny model can tell them all apart', async () => {
  const view = scienceworld.view(EASY);
  const known = new Set(view.words);
  await fc.assert(
    fc.asyncProperty(fc.nat(), async (seed) => {
      const [random, env] = [new Random(seed), scienceworld.create(EASY)];
      let seen = env.reset(scienceworld.task(EASY, 'train', seed));
      for (let left = 150; left > 0; left--) {
        const result = env.step(random.pick(seen.actions.filter((action) => !action.startsWith('focus'))));
        const short = view.actions((seen = result.observation).actions);
        expect([result.valid, new Set(short).size]).toEqual([true, short.length]);
        expect(
          [view.observation(seen.text), ...short]
            .join(' ')
            .split(' ')
            .filter((word) => word && !known.has(word)),
        ).toEqual([]);
      }
    }),
    { numRuns: 30 },
  );
});
