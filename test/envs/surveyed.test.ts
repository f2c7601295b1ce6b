import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { mean, range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { compactView, withJoinedNames } from '../../src/envs/alfworld/compact-view.ts';
import { alfworld } from '../../src/envs/alfworld/index.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { playScript } from '../../src/training/rollout/teacher.ts';
import { available } from '../support/available.ts';
import { gymletJson, readJson } from '../support/program.ts';

const joinedView = withJoinedNames(compactView);
const AGENT = 'public/agents/alfworld-full';
const { env } = presetConfig('alfworld-full');
const games = range(300).map((seed) => alfworld.task(env, 'train', seed));

describe('surveyed rooms', () => {
  it('are as large as real ones, are not won at the start, and can all be won', async () => {
    expect(mean(games.map(({ receptacles }) => receptacles.length))).toBeAllClose(28, 4);
    for (const game of games) {
      const world = alfworld.create(env);
      world.reset(game);
      expect(world.step('look').success).toBe(false);
    }
    const assignments = games.map((task, i) => ({ task, group: '', random: new Random(i) }));
    const episodes = await playScript({ envs: new LocalEnvBatch(), settings: { ...env, maxSteps: 200 } }, assignments);
    expect(
      episodes
        .filter(({ success, steps }) => !success || steps.some(({ valid }) => !valid))
        .map(({ task }) => task.sentence),
    ).toEqual([]);
  });

  it('read in the joined view as in the compact one, but for spaces, and in words that it knows', () => {
    const known = new Set(joinedView.words);
    games.slice(0, 60).forEach((game, seed) => {
      const [world, random] = [alfworld.create(env), new Random(seed)];
      let { text, actions } = world.reset(game);
      for (let t = 0; t < 30; t++) {
        const forms = joinedView.actions(actions);
        const bare = (some) => some.map((form) => form.replaceAll(' ', ''));
        expect(bare(forms)).toEqual(bare(compactView.actions(actions)));
        expect(
          [joinedView.observation(text), ...forms]
            .join(' ')
            .split(' ')
            .filter((word) => !known.has(word)),
        ).toEqual([]);
        ({ text, actions } = world.step(random.pick(actions)).observation);
      }
    });
  });
});

describe('the shipped agent', () => {
  it('is a small run of its preset, in 16 bits', () => {
    const { parameters } = readJson(AGENT, 'summary.json');
    expect(parseConfig(readJson(AGENT, 'config.json'), AGENT)).toMatchObject({
      env,
      model: presetConfig('alfworld-full').model,
    });
    expect(parameters).toBeLessThan(2e6);
    expect(statSync(join(AGENT, 'model/model.safetensors')).size / parameters).toBeAllClose(2, 0.05);
  });

  it.runIf(available.data)('wins nine in ten of the real games, in either dialect', async () => {
    for (const dialect of ['new', 'old']) {
      const { success } = await gymletJson([
        'eval',
        AGENT,
        '--games',
        join(available.data.games, dialect),
        '--json',
        '--device',
        'cpu',
      ]);
      expect(success).toBeGreaterThan(0.9);
    }
  });
});
