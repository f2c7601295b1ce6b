/** What a model will take, from its config alone. */
import { Arena, type Device } from '../../kernels/device.ts';
import { linear } from '../operations.ts';
import { LOGIT_BYTES } from '../head.ts';
import type { Projection } from '../model.ts';
import { activationBytes, passRows } from '../passes.ts';
import { cacheElements, maxSlots, PREFILL_TOKENS } from '../sampler.ts';
import { KEPT_BYTES, trainingRows } from '../transformer.ts';
import type { BaseConfig } from './base-config.ts';
import { frozenBytes } from './frozen.ts';
import { outlineOf } from './lora.ts';
import type { Precision } from './precision.ts';
import { parametersOf } from './tensor-names.ts';

/** For blocks that are rounded up or lie spare. */
const SLACK = { share: 1.1, bytes: 100e6 };
/** Weights, gradient, two moments and the KL reference. */
const ADAPTER_COPIES = 5;
const PROBE_ROWS = 128;
const PROBE_MILLISECONDS = 60;

export interface Use {
  context: number;
  /** Sequences that would play at once, if memory allowed. */
  episodes: number;
  /** 0 for a model that only reads and writes. */
  trainedParameters: number;
  /** Of those, which the method keeps. */
  furtherCopies?: number;
}

export function downloadBytes(config: BaseConfig): number {
  return parametersOf(config) * (config.storedInF32 ? 4 : 2);
}

/** The most device memory that it should need. */
export function memoryBytes(
  device: Device,
  config: BaseConfig,
  { context, episodes, trainedParameters, furtherCopies = 0 }: Use,
  precision: Precision,
): number {
  const outline = outlineOf(config, context);
  const { shape } = outline;
  const layerBytes = (rows: number): number => Math.max(shape.context, rows) * activationBytes(shape);
  const slots = Math.min(episodes, maxSlots(outline));
  const logits = Math.max(LOGIT_BYTES, 4 * slots * shape.vocabulary);
  const sampling =
    4 * slots * shape.layers * cacheElements(shape) + logits + layerBytes(passRows(shape, PREFILL_TOKENS));
  const rows = Math.max(shape.context, trainingRows(device, shape));
  const kept =
    Math.min(KEPT_BYTES, shape.layers * rows * activationBytes(shape)) + 4 * shape.layers * rows * shape.width;
  const training = trainedParameters ? kept + 2 * layerBytes(rows) + 2 * LOGIT_BYTES : 0;
  const weights = frozenBytes(config, precision);
  return (
    SLACK.share * (weights + 4 * (ADAPTER_COPIES + furtherCopies) * trainedParameters + Math.max(sampling, training)) +
    SLACK.bytes
  );
}

/** Times a matrix product of this model's size on the device, and scales that to one token's forward pass. */
export async function secondsPerToken(device: Device, config: BaseConfig): Promise<number> {
  const { width, hidden, vocabulary } = config.shape;
  const outputs = Math.min(hidden, 2048);
  const memory = new Arena(device);
  try {
    const values = memory.zeros(Math.ceil((outputs * width) / 2));
    const matrix: Projection = {
      inputs: width,
      outputs,
      pieces: [{ values, format: 'BF16', first: 0, count: outputs }],
    };
    const x = memory.zeros(PROBE_ROWS * width);
    async function time(products: number): Promise<number> {
      const start = performance.now();
      for (let i = 0; i < products; i++) Arena.scoped(device, (scratch) => linear(scratch, x, matrix));
      await device.read(memory.zeros(1));
      return performance.now() - start;
    }
    // The first products compile the kernel, or let the JavaScript engine optimise it.
    await time(2);
    // A read-back can take longer than the products, and is no part of a forward pass.
    const waiting = Math.min(await time(0), await time(0));
    const timeWork = async (products: number): Promise<number> => Math.max(1, (await time(products)) - waiting);
    let products = 1;
    let milliseconds = await timeWork(products);
    while (milliseconds < PROBE_MILLISECONDS && products < 512) milliseconds = await timeWork((products *= 2));
    const multiplied = parametersOf(config) - (config.tied ? 0 : vocabulary * width);
    return (milliseconds / 1000 / (products * PROBE_ROWS * outputs * width)) * multiplied;
  } finally {
    memory.release();
  }
}
