import { range } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import type { Device } from '../../kernels/device.ts';
import { DeviceLearner } from '../learner.ts';
import { AdapterLayout, loraNetwork, noAdapter, type Adapter } from './lora.ts';
import type { Pretrained } from './pretrained.ts';

/** For sampling and scoring with a base model, and its adapter if there is one. Close it after use. */
export function openInference(device: Device, base: Pretrained, context: number, adapter?: Adapter): DeviceLearner {
  const { shape, weights } = adapter ?? noAdapter(base.config);
  const layout = new AdapterLayout(shape);
  return new DeviceLearner(device, loraNetwork(base, layout, context), weights.subarray(0, layout.length));
}

/** Of each token after the first. */
export async function scoreTokens(
  device: Device,
  base: Pretrained,
  tokens: number[],
  adapter?: Adapter,
): Promise<number[]> {
  const learner = openInference(device, base, tokens.length, adapter);
  const targets = range(tokens.length - 1).map((i) => ({ position: i + 1 }));
  const [logprobs] = await learner.score([{ tokens, targets }], 1).finally(() => learner.close());
  if (logprobs.every(Number.isFinite)) return logprobs;
  throw new InputError(`${base.name} gives numbers that are not finite. Get a fresh copy of it.`);
}
