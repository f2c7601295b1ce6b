/** What training assumes of an environment, asked of every registered one: at its defaults, and as each preset sets it. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { dot, range, sum } from '../../src/core/arrays.ts';
import { agentsOf, scoringOf } from '../../src/core/env.ts';
import { Random } from '../../src/core/random.ts';
import { environmentNamed, ENVIRONMENTS } from '../../src/envs/registry.ts';
import { PieceTokenizer } from '../../src/models/piece-tokenizer.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { presetConfig, PRESETS } from '../../src/training/config/presets.ts';

const MAX_STEPS = 3000;
const LAPS = 8;

const OTHER_FORMS = { 'tau-bench’s airline': { name: 'tau-bench', domain: 'airline' } };

const labelled = [
  ...ENVIRONMENTS.map(({ name }) => [name, parseConfig({ env: { name } }, 'test').env]),
  ...Object.entries(OTHER_FORMS).map(([label, env]) => [label, parseConfig({ env }, 'test').env]),
  ...Object.keys(PRESETS).map((name) => [`the preset ${name}`, presetConfig(name).env]),
];
const WORLDS = labelled
  .filter(
    ([, settings], i) => labelled.findIndex(([, other]) => JSON.stringify(other) === JSON.stringify(settings)) === i,
  )
  .map(([label, settings]) => ({ label, settings, environment: environmentNamed(settings.name) }))
  .filter(({ settings }) => settings.name !== 'plugin')
  .filter(({ environment, settings }) => !environment.needsChat?.(settings) && !environment.scoredOutside?.(settings));

/** Until the episode ends, or `decide` has no action. */
async function play({ environment, settings }, task, decide, env = environment.create(settings)) {
  let seen = await env.reset(task);
  const steps = [];
  while (steps.length < MAX_STEPS) {
    const action = decide(seen, steps.length);
    if (action === undefined) break;
    const result = await env.step(action);
    steps.push({ seen, action, ...result });
    if (result.done || result.truncated) break;
    seen = result.observation;
  }
  return steps;
}

function script({ environment, settings }, seed) {
  const players = agentsOf(environment, settings).map(
    (_, i) => environment.scriptedPlayer?.(new Random(seed, i), settings) ?? chance(seed),
  );
  return ({ text, actions, agent }) => players[agent ?? 0]({ text, actions });
}

function chance(seed) {
  const random = new Random(seed);
  return ({ actions }) => random.pick(actions);
}

const replay = (actions) => (_, t) => actions[t];
const taskOf = ({ environment, settings }, seed, split = 'train') => environment.task(settings, split, seed);

/** After each of the script's milestones, every other action is tried as a way to undo it, and the pair is repeated. */
async function farmingLoops(world, seed) {
  const task = taskOf(world, seed);
  const scripted = await play(world, task, script(world, seed));
  const reached = range(scripted.length - 1).filter((t) => scripted[t].milestone);
  const found = [];
  for (const t of reached.slice(0, 4)) {
    const opening = scripted.slice(0, t + 1).map(({ action }) => action);
    for (const undo of scripted[t].observation.actions) {
      const lap = [undo, scripted[t].action];
      const laps = (await play(world, task, replay([...opening, ...range(LAPS).flatMap(() => lap)]))).slice(t + 1);
      const late = laps.slice(LAPS);
      const isIdle = sum(late.map(({ reward }) => reward)) <= 0;
      if (isIdle && late.filter(({ milestone }) => milestone).length > 1) found.push(lap);
    }
  }
  return found;
}

it('covers every registered environment', () => {
  expect(new Set(WORLDS.map(({ environment }) => environment))).toEqual(new Set(ENVIRONMENTS));
});

