import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { available, scratchFolder } from '../support/available.ts';
import { fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';
import { serveEnv } from '../support/serving.ts';

const PROGRAM = join(import.meta.dirname, '../../dist/cli/gymlet.js');
const config = fileWith(MINIMAL);
const weightsOf = (folder) => readFileSync(join(folder, 'model/model.safetensors'));
const fresh = () => join(scratchFolder(), 'run');

it.runIf(process.platform === 'linux')(
  'trains the same weights under ulimit -v, and keeps its exit codes',
  async () => {
    const limited = (...args) =>
      spawnSync('sh', ['-c', 'ulimit -v 4000000 && exec "$@"', 'sh', process.execPath, PROGRAM, ...args], {
        encoding: 'utf8',
      });
    const plugin = fileWith('export const reward = ({ steps }) => -steps.length;', 'short.ts');
    const flags = ['train', '--config', config, '--device', 'cpu', '--plugin', plugin, '--out'];
    const [out, free] = [fresh(), fresh()];
    const { status, stderr } = limited(...flags, out);
    expect(status, stderr).toBe(0);
    await gymletJson([...flags, free]);
    expect(weightsOf(out).equals(weightsOf(free))).toBe(true);
    expect(limited(...flags, out).status).toBe(2);
  },
);

it('hands a row’s other columns to a plugin’s reward', async () => {
  const rows = Array.from({ length: 20 }, (_, i) => `item ${i},${i % 2 ? 'yes' : 'no'},7`);
  const tasks = fileWith(['prompt,answer,worth', ...rows].join('\n'), 'tasks.csv');
  const plugin = fileWith('export const reward = ({ task }) => (task.columns.worth === "7" ? 0 : NaN);', 'worth.ts');
  const out = fresh();
  const flags = ['--set', `env.tasks=${tasks}`, '--set', 'warmStart.steps=0', '--iterations', 1, '--device', 'cpu'];
  await gymletJson(['train', '--preset', 'own-task', ...flags, '--plugin', plugin, '--out', out]);
  expect(readJson(out, 'metrics.jsonl').zeroAdvantage).toBe(1);
});

it('answers a served plugin’s rejected promise with an error, and keeps its clients', async () => {
  const code = `export const environment = { create: () => ({
    reset: () => ({ text: 'choose', actions: ['safe'] }),
    step(action) {
      if (action === 'risky') Promise.reject(new Error('no luck'));
      return { observation: { text: 'again', actions: ['safe'] }, reward: 1 };
    },
  }) };`;
  const url = await serveEnv('plugin', '--plugin', fileWith(code, 'risky.ts'));
  async function client() {
    const socket = new WebSocket(`${url.replace('http', 'ws')}/ws`);
    onTestFinished(() => socket.terminate());
    await once(socket, 'open');
    async function ask(type, data) {
      socket.send(JSON.stringify({ type, data }));
      return JSON.parse((await once(socket, 'message'))[0]).data;
    }
    await ask('reset', { seed: 1 });
    return ask;
  }
  const [one, other] = [await client(), await client()];
  expect((await one('step', { message: 'risky' })).message).toMatch(/line 4: A promise was rejected \(no luck\)/);
  expect((await other('step', { message: 'safe' })).reward).toBe(1);
  expect((await one('reset', { seed: 2 })).observation.text).toBe('choose');
});

describe.runIf(available.gpu)('gymlet train on a faulty GPU', () => {
  const preload = new URL('../support/faulty-gpu.js', import.meta.url);
  const cache = scratchFolder();
  async function run(fault, args) {
    const env = { NODE_OPTIONS: `--import=${preload}`, FAULTY_GPU: fault, GYMLET_CACHE: cache };
    const { code, stderr } = await gymlet(args, { env });
    expect(code, stderr).toBe(0);
    return stderr;
  }
  async function train(fault, ...flags) {
    const out = fresh();
    return { out, stderr: await run(fault, ['train', '--config', config, '--out', out, ...flags]) };
  }

  it('takes the CPU if a shader fails only for this model, and says why', async () => {
    // The model's heads have 4 numbers, which only the check of its speed compiles for.
    const { stderr } = await train('shader:blockAttentionBackward 4');
    expect(stderr).toMatch(/The GPU failed \(.*WGSL.*\), so this runs on the CPU\.\n[^]*Training .* on CPU/);
  });

  it('remembers the faster device, says why, and gives it to every run of a comparison', async () => {
    const out = fresh();
    const { stderr } = await train('slow');
    expect(stderr).toMatch(
      /the CPU was about [\d,]+ times as fast as the GPU, so this runs on the CPU\.\nTraining .* on CPU/,
    );
    // A new check would now take the GPU, and so would one by a run of the comparison, which has its own model.
    const flags = ['--algorithms', 'grpo', '--seeds', 1, '--variant', 'narrow grpo model.hidden=4', '--out', out];
    await run('fast', ['compare', '--config', config, ...flags]);
    const summaries = readdirSync(out, { recursive: true }).filter((path) => path.endsWith('summary.json'));
    expect(summaries.map((path) => readJson(out, path).device)).toEqual(['cpu', 'cpu']);
  });

  it('goes on from its last checkpoint after a loss, to the same weights', async () => {
    const [whole, broken] = [await train('none', '--device', 'gpu'), await train('loss:55', '--device', 'gpu')];
    expect(broken.stderr).toMatch(/The GPU was lost .* Going on from iteration [1-4]/);
    expect(weightsOf(broken.out).equals(weightsOf(whole.out))).toBe(true);
    expect(readFileSync(join(broken.out, 'metrics.jsonl'), 'utf8')).toBe(
      readFileSync(join(whole.out, 'metrics.jsonl'), 'utf8'),
    );
  });
});
