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
