import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { mean, range, sum } from '../../src/core/arrays.ts';
import { OvercookedEnv } from '../../src/envs/overcooked/game.ts';
import { createOvercooked } from '../../src/envs/overcooked/index.ts';
import { Kitchen, LAYOUTS } from '../../src/envs/overcooked/kitchen.ts';
import { readState } from '../../src/envs/overcooked/wording.ts';
import { environmentNamed } from '../../src/envs/registry.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { heldOutBatch } from '../../src/training/rollout/batches.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { playTogether } from '../../src/training/rollout/rollouts.ts';
import { playScript } from '../../src/training/rollout/teacher.ts';
import { available } from '../support/available.ts';

const settingsOf = (env) => parseConfig({ env }, 'test').env;
const scoreOf = ({ steps }) => sum(steps.map(({ reward }) => reward));

function play(env, episodes, decide) {
  const config = parseConfig({ env, evaluation: { episodes } }, 'test');
  const setup = { envs: new LocalEnvBatch(), settings: config.env };
  if (!decide) return playScript(setup, heldOutBatch(config));
  return playTogether(setup, heldOutBatch(config), (turns) => turns.map((turn) => ({ action: decide(turn) })));
}

describe.runIf(available.data)('Overcooked-AI’s own records', () => {
  const read = (name) => {
    const bytes = readFileSync(join(available.data.root, 'overcooked', name));
    return JSON.parse(name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  };
  const WAYS = { '0,-1': 'north', '0,1': 'south', '1,0': 'east', '-1,0': 'west', '0,0': 'stay', interact: 'interact' };

  function replay(kitchen, states, actions, rewards, soupOf) {
    const env = new OvercookedEnv(kitchen, { actions: 'moves', horizon: 9999, soups: 1 });
    const cellOf = ([x, y]) => y * kitchen.width + x;
    const itemOf = (item) =>
      item?.name === 'soup' ? { name: 'soup', ...soupOf(item) } : item ? { name: item.name } : undefined;
    env.reset();
    states.forEach(({ players, objects }, t) => {
      expect(env.state, `tick ${t}`).toEqual({
        chefs: players.map((player) => ({
          cell: cellOf(player.position),
          facing: WAYS[player.orientation],
          holding: itemOf(player.held_object),
        })),
        items: new Map(objects.map((item) => [cellOf(item.position), itemOf(item)])),
      });
      expect(sum(actions[t].map((action) => env.step(WAYS[action]).reward))).toBe(rewards[t]);
    });
    expect(env.delivered).toBe(1);
  }

  it('replay for 1,500 ticks under today’s rule', () => {
    const [record, test] = [read('mdp_dynamics_1500_steps.json.gz'), read('layouts.json').mdp_test];
    const total = (ingredients, key) => sum(ingredients.map((name) => test[`${name}_${key}`]));
    const bonus = test.start_bonus_orders[0].ingredients.join();
    const orders = test.start_all_orders.map(({ ingredients }) => ({
      ingredients,
      points: total(ingredients, 'value') * (ingredients.join() === bonus ? 2 : 1),
    }));
    const kitchen = new Kitchen(test.grid, {
      orders,
      cookingTicks: (some) => total(some, 'time'),
      startsWhenFull: false,
    });
    expect(record.ep_states[0].length).toBe(1500);
    replay(kitchen, record.ep_states[0], record.ep_actions[0], record.ep_rewards[0], (soup) => ({
      ingredients: soup._ingredients.map(({ name }) => name),
      left: soup.is_idle ? undefined : soup.cook_time - soup.cooking_tick,
    }));
  });

  it('replay under the rule of 2019', () => {
    const record = read('neurips2019_full_traj.json');
    const orders = [{ ingredients: Array(3).fill('onion'), points: 20 }];
    const kitchen = new Kitchen(read('layouts.json').mdp_test.grid, {
      orders,
      cookingTicks: () => 5,
      startsWhenFull: true,
    });
    replay(
      kitchen,
      record.ep_observations[0],
      record.ep_actions[0],
      record.ep_rewards[0],
      ({ state: [name, count, cooked] }) => ({
        ingredients: Array(count).fill(name),
        left: count < 3 ? undefined : 5 - cooked,
      }),
    );
  });

  it('have our five floor plans', () => {
    expect(
      Object.values(read('layouts.json'))
        .slice(0, 5)
        .map(({ grid }) => grid),
    ).toEqual(Object.values(LAYOUTS));
  });
});

describe('overcooked', () => {
  const VARIANTS = Object.keys(LAYOUTS).flatMap((layout) =>
    ['skills', 'moves'].flatMap((actions) =>
      ['old', 'new'].map((cooking) => ({ name: 'overcooked', layout, actions, cooking })),
    ),
  );

  it.each(VARIANTS)('is cooked by the script in $layout, with $actions and the $cooking rule', async (env) => {
    const [episode] = await play({ ...env, horizon: 200, soups: 3 }, 1);
    expect([episode.success, episode.steps.every(({ valid }) => valid)]).toEqual([true, true]);
  });

  it('tells a chef the whole state, in words that a tiny model has, whatever is done', () => {
    fc.assert(
      fc.property(
        fc.constantFrom(...VARIANTS),
        fc.array(fc.nat(), { minLength: 80, maxLength: 80 }),
        (variant, picks) => {
          const settings = settingsOf({ ...variant, cookingTicks: 5, horizon: 2000 });
          const [env, view] = [createOvercooked(settings), environmentNamed('overcooked').view(settings)];
          let seen = env.reset();
          for (const pick of picks) {
            seen = env.step(seen.actions[pick % seen.actions.length]).observation;
            const { state, reader } = readState(env.kitchen, seen.text);
            const plain = ({ chefs, items }) => [
              chefs.map((chef) => ({ ...chef, holding: chef.holding?.name })),
              [...items.keys()].sort(),
            ];
            expect([plain(state), reader]).toEqual([plain(env.state), seen.agent]);
            expect(view.words).toEqual(
              expect.arrayContaining([...view.observation(seen.text).split(' '), ...view.actions(seen.actions)]),
            );
          }
        },
      ),
      { numRuns: 30 },
    );
  });

  it('hides the first chef’s choice from the second, and makes nonsense a wait', () => {
    const after = (action) => {
      const env = createOvercooked(settingsOf({ name: 'overcooked' }));
      env.reset();
      return env.step(action);
    };
    expect(after(' Take  Onion').observation).toEqual(after('wait').observation);
    expect([after(' Take  Onion').valid, after('deliver soup').valid]).toEqual([true, false]);
  });
});

describe('pistonball', () => {
  it.each([2, 3, 7, 20])('is won by %i scripted pistons, and not by still ones', async (agents) => {
    const env = { name: 'pistonball', agents, rounds: 40 };
    const [scripted, still] = [await play(env, 6), await play(env, 6, () => 'stay')];
    for (const episode of scripted) {
      expect(scoreOf(episode)).toBeCloseTo(100 - 0.1 * (Math.ceil(episode.steps.length / agents) - 1), 6);
      expect(episode.steps.map(({ agent }) => agent)).toEqual(range(episode.steps.length).map((t) => t % agents));
    }
    expect(mean(still.map(({ success }) => Number(success)))).toBeLessThan(1);
    expect(await play(env, 6)).toEqual(scripted);
  });

  it('shows the ball only to the pistons near it', async () => {
    const seen = [];
    await play({ name: 'pistonball', rounds: 1 }, 1, ({ observation }) => (seen.push(observation.text), 'stay'));
    expect(seen[0]).toMatch(/^You are piston 1 of 20, .* left is the wall, .* out of sight\.$/);
    expect(seen.slice(0, 14).join()).not.toMatch(/to your/);
    expect(seen[18]).toMatch(/The ball is \d+ to your/);
  });
});

describe('a maths team', () => {
  const total = ({ observation }) => sum(observation.text.split('\n')[0].match(/\d+/g).map(Number));

  it('hears its earlier speakers, and is scored on the last number of the last', async () => {
    const speak = (turn) => ['I say\n999', 'no idea', `Not 999 but ${total(turn)}.`][turn.agent];
    const [{ steps, success }] = await play({ name: 'maths', agents: 3 }, 1, speak);
    expect(steps[1].observation).toMatch(/\?\nAda said: I say 999\nBen said: no idea\nYou give the final answer\.$/);
    expect([success, steps.map(({ reward }) => reward)]).toEqual([true, [0, 0, 1]]);
  });

  it.each([(sum) => `${sum}.5`, (sum) => `${sum} or 999`, (sum) => `-${sum}`, () => 'none'])(
    'loses with a wrong last answer %#',
    async (say) => {
      const [{ success }] = await play({ name: 'maths', agents: 2 }, 1, (turn) =>
        turn.agent ? say(total(turn)) : String(total(turn)),
      );
      expect(success).toBe(false);
    },
  );
});
