import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openVmSandbox, sandboxFlags } from '../../src/cli/sandbox.ts';
import { range } from '../../src/core/arrays.ts';
import { runTests } from '../../src/envs/own-task/code-tests.ts';
import { runnerFor } from '../../src/training/rollout/script-runner.ts';
import { scratchFolder } from '../support/available.ts';
import { pluginOf } from '../support/plugins.ts';
import { minimalConfig } from '../support/runs.ts';

const episode = (...rewards) => ({ group: 'g', intro: '', task: {}, steps: rewards.map((reward) => ({ reward })) });
const GROUP = [episode(0, 1), episode(0, 0, 0)];

async function opened(code, settings) {
  const plugin = await pluginOf(code, settings);
  onTestFinished(() => plugin.close());
  return plugin;
}

/** The ids of this test's own sandbox processes. */
function sandboxProcesses() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).split('\n');
  const own = new RegExp(`^ *(\\d+) +${process.pid} .*permission`);
  return rows.flatMap((row) => own.exec(row)?.[1] ?? []).map(Number);
}
const hasPs = process.platform !== 'win32';

describe('a plugin that fails in one call', () => {
  const failingOnLone = (body) =>
    `export const settings = { k: 1 };\nasync function helper() {\n  throw new Error('no luck');\n}\n` +
    `export function reward({ steps }, { k }) { const all = []; if (steps.length === 1) { ${body} } return k; }`;

  it.each([
    ['helper();', /line 3: A promise was rejected \(no luck\)/],
    ['for (;;) all.push(new Array(1e6).fill(1));', /line 5: reward took over 512 MB of memory/],
    ['for (;;) all.push(new Float64Array(1e7));', /line 5: reward took over 512 MB of memory/],
    ['for (all[0] = new Uint8Array(1e7); ; ) all.push(all[0].slice());', /512 MB/],
  ])('by %s is told so, and answers the next with its settings', async (body, message) => {
    const plugin = await opened(failingOnLone(body), { k: 7 });
    await expect(plugin.reward([episode(0)])).rejects.toThrow(message);
    expect((await plugin.reward([episode(0, 0)]))[0].steps[1].reward).toBe(7);
  });

  it('is not one that handles its rejection, or drops its large arrays', async () => {
    const body =
      'helper().catch(() => 0); for (let i = 0; i < 20; i++) k += new Float32Array(5e7) instanceof Float32Array;';
    expect((await (await opened(failingOnLone(body))).reward([episode(0)]))[0].steps[0].reward).toBe(21);
  });
});

it.runIf(hasPs)('keeps many plugins apart in a few processes, which end with them', async () => {
  const code = 'let calls = 0; export const reward = () => ++calls;';
  const plugins = await Promise.all(range(20).map(() => pluginOf(code)));
  const paid = await Promise.all(plugins.map((plugin) => plugin.reward([episode(0)])));
  expect(paid.map(([{ steps }]) => steps[0].reward)).toEqual(range(20).map(() => 1));
  expect(sandboxProcesses()).toHaveLength(8);
  for (const plugin of plugins) plugin.close();
  await vi.waitUntil(() => sandboxProcesses().length === 0, 60_000);
});

describe('credit and rewards stay with their episodes and steps', () => {
  it.each([
    'group.sort((a, b) => b.steps.length - a.steps.length)',
    'group.reverse()',
    'group.shift()',
    '[group[0], group[1]] = [group[1], group[0]]',
    'group[0].steps.reverse()',
  ])('an estimator cannot do %s', async (change) => {
    const plugin = await opened(`export function estimator(group) {\n  ${change};\n  return [1, 0];\n}`);
    await expect(plugin.credit(GROUP)).rejects.toThrow(/line 2: The group .* cannot be changed.*copy/);
  });

  it('a reward that reorders the steps may pay the episode, and not each step', async () => {
    const whole = await opened('export const reward = ({ steps }) => steps.reverse()[0].reward;');
    expect((await whole.reward(GROUP))[0].steps.map(({ reward }) => reward)).toEqual([0, 1]);
    const each = await opened('export const reward = ({ steps }) => steps.reverse().map((step) => step.reward);');
    await expect(each.reward(GROUP)).rejects.toThrow('changed the order of `steps`');
  });
});

