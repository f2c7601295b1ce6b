/**
 * The calls that WebGPU receives under the plan for a hardware GPU, counted at its API. Dawn's null backend validates them
 * and computes nothing, so this needs no driver. It prints JSON, or with --table a table that has the uploads too.
 */
import { create, globals } from 'webgpu';
import { ourNetwork } from '../src/benchmark/ours.ts';
import { flatWeights, REAL_SHAPES } from '../src/benchmark/work.ts';
import { Random } from '../src/core/random.ts';
import { Arena, type Device } from '../src/kernels/device.ts';
import { GpuDevice } from '../src/kernels/gpu/gpu-device.ts';
import { WasmDevice } from '../src/kernels/wasm/wasm-device.ts';
import { DeviceLearner } from '../src/models/learner.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { Run } from '../src/training/run.ts';
import { printTable } from './cli.ts';

Object.assign(globalThis, globals);
// Dawn crashes if its instance is collected while a device lives.
export const dawn = create(['backend=null']);
const device = await GpuDevice.open((await dawn.requestAdapter())!, 'hardware');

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

function afterEachRead(reader: Device, change: (read: ArrayBuffer[]) => ArrayBuffer[]): void {
  const read = reader.readBytes.bind(reader);
  reader.readBytes = (...tensors) => read(...tensors).then(change);
}

/** The first, which has the longest episodes. The CPU plays it as a GPU would, and its draws are then read back in turn. */
async function iteration(): ReturnType<typeof counted> {
  const config = presetConfig('alfworld-small');
  const envs = new LocalEnvBatch();
  const cpu = await WasmDevice.open();
  const played = new Run({ device: cpu, envs }, config);
  while (played.phase !== 'learning') await played.advance();
  const warmed = await played.checkpoint();
  const reads: ArrayBuffer[][] = [];
  let draws = reads;
  afterEachRead(Object.assign(cpu, { readsAtOnce: false }), (read) => reads[reads.push(read) - 1]);
  const actor = played.actor!;
  const play = actor.play.bind(actor);
  actor.play = (...args) => play(...args).finally(() => (draws = [...reads]));
  await played.advance();

  const run = new Run({ device, envs }, config, warmed);
  afterEachRead(
    device,
    (read) => (read.length > 0 && draws.shift()) || read.map(({ byteLength }) => new ArrayBuffer(byteLength)),
  );
  const result = await counted('iteration', () => run.advance());
  if (draws.length > 0) throw new Error('The GPU did not play the episodes that the CPU recorded.');
  return result;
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
if (process.argv.includes('--table')) {
  printTable(
    Object.keys(rows[0]),
    rows.map((row) => Object.values(row).map(String)),
  );
} else console.log(JSON.stringify(rows, ['name', 'dispatches', 'submissions', 'waits']));