describe.each(WORLDS)('$label', (world) => {
  const { environment, settings } = world;

  it('gives the same episode for the same seed, in a used environment too, and leaves its task unchanged', async () => {
    const used = environment.create(settings);
    for (const seed of range(3)) {
      const task = taskOf(world, seed);
      const again = await play(world, structuredClone(taskOf(world, seed)), chance(seed), used);
      expect(await play(world, task, chance(seed))).toEqual(again);
      expect(task).toEqual(taskOf(world, seed));
    }
  });

  if (environment.scriptedPlayer) {
    it('is won by its scripted player, with valid actions', async () => {
      const episodes = [];
      for (const seed of range(8)) {
        episodes.push(await play(world, taskOf(world, seed, 'heldOut'), script(world, seed)));
      }
      expect(episodes.flat().filter(({ valid }) => !valid)).toEqual([]);
      const wins = episodes.filter((steps) => steps.at(-1).success).length;
      // A bandit hides which arm pays, and a small step limit can cut a search short.
      expect(wins).toBeGreaterThanOrEqual(environment.stateless ? 1 : 6);
    });
  }

  it('ends, pays what its reward functions say, and reads in words that a tiny model has', async () => {
    const view = environment.view(settings);
    const [known, { weights }] = [new Set(view.words), scoringOf(environment, settings)];
    const pieces = view.inPieces && PieceTokenizer.over(view.words);
    for (const decide of [chance(1), script(world, 1)]) {
      const steps = await play(world, taskOf(world, 1), decide);
      expect(steps.length).toBeLessThan(MAX_STEPS);
      for (const { seen, reward, rewards } of steps) {
        expect(Number.isFinite(reward)).toBe(true);
        expect(dot(weights, rewards ?? [reward])).toBeCloseTo(reward, 9);
        const short = view.actions(seen.actions);
        expect(new Set(short).size).toBe(seen.actions.length);
        const texts = [view.observation(seen.text), ...short];
        if (pieces) expect(texts.map((text) => pieces.decode(pieces.encode(text)))).toEqual(texts);
        else expect(texts.flatMap((text) => text.split(' ')).filter((word) => word && !known.has(word))).toEqual([]);
      }
    }
  });

  it('takes nonsense at any point without throwing, and gives no milestone for it', async () => {
    const task = taskOf(world, 2);
    const scripted = (await play(world, task, script(world, 2))).map(({ action }) => action);
    const odd = ['', '__proto__', 'constructor', '<b>', '((a+)+', '\0', '\ud800', 'x '.repeat(50_000)];
    const nonsense = fc.oneof(
      fc.constantFrom(...odd),
      fc.string({ unit: 'binary' }).map((text) => `§${text}§`),
    );
    await fc.assert(
      fc.asyncProperty(fc.nat(Math.min(20, scripted.length - 1)), nonsense, async (at, text) => {
        const last = (await play(world, task, replay([...scripted.slice(0, at), text]))).at(-1);
        expect([typeof last.observation.text, Number.isFinite(last.reward)]).toEqual(['string', true]);
        // In a team, time passes for the others, who may finish something.
        if (last.seen.agent !== undefined) return;
        expect(last.milestone).toBeUndefined();
        if (!last.seen.open) expect(last.valid).toBe(false);
      }),
      { numRuns: 25 },
    );
  });

  it('has no milestone that can be undone and earned again', async () => {
    for (const seed of range(2)) expect(await farmingLoops(world, seed)).toEqual([]);
  });
});

it('finds the loop in a world that can be farmed', async () => {
  const observation = { text: '', stateKey: '', actions: ['take', 'drop', 'leave'] };
  function create() {
    let isHeld = false;
    const step = (action) => {
      const milestone = action === 'take' && !isHeld ? 'taken' : undefined;
      isHeld = action === 'take';
      return { observation, reward: 0, done: action === 'leave', milestone };
    };
    return { reset: () => observation, step };
  }
  function scriptedPlayer() {
    const plan = ['take', 'leave'];
    return () => plan.shift();
  }
  const environment = { task: () => ({}), create, scriptedPlayer };
  expect(await farmingLoops({ environment, settings: {} }, 0)).toEqual([['drop', 'take']]);
});