describe('exports', () => {
  const ESTIMATOR = 'export const estimator = (group) => group.map(() => 0);\n';
  const reviewOf = async (more) => (await opened(ESTIMATOR + more)).review();

  it.each([
    ['export function rewards() {}', /line 2: Gymlet would not use "rewards". Rename it to reward/],
    ['export const reward_fn = () => 1;', /Rename it to reward/],
    ['export const term_weights = () => ({});', /Rename it to termWeights/],
    ['export const Settings = { k: 1 };', /Rename it to settings/],
    ['export const enviroment = {};', /Rename it to environment/],
    ['export const environment = { create() {}, scriptPlayer() {} };', /Rename it to scriptedPlayer/],
    ['export class environment {}', /environment is a function. Make it an object/],
  ])('refuses %s', async (more, message) => {
    await expect(reviewOf(more)).rejects.toThrow(message);
  });

  it('are all found where one statement has several', async () => {
    const plugin = await opened('export const settings = ({ k: 2 }), // one, two\n  reward = (_, { k }) => k.a.b;');
    await expect(plugin.reward(GROUP)).rejects.toThrow(/line 2: Cannot read/);
  });

  it('lists the others as unused', async () => {
    expect(await reviewOf('export const settings = {};')).toBeUndefined();
    expect(await reviewOf('export const penalty = () => 0; export const rewards = [1], estimators = () => 0;')).toBe(
      'mine.ts: Gymlet does not use these exports: "penalty", "rewards", "estimators".',
    );
  });
});

describe('a task’s tests', () => {
  const rows = [{ row: 1, kind: 'task', prompt: 'Write it.', answer: '', tests: 'assert(true);' }];
  const tasks = { source: 'code.jsonl', notes: [], train: rows, heldOut: rows };
  const TESTED = minimalConfig({ env: { name: 'own-task', rewards: ['tests'], tasks } });
  const marked = (code, tests, runner = runnerFor(TESTED, openVmSandbox)) => runTests(code, { row: 1, tests }, runner);

  it('run in a process that can neither touch a file nor start another', () => {
    const path = join(scratchFolder(), 'written');
    const program = `
      const attempts = [() => fs.writeFileSync(process.argv[1], ''), () => fs.readFileSync(process.execPath),
        () => child_process.spawnSync(process.execPath, ['-v']), () => new worker_threads.Worker('', { eval: true })];
      for (const attempt of attempts) try { attempt(); } catch ({ code }) { console.log(code); }`;
    const { stdout } = spawnSync(process.execPath, [...sandboxFlags(64), '--eval', program, path], {
      encoding: 'utf8',
    });
    expect([stdout, existsSync(path)]).toEqual(['ERR_ACCESS_DENIED\n'.repeat(4), false]);
  });

  it('pay nothing for a check that fails in a promise, or for a huge typed array', async () => {
    const later = 'twice(2).then((found) => assert.equal(found, 4));';
    expect(await marked('const twice = async (x) => 2 * x;', later)).toEqual({ paid: 1 });
    expect(await marked('const twice = async (x) => 3 * x;', later)).toEqual({ paid: 0, remark: '6 is not 4' });
    expect(await marked('const sieve = new Uint8Array(1e9);', '')).toEqual({
      paid: 0,
      remark: expect.stringMatching(/memory/),
    });
  });

  it.runIf(hasPs)('give an error and no score when their process is ended from outside', async () => {
    let isFirst = true;
    const runner = runnerFor(TESTED, async (script, use) => {
      const before = sandboxProcesses();
      const sandbox = await openVmSandbox(script, use);
      const [own] = sandboxProcesses().filter((id) => !before.includes(id));
      if (isFirst) process.kill(own, 'SIGKILL');
      isFirst = false;
      return sandbox;
    });
    const mark = () => marked('const one = 1;', 'assert.equal(one, 1);', runner);
    await expect(mark()).rejects.toThrow(/failed \(it ended with SIGKILL\), through no fault of that code/);
    expect(await mark()).toEqual({ paid: 1 });
  });
});
