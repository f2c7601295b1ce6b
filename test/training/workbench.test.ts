import { readFileSync } from 'node:fs';
import { deflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LESSONS } from '../../src/lessons/lessons.ts';
import { lessonRuns } from '../../src/lessons/recording.ts';
import { meanCurves } from '../../src/training/comparison/chart.ts';
import { configDifferences } from '../../src/training/comparison/differences.ts';
import { planSweep, readSeeds } from '../../src/training/comparison/sweep.ts';
import { decodeLink, encodeLink } from '../../src/training/config/link.ts';
import { presetConfig, PRESETS } from '../../src/training/config/presets.ts';
import { episodeLines, readGroups } from '../../src/training/files/episode-lines.ts';
import { oneUpdate, standIn } from '../../src/training/inspect/one-update.ts';
import { groupToShow } from '../../src/training/inspect/sample-group.ts';
import { fixture } from '../support/available.ts';
import { anyGroup } from '../support/credit.ts';
import { onEachDevice } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

describe('a link', () => {
  const packed = (json) => deflateRawSync(json).toString('base64url');

  it('carries every preset whole, and any text', async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...Object.keys(PRESETS)),
        fc.string({ unit: 'grapheme' }),
        async (preset, code) => {
          const plugin = { name: 'a.ts', code, settings: {}, reward: true, loss: true };
          const link = { preset, config: { ...presetConfig(preset), plugin }, controls: ['seed'] };
          const text = await encodeLink(link);
          expect(text).toMatch(/^[\w-]+$/);
          expect(await decodeLink(`${text.slice(0, 70)}\r\n${text.slice(70)}).`)).toEqual(link);
        },
      ),
    );
  });

  it.each([
    ['', /empty|damaged/],
    ['!!!', /empty|damaged/],
    ['A'.repeat(70_000), /larger than any/],
    [packed(' '.repeat(2e7)), /larger than any/],
    [packed('{"format":2}'), /has format 2.*Update Gymlet/],
    [packed('{"format":1,"preset":"","config":{"seed":-1}}'), /The link, at seed: use a whole number/],
  ])('is refused when it is bad (%#)', (text, message) => expect(decodeLink(text)).rejects.toThrow(message));
});

describe('episodes in a file', () => {
  const LINE = '{"group":1,"steps":[{"action":"a","stateKey":"s","reward":1,"milestone":true}]}';

  it('come back as they were exported', () => {
    fc.assert(
      fc.property(anyGroup, (group) => {
        expect(readGroups(episodeLines(group), 'f')[0].map(({ steps }) => steps)).toEqual(
          group.map(({ steps }) => steps),
        );
      }),
    );
    const text = readFileSync(fixture('episodes-format-1.jsonl'), 'utf8');
    const parsed = (lines) =>
      lines
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    expect(parsed(episodeLines(readGroups(text, 'f')[0]))).toEqual(parsed(text));
  });

  it.each([
    `\r\n${LINE}\r\n\r\n${LINE}\r\n`,
    `${LINE}\r${LINE}`,
    `[\n${LINE},\n${LINE}\n]`,
    `{"algorithm":"grpo","trajectories":[${LINE},${LINE}]}`,
    `${LINE.replace('stateKey', 'state_key')}\n${LINE.replace('steps', 'Steps').replace('"group"', '"intro":null,"Group"')}`,
  ])('read alike as people save them (%#)', (text) =>
    expect(readGroups(text, 'f')).toEqual(readGroups(`${LINE}\n${LINE}`, 'f')),
  );

  it.each([
    ['', /f is empty/],
    ['[]', /holds no episode/],
    [`${LINE}\n\n{"steps":`, /f, line 3 is not valid JSON/],
    ['{"steps":[{"reward":"1"}]}', /episode 1, at steps.0.reward: use a number/],
    ['{"iteration":1}', /at steps/],
    ['{"format":2}', /Update Gymlet/],
    [`${LINE}\n`.repeat(65), /group "1" is over the limit of 64 episodes/],
    [`${LINE}\n${LINE.replace('{', '{"rewards":[1],')}`, /equally many "rewards"/],
  ])('are refused with the place and the cause (%#)', (text, message) =>
    expect(() => readGroups(text, 'f')).toThrow(message),
  );
});

