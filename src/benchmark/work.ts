/** What each contestant computes. Inputs follow one formula, so that python/benchmark_peer.py needs no files. */
import { range, sum } from '../core/arrays.ts';
import type { FlatLayout } from '../models/model.ts';
import { REAL_SHAPES } from './real-shapes.ts';

export interface Batch {
  /** As a Hugging Face config. */
  model: (typeof REAL_SHAPES)['SmolLM2-135M'];
  sequences: number;
  tokens: number;
}

export type Work =
  | { name: 'matmul'; size: number; repeats: number }
  | ({ name: 'train-tiny' } & Batch)
  | ({ name: 'train-lora'; rank: number } & Batch)
  | ({ name: 'rollout'; newTokens: number } & Batch);

export type WorkNamed<Name> = Extract<Work, { name: Name }>;

export const OPTIMIZER = { learningRate: 1e-3, beta1: 0.9, beta2: 0.99, weightDecay: 0, maxGradNorm: 1e9 };

/** Of a product's first row, and of the replies' beginnings: enough to tell that two contestants did the same. */
export const CHECKED = { cells: 16, replies: 8, tokens: 4 };

function llama(vocabulary: number, width: number, hidden: number, layers: number, heads: number): Batch['model'] {
  const sizes = { vocab_size: vocabulary, hidden_size: width, intermediate_size: hidden, num_hidden_layers: layers };
  return {
    ...REAL_SHAPES['SmolLM2-135M'],
    ...sizes,
    num_attention_heads: heads,
    num_key_value_heads: heads,
    rope_theta: 1e4,
  };
}

/** `quick` only shows that everything runs. */
export function worksFor(kind: 'gpu' | 'cpu', quick: boolean): Work[] {
  const small = llama(64, 32, 64, 2, 2);
  const [tiny, large] = quick ? [small, small] : [llama(256, 128, 352, 4, 4), REAL_SHAPES['SmolLM2-135M']];
  const batch = (sequences: number, tokens: number) => (quick ? { sequences: 4, tokens: 16 } : { sequences, tokens });
  return [
    { name: 'matmul', size: quick ? 128 : kind === 'gpu' ? 4096 : 512, repeats: 8 },
    { name: 'train-tiny', model: tiny, ...batch(64, 256) },
    { name: 'train-lora', model: large, rank: 16, ...batch(4, 256) },
    { name: 'rollout', model: large, newTokens: quick ? 4 : 32, ...batch(64, 128) },
  ];
}

const PERIOD = 65521;
const scrambled = (i: number): number => (31 * (i % PERIOD) ** 2 + 17 * (i % PERIOD)) % PERIOD;

/** Within ±1/32, and exact in bf16. */
const PATTERN = Float32Array.from(range(PERIOD), (i) => ((scrambled(i) % 255) - 127) / 4096);

/** Of the tensor of this name, from `first` on. A norm's weights are 1. */
export function weightsOf(name: string, count: number, first = 0): Float32Array<ArrayBuffer> {
  const values = new Float32Array(count);
  if (name.includes('norm')) return values.fill(1);
  const start = first + sum([...name].map((character, i) => (i + 1) * character.charCodeAt(0)));
  for (let i = 0; i < count; i++) values[i] = PATTERN[(start + i) % PERIOD];
  return values;
}

export function flatWeights(layout: FlatLayout): Float32Array {
  const flat = new Float32Array(layout.length);
  for (const { name, offset, length } of layout.named) flat.set(weightsOf(name, length), offset);
  return flat;
}

export function tokenRows({ model, sequences }: Batch, length: number): number[][] {
  return range(sequences).map((row) => range(length).map((i) => scrambled(row * length + i) % model.vocab_size));
}
