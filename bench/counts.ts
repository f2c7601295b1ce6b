/**
 * The calls that WebGPU receives under the plan for a hardware GPU. They are counted at the API, on any adapter, so a
 * software one gives a real GPU's counts. It prints JSON, or with --table a table that has the uploads too.
 */
import { ourNetwork } from '../src/benchmark/ours.ts';
import { flatWeights, REAL_SHAPES } from '../src/benchmark/work.ts';
import { findDawn } from '../src/cli/dawn.ts';
import { withDevice } from '../src/cli/resources.ts';
import { Random } from '../src/core/random.ts';
import { findAdapter } from '../src/kernels/adapter.ts';
import { Arena } from '../src/kernels/device.ts';
import { GpuDevice } from '../src/kernels/gpu/gpu-device.ts';
import { DeviceLearner } from '../src/models/learner.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { Run } from '../src/training/run.ts';
import { printTable } from './cli.ts';

const device = await GpuDevice.open((await findAdapter('gpu', findDawn))!, 'hardware');

const CALLS = {
  dispatches: [GPUComputePassEncoder, 'dispatchWorkgroups'],
  submissions: [GPUQueue, 'submit'],
  uploads: [GPUQueue, 'writeBuffer'],
} as const;

const counts = { dispatches: 0, submissions: 0, waits: 0, uploads: 0 };
type Method = (...args: unknown[]) => unknown;
for (const [count, [{ prototype }, name]] of Object.entries(CALLS)) {
  const method = Reflect.get(prototype, name) as Method;
  Reflect.set(prototype, name, function (this: unknown, ...args: unknown[]) {
    counts[count as keyof typeof CALLS]++;
    return method.apply(this, args);
  });
}

// Reads that are under way together are one wait.
let reading = 0;
const { mapAsync } = GPUBuffer.prototype;
GPUBuffer.prototype.mapAsync = function (this: GPUBuffer, ...args) {
  if (reading++ === 0) counts.waits++;
  return mapAsync.apply(this, args).finally(() => reading--);
};

async function counted(name: string, work: () => Promise<unknown>): Promise<{ name: string } & typeof counts> {
  await device.readBytes();
  Object.assign(counts, { dispatches: 0, submissions: 0, waits: 0, uploads: 0 });
  await work();
  return { name, ...counts };
}

/** The first, which has the longest episodes. The CPU does the warm start. */
async function iteration(): ReturnType<typeof counted> {
  const config = presetConfig('alfworld-small');
  const envs = new LocalEnvBatch();
  const warmed = await withDevice('cpu', async (cpu) => {
    const run = new Run({ device: cpu, envs }, config);
    while (run.phase !== 'learning') await run.advance();
    return run.checkpoint();
  });
  const run = new Run({ device, envs }, config, warmed);
  return counted('iteration', () => run.advance());
}

/** One more token of one sequence, among all of the vocabulary. */
async function token(name: string, rank: number): ReturnType<typeof counted> {
  const memory = new Arena(device);
  const network = await ourNetwork(memory, REAL_SHAPES['SmolLM2-135M'], 16, rank);
  const learner = new DeviceLearner(device, network, flatWeights(network.layout));
  const sampler = learner.sampler(1);
  const drawAfter = (prompt: number[]): Promise<unknown> =>
    sampler.sample([{ slot: 0, prompt, reply: { stop: [], maxTokens: 1 }, random: new Random(1) }], 1);
  await drawAfter([1, 2]);
  const result = await counted(name, () => drawAfter([1, 2, 3]));
  for (const held of [sampler, learner]) held.close();
  memory.release();
  return result;
}

const { rank } = presetConfig('smollm-lora').pretrained;
const rows = [await iteration(), await token('token', 0), await token('token-lora', rank)];
device.close();
if (process.argv.includes('--table'))
  printTable(
    Object.keys(rows[0]),
    rows.map((row) => Object.values(row).map(String)),
  );
else console.log(JSON.stringify(rows, ['name', 'dispatches', 'submissions', 'waits']));
