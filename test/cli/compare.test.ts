import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { scratchFolder } from '../support/available.ts';
import {
  expectRefusal,
  fileWith,
  gymlet,
  gymletJson,
  INTERRUPT,
  INTERRUPTED,
  launch,
  readJson,
} from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';

const config = fileWith({
  ...MINIMAL,
  env: { ...MINIMAL.env, maxSteps: 12 },
  warmStart: { steps: 15, learningRate: 0.02 },
});
const compareArgs = (out, ...flags) => ['compare', '--config', config, '--device', 'cpu', '--out', out, ...flags];
const read = (...path) => readFileSync(join(...path), 'utf8');
const rowsOf = (...path) => Papa.parse(read(...path).trim(), { header: true, dynamicTyping: true }).data;

describe('gymlet compare', () => {
  const out = scratchFolder();
  const flags = ['--algorithms', 'GRPO, dapo', '--variant', 'no-id envrl dynamics.inverseWeight=0', '--seeds', '1,2'];
  let first;
  beforeAll(async () => void (first = await gymlet(compareArgs(out, ...flags, '--iterations', 12))));

  it('prints a table with intervals, and writes it with the CSV files and the chart', () => {
    expect([first.code, first.stdout]).toEqual([0, read(out, 'results.md')]);
    for (const label of ['warm start', 'grpo', 'dapo', 'no-id', 'scripted player']) {
      expect(first.stdout).toMatch(new RegExp(`\\| ${label} +\\| \\d+% ± \\d+ `));
    }
    const row = rowsOf(out, 'results.csv').find(({ method, seed }) => method === 'no-id' && seed === 2);
    expect(row.success).toBe(readJson(out, 'no-id/seed-2/summary.json').after.success);
    const curve = rowsOf(out, 'curves.csv').filter(({ method, seed }) => method === 'grpo' && seed === 1);
    expect(curve.map(({ episodes }) => episodes)).toEqual([0, 36, 72, 108, 144]);
    expect(read(out, 'curves.svg').match(/<polyline/g)).toHaveLength(3);
  });

  it('gives DAPO fewer iterations, and not more episodes', () => {
    const [grpo, dapo] = ['grpo', 'dapo'].map((name) =>
      rowsOf(out, 'results.csv').find(({ method }) => method === name),
    );
    expect([grpo.iterations, grpo.episodes]).toEqual([12, 144]);
    expect(dapo.iterations).toBeLessThan(12);
    const spent = read(out, 'dapo/seed-1/metrics.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).episodes);
    expect(dapo.episodes - spent.at(-1)).toBeLessThan(144);
  });

  it('gives every method the warm start that EnvRL needs, and each its own recipe', () => {
    const [grpo, dapo, envrl] = ['grpo', 'dapo', 'no-id'].map((label) => readJson(out, label, 'seed-1/config.json'));
    expect(grpo.warmStart.observations).toBeGreaterThan(0);
    expect([dapo.warmStart, envrl.warmStart]).toEqual([grpo.warmStart, grpo.warmStart]);
    expect([grpo.loss.clipHigh, dapo.loss.clipHigh, grpo.dynamics.stateWeight, envrl.dynamics.inverseWeight]).toEqual([
      0.2, 0.28, 0, 0,
    ]);
    expect(envrl.dynamics.stateWeight).toBeGreaterThan(0);
  });

  it('trains nothing again, and refuses other settings in the same folder', async () => {
    const saved = () => statSync(join(out, 'grpo/seed-1/checkpoint.safetensors')).mtimeMs;
    const before = saved();
    expect((await gymlet(compareArgs(out, ...flags, '--iterations', 12))).stdout).toBe(first.stdout);
    await expectRefusal(compareArgs(out, ...flags, '--iterations', 13), /holds a run with another "budget"/);
    expect(saved()).toBe(before);
  });
});

describe('an interrupted gymlet compare', () => {
  const flags = ['--algorithms=ppo', '--seeds=1,2', '--steps=8000', '--set=checkpointEvery=1000', '--jobs=1'];
  // Windows kills a program's children with it, before they can save.
  const STOPS = process.platform === 'win32' ? [INTERRUPT] : [INTERRUPT, 'SIGKILL'];
  const straight = scratchFolder();
  beforeAll(async () => expect((await gymlet(compareArgs(straight, ...flags))).code).toBe(0));

  it.each(STOPS)('leaves no run going after %s, and resumes to the same result', async (signal) => {
    const broken = scratchFolder();
    const { stop, ended } = launch(compareArgs(broken, ...flags));
    const run = join(broken, 'ppo/seed-1');
    const until = (condition) => vi.waitUntil(condition, { interval: 5, timeout: 120_000 });
    await until(() => existsSync(join(run, 'metrics.jsonl')) && read(run, 'metrics.jsonl').includes('"iteration":3'));
    const lastSaved = () => statSync(join(run, 'model/model.safetensors')).mtimeMs;
    const before = lastSaved();
    stop(signal);
    expect((await ended).code).toBe(signal === INTERRUPT ? INTERRUPTED : null);
    await until(() => lastSaved() > before);
    expect(existsSync(join(run, 'summary.json'))).toBe(false);

    expect((await gymlet(compareArgs(broken, ...flags))).code).toBe(0);
    expect(read(broken, 'curves.csv')).toBe(read(straight, 'curves.csv'));
    expect(read(run, 'metrics.jsonl')).toBe(read(straight, 'ppo/seed-1/metrics.jsonl'));
  });
});

it('gymlet compare finishes the other runs when one fails, and names it', async () => {
  const out = scratchFolder();
  const flags = ['--variant', 'wild grpo optimizer.learningRate=1e38', '--variant', 'calm grpo', '--seeds', 1];
  const { code, stderr } = await gymlet(compareArgs(out, ...flags));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/wild.seed-1: .*not finite/)]);
  expect((await gymletJson(['eval', join(out, 'calm/seed-1'), '--json', '--device', 'cpu'])).episodes).toBe(6);
});

it.each([
  [[], /Say what to compare/],
  [['--algorithms', 'grpo,sarsa'], /algorithm.name: use one of/],
  [['--algorithms', 'grpo,GRPO'], /"grpo" is named twice/],
  [['--algorithms', 'grpo', '--seeds', '1,1'], /"seed 1" is named twice/],
  [['--algorithms', 'grpo', '--seeds', '1-3'], /whole number/],
  [['--variant', '../up grpo'], /is not "LABEL ALGORITHM/],
  [['--variant', 'x loss.kl=1'], /is not "LABEL ALGORITHM/],
  [['--algorithms', 'grpo', '--variant', 'x grpo loss.lk=1'], /"lk" is not a setting/],
  [['--algorithms', 'grpo', '--steps', 5, '--iterations', 5], /cannot be used with/],
])('gymlet compare refuses %j, and writes nothing', async (flags, message) => {
  const out = join(scratchFolder(), 'runs');
  await expectRefusal(compareArgs(out, ...flags), message);
  expect(existsSync(out)).toBe(false);
});
