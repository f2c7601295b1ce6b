/** Small models with made-up weights, on which a device is checked. They need no download. */
import { range } from '../../core/arrays.ts';
import type { Loss } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import { Arena, type Device } from '../../kernels/device.ts';
import { ROPE_THETA, tinyNetwork } from '../../models/architecture.ts';
import { narrow } from '../../models/halves.ts';
import { DeviceLearner } from '../../models/learner.ts';
import type { Network, Shape } from '../../models/model.ts';
import type { BaseConfig } from '../../models/pretrained/base-config.ts';
import { uploadFrozen } from '../../models/pretrained/frozen.ts';
import { AdapterLayout, adapterShape, loraNetwork, type AdapterShape } from '../../models/pretrained/lora.ts';
import type { Precision } from '../../models/pretrained/precision.ts';
import { tensorsOf } from '../../models/pretrained/tensor-names.ts';
import type { Weights } from '../../models/pretrained/weight-files.ts';

export interface Outline {
  shape: Shape;
  /** With it, the weights are frozen, as a pretrained model's are. */
  lora?: Pick<AdapterShape, 'rank' | 'targets'>;
  precision?: Precision;
}

export const PROBE_LOSS: Loss = {
  kind: 'clipped',
  temperature: 1,
  clipLow: 0.2,
  clipHigh: 0.2,
  dualClip: 3,
  entropy: 0.01,
  kl: 0,
};

/** Drawing every weight would take longer than the check. A prime, so that no two rows are alike. */
const PERIOD = 8191;

/** Of the tensor of this name and shape, from `first` on. */
function madeUp(name: string, [, inputs]: readonly number[], count: number, first = 0): Float32Array {
  const random = new Random(0, name);
  const pattern = Float32Array.from(range(Math.min(PERIOD, first + count)), () => 2 * random.uniform() - 1);
  const values = new Float32Array(count);
  for (let i = 0; i < count; i++) {
    const draw = pattern[(first + i) % PERIOD];
    values[i] = inputs === undefined ? 1 + draw / 4 : draw / Math.sqrt(inputs);
  }
  return values;
}

async function networkOf(memory: Arena, { shape, lora, precision }: Outline): Promise<Network> {
  if (!lora) return tinyNetwork(shape);
  const config: BaseConfig = {
    family: 'llama',
    shape,
    rope: { theta: ROPE_THETA },
    tied: true,
    biases: { qkv: false, attentionOut: false, mlp: false },
    storedInF32: false,
  };
  const weights: Weights = new Map(
    [...tensorsOf(config)].map(([name, { shape: sizes }]) => {
      const width = sizes[1] ?? 1;
      const readRows = async (first: number, count: number) =>
        narrow(madeUp(name, sizes, count * width, first * width), 'BF16');
      return [name, { shape: sizes, format: 'BF16', readRows }];
    }),
  );
  const frozen = await uploadFrozen(memory, config, weights, { precision });
  const layout = new AdapterLayout(adapterShape({ ...lora, alpha: lora.rank / 4 }, shape));
  return loraNetwork({ config, frozen }, layout, shape.context);
}

export async function withProbe<T>(
  device: Device,
  outline: Outline,
  work: (learner: DeviceLearner) => Promise<T>,
): Promise<T> {
  const memory = new Arena(device);
  let learner: DeviceLearner | undefined;
  try {
    const network = await networkOf(memory, outline);
    const weights = new Float32Array(network.layout.length);
    for (const { name, shape, offset, length } of network.layout.named) {
      weights.set(madeUp(name, shape, length), offset);
    }
    learner = new DeviceLearner(device, network, weights);
    return await work(learner);
  } finally {
    learner?.close();
    memory.release();
  }
}

export function madeUpTokens({ vocabulary }: Shape, row: number, length: number): number[] {
  const random = new Random(row, 'tokens');
  return range(length).map(() => Math.floor(vocabulary * random.uniform()));
}
