/** A tiny model, from the files of a run's `model` folder. */
import { z } from 'zod';
import { validate } from '../core/parse.ts';
import { readSafetensors } from '../models/safetensors.ts';
import type { Config } from './config.ts';
import { layoutOf, type Policy } from './policy.ts';

const tokenizerSchema = z.object({ model: z.object({ vocab: z.record(z.string(), z.int()) }) });

/** Each file comes with its path, for messages. */
export function tinyPolicy(config: Config, tokenizer: [unknown, string], weights: [Uint8Array, string]): Policy {
  const { vocab } = validate(tokenizerSchema, ...tokenizer).model;
  const vocabulary = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  return {
    config,
    vocabulary,
    weights: layoutOf({ config, vocabulary }).flatten(readSafetensors(...weights), weights[1]),
  };
}
