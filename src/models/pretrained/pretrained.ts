import type { Watch } from '../../core/progress.ts';
import { Arena, type Device } from '../../kernels/device.ts';
import { readBaseConfig, type BaseConfig } from './base-config.ts';
import { ChatTokenizer } from './chat-tokenizer.ts';
import { uploadFrozen, type Frozen } from './frozen.ts';
import type { ModelFiles } from './model-files.ts';
import type { Precision } from './precision.ts';
import { openWeights } from './weight-files.ts';

/** A base model on a device. Any number of adapters can share it. */
export interface Pretrained {
  name: string;
  config: BaseConfig;
  tokenizer: ChatTokenizer;
  frozen: Frozen;
  precision: Precision;
  close(): void;
}

/** Reads the small files first, so that a fault in one is found before the weights are downloaded. */
export async function loadPretrained(
  device: Device,
  files: ModelFiles,
  { report, signal }: Watch = {},
  precision: Precision = 16,
  known?: ChatTokenizer,
): Promise<Pretrained> {
  const config = await readBaseConfig(files);
  const tokenizer = known ?? (await ChatTokenizer.read(files, config.shape.vocabulary));
  const weights = await openWeights(files, config);
  const memory = new Arena(device);
  try {
    const frozen = await uploadFrozen(memory, config, weights, { report, signal, precision });
    return { name: files.name, config, tokenizer, frozen, precision, close: () => memory.release() };
  } catch (error) {
    memory.release();
    throw error;
  }
}