describe('an experiment', () => {
  const bases = ['beacon', 'envrl'].map((name) => presetConfig('alfworld-quick', name));
  const plan = (path, values, seeds = '1') =>
    planSweep(bases, ({ algorithm }) => algorithm.name, [{ path, values }], readSeeds(seeds), { iterations: 5 });

  it('varies a setting where a method has it, from one warm start and at one budget', () => {
    const runs = plan('algorithm.gamma', '0.5; 1', '3 - 4');
    expect(runs.map(({ label, config }) => `${label} @${config.seed}`)).toEqual(
      [3, 4].flatMap((seed) => ['beacon, gamma 0.5', 'beacon, gamma 1', 'envrl'].map((label) => `${label} @${seed}`)),
    );
    const rows = Object.fromEntries(configDifferences(runs).rows.map(({ path, values }) => [path, values]));
    expect(rows['algorithm.gamma']).toEqual(['0.5', '1', '–']);
    expect(Object.keys(rows).filter((path) => /^(warmStart|budget|seed)/.test(path))).toEqual([]);
    expect(runs[0].config.budget.episodes).toBe(5 * 64);
  });

  it.each([
    [['algorithm.gamma', '0,5'], /a comma may be a decimal one/],
    [['algorithm.gamma', '2'], /at algorithm.gamma: use a number from 0 to 1/],
    [['algorithm.gamma', '1, 1'], /named twice/],
    [['algorithm.gamma', ' '], /some values/],
    [['algorithm.caution', '1'], /No chosen method has/],
    [['loss.kl', '1', 'one'], /"one" is not a seed/],
    [['loss.kl', '1', '1-99999999999'], /over 1000 runs/],
  ])('refuses %j', (given, message) => expect(() => plan(...given)).toThrow(message));

  it('draws a mean within its interval or its range', () => {
    const runs = [0.4, 0.5, 0.6].map((y) => ({
      curve: [
        { x: 0, y: 0 },
        { x: 10, y },
      ],
    }));
    const last = (band) => Object.values(meanCurves([{ label: '', runs }], band)[0].points.at(-1));
    expect(last('range')).toBeAllClose([10, 0.5, 0.4, 0.6], 1e-9);
    expect(last('interval')).toBeAllClose([10, 0.5, 0.2516, 0.7484], 1e-4);
  });
});

it.each(LESSONS)('the recording of $name is of that lesson’s experiment', (lesson) => {
  const { contenders, unit } = JSON.parse(readFileSync(`public/lessons/${lesson.name}.json`, 'utf8'));
  for (const { label, config } of lessonRuns(lesson, [1, 2, 3])) {
    const { measures } = contenders.find((one) => one.label === label).runs.find(({ seed }) => seed === config.seed);
    expect(measures[unit] / config.budget[unit]).toBeAllClose(1.15, 0.15);
  }
});

onEachDevice('one update', (on) => {
  it('starts from the very probabilities that the episodes were sampled with', async () => {
    const config = minimalConfig({ iterations: 1, 'optimizer.learningRate': 0, 'model.context': 32 });
    const run = startRun(on.device, config);
    const group = await groupToShow(run, (await finish(run)).find(({ result }) => result).result);
    const { before } = await oneUpdate(
      run.actor,
      config,
      group,
      group.map(({ advantages }) => advantages),
    );
    expect(before).toBeAllClose(
      group.map(({ steps }) => steps.map(({ logprob }) => Math.exp(logprob))),
      1e-4,
    );
  });

  it('moves an action the way of its advantage, and not at all without one', async () => {
    const group = ['up', 'down'].map((action) => ({ intro: 'pick one', steps: [{ action, observation: '' }] }));
    for (const sign of [1, -1, 0]) {
      const actor = standIn(on.device, group);
      const { before, after } = await oneUpdate(actor, actor.config, actor.group, [[sign], [-sign]]);
      expect(Math.sign(after[0][0] - before[0][0])).toBe(sign);
      expect(after[0][0] + after[1][0]).toBeAllClose(1, 1e-5);
    }
  });
});
