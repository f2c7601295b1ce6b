import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { measureRow } from '../../src/benchmark/benchmark.ts';
import { measure } from '../../src/benchmark/work.ts';
import { ourTrial } from '../../src/benchmark/ours.ts';
import { available, scratchFolder } from '../support/available.ts';
import { open } from '../support/devices.ts';
import { expectRefusal, gymlet } from '../support/program.ts';

async function bench(...flags) {
  const { code, stdout, stderr } = await gymlet(['bench', '--quick', '--json', ...flags], {
    env: { GYMLET_PYTHON: 'no-such-python', GYMLET_CACHE: scratchFolder() },
  });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
const peersIn = (rows) => Object.fromEntries(rows.map(({ name, peers }) => [name, Object.keys(peers)]));

describe('gymlet bench', () => {
  it('gives every row, and jax-js agrees with the CPU', async () => {
    const rows = await bench('--device', 'cpu');
    const jax = ['jax-js, one thread'];
    expect(peersIn(rows)).toEqual({
      matmul: jax,
      'train-tiny': jax,
      'train-lora': [],
      rollout: [],
      advantages: [],
      preset: [],
    });
    for (const row of rows) expect([Object.keys(row), row.ours > 0]).toEqual([['name', 'unit', 'ours', 'peers'], true]);
  });

  it.runIf(available.gpu)('has its peers agree on WebGPU, and times kernels there', async () => {
    const rows = await bench('--device', 'gpu', '--only', 'Matmul, advantages');
    expect(peersIn(rows)).toEqual({ matmul: ['jax-js', 'TensorFlow.js'], advantages: ['plain function'] });

    const [stages, traffic, kernels] = await bench('--device', 'gpu', '--profile');
    const number = (text) => Number(text.replaceAll(',', ''));
    expect(stages.rows.map(([name, time]) => number(time) > 0 && name)).toEqual([
      'sampling',
      'environment',
      'credit',
      'training',
      'waiting',
    ]);
    expect(traffic.rows[0].every((count) => number(count) > 0)).toBe(true);
    expect(number(kernels.rows[0][2])).toBeGreaterThan(0);
  });

  it.runIf(available.gpu)('reports the check of the GPU against the CPU', async () => {
    const [{ name, machine, results, speeds }] = await bench('--device', 'gpu', '--only', 'check');
    expect([name, machine]).toEqual(['check', expect.stringMatching(/^Gymlet [\d.]+; WebGPU .*; Node/)]);
    expect(results.map(({ agrees }) => agrees)).toEqual(Array(12).fill(true));
    expect(speeds.map(({ gpu, cpu }) => gpu > 0 && cpu > 0)).toEqual([true]);
  });

  it('gives no figure to a peer whose results differ', async () => {
    const [device, remarks] = [await open('cpu'), []];
    const scaled = (name, factor) => ({
      name,
      async measure(work) {
        const { seconds, results } = await measure(await ourTrial(device, work), 0);
        return { seconds, results: [results[0], results[1] * factor] };
      },
    });
    const say = (text, isRemark) => isRemark && remarks.push(text);
    const row = await measureRow(
      { resources: { device }, peers: [scaled('same', 1), scaled('off', 1.01)], quick: true, say },
      'train-tiny',
    );
    expect([Object.keys(row.peers), remarks]).toEqual([
      ['same'],
      [expect.stringMatching(/^off has no figure .* its result 2 is/)],
    ]);
  });

  it('refuses an unknown row', () =>
    expectRefusal(['bench', '--only', 'speed'], /no row "speed". Use some of: matmul/));
});

it('trains to the same weights on any number of threads, and refuses a number that is none', async () => {
  const flags = (out) => ['train', '--preset', 'alfworld-quick', '--iterations', 3, '--device', 'cpu', '--out', out];
  const weights = [];
  for (const threads of ['1', '3']) {
    const out = scratchFolder();
    const { stderr } = await gymlet(flags(out), { env: { GYMLET_THREADS: threads } });
    expect(stderr.includes('3 threads')).toBe(threads === '3');
    weights.push(readFileSync(join(out, 'model/model.safetensors'), 'base64'));
  }
  expect(weights[1] === weights[0]).toBe(true);
  await expectRefusal(flags(scratchFolder()), /GYMLET_THREADS is "all"/, { env: { GYMLET_THREADS: 'all' } });
});
