/** The workloads on Gymlet's engine, through the calls that training makes. */
import { CROSS_ENTROPY } from '../algorithms/update/update.ts';
import { range } from '../core/arrays.ts';
import { Random } from '../core/random.ts';
import { Arena, slice, type Device } from '../kernels/device.ts';
import { tinyNetwork } from '../models/architecture.ts';
import { narrow } from '../models/halves.ts';
import { DeviceLearner } from '../models/learner.ts';
import { multiply } from '../models/operations.ts';
import type { Network } from '../models/model.ts';
import { parseBaseConfig } from '../models/pretrained/base-config.ts';
import { uploadFrozen } from '../models/pretrained/frozen.ts';
import { AdapterLayout, adapterShape, loraNetwork } from '../models/pretrained/lora.ts';
import { MODULES, tensorsOf } from '../models/pretrained/tensor-names.ts';
import type { Weights } from '../models/pretrained/weight-files.ts';
import {
  CHECKED,
  flatWeights,
  OPTIMIZER,
  tokenRows,
  weightsOf,
  type Batch,
  type Trial,
  type Workload,
  type WorkloadNamed,
} from './work.ts';

/** Low enough to be greedy, as the peers are. */
const TEMPERATURE = 1e-5;

function matmul(memory: Arena, { size, repeats }: WorkloadNamed<'matmul'>): Trial['step'] {
  const { device } = memory;
  const [a, b] = ['a', 'b'].map((name) => memory.floats(weightsOf(name, size * size)));
  const out = memory.empty(size * size);
  const shape = { m: size, n: size, k: size, aStrideM: size, aStrideK: 1, bStrideK: size, bStrideN: 1, accumulate: 0 };
  return async () => {
    for (let i = 0; i < repeats; i++) multiply(device, { a, b, out, ...shape });
    return [...(await device.read(slice(out, 0, CHECKED.cells)))];
  };
}

function training(learner: DeviceLearner, batch: Batch): Trial['step'] {
  const targets = range(batch.tokens).map((i) => ({ position: i + 1, weight: 1 / (batch.sequences * batch.tokens) }));
  const rows = tokenRows(batch, batch.tokens + 1).map((tokens) => ({ tokens, targets }));
  return async () => {
    const { loss } = await learner.forwardBackward(rows, CROSS_ENTROPY);
    await learner.optimStep(OPTIMIZER);
    return [loss];
  };
}

function rollout(learner: DeviceLearner, work: WorkloadNamed<'rollout'>): Trial['step'] {
  const reply = { stop: [], maxTokens: work.newTokens };
  return async () => {
    const requests = tokenRows(work, work.tokens).map((prompt, slot) => ({
      slot,
      prompt,
      reply,
      random: new Random(slot),
    }));
    const sampler = learner.sampler(requests.length);
    const replies = await sampler.sample(requests, TEMPERATURE).finally(() => sampler.close());
    return replies.slice(0, CHECKED.replies).flatMap(({ tokens }) => tokens.slice(0, CHECKED.tokens));
  };
}

/** A frozen model of this config.json, with an adapter on every projection unless the rank is 0. */
export async function ourNetwork(memory: Arena, model: object, context: number, rank: number): Promise<Network> {
  const config = parseBaseConfig(model, 'The benchmark');
  const weights: Weights = new Map(
    [...tensorsOf(config)].map(([name, { shape }]) => {
      const width = shape[1] ?? 1;
      const readRows = async (first: number, count: number) =>
        narrow(weightsOf(name, count * width, first * width), 'BF16');
      return [name, { shape, format: 'BF16', readRows }];
    }),
  );
  const frozen = await uploadFrozen(memory, config, weights);
  const lora = rank ? { rank, alpha: rank, targets: [...MODULES] } : { rank: 1, alpha: 1, targets: [] };
  return loraNetwork({ config, frozen }, new AdapterLayout(adapterShape(lora, config.shape)), context);
}

async function networkFor(memory: Arena, work: Exclude<Workload, { name: 'matmul' }>): Promise<Network> {
  const context = work.tokens + (work.name === 'rollout' ? work.newTokens : 1);
  if (work.name === 'train-tiny') {
    return tinyNetwork({ ...parseBaseConfig(work.model, 'The benchmark').shape, context });
  }
  return ourNetwork(memory, work.model, context, work.name === 'train-lora' ? work.rank : 0);
}

export async function ourTrial(device: Device, work: Workload): Promise<Trial> {
  const memory = new Arena(device);
  // Every peer fuses too.
  device.fuses = true;
  if (work.name === 'matmul') return { step: matmul(memory, work), close: () => memory.release() };
  const network = await networkFor(memory, work);
  const learner = new DeviceLearner(device, network, flatWeights(network.layout));
  return {
    step: work.name === 'rollout' ? rollout(learner, work) : training(learner, work),
    close: () => (learner.close(), memory.release()),
  };
}
