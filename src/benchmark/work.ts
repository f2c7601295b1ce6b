/**
 * The workloads of the benchmark, and how one is timed and checked. Inputs follow one formula, so that python/benchmark_peer.py needs
 * no files.
 */
import { range, sum } from '../core/arrays.ts';
import type { FlatLayout } from '../models/model.ts';

const SHARED = { tie_word_embeddings: true, max_position_embeddings: 8192, torch_dtype: 'bfloat16' };

function sizes(vocabulary: number, width: number, hidden: number, layers: number, heads: number, kv: number) {
  return {
    ...SHARED,
    vocab_size: vocabulary,
    hidden_size: width,
    intermediate_size: hidden,
    num_hidden_layers: layers,
    num_attention_heads: heads,
    num_key_value_heads: kv,
  };
}

/** What decides each model's size in its config.json. */
export const REAL_SHAPES = {
  'SmolLM2-135M': { model_type: 'llama', ...sizes(49152, 576, 1536, 30, 9, 3), rope_theta: 1e5, rms_norm_eps: 1e-5 },
  'Qwen2.5-0.5B': { model_type: 'qwen2', ...sizes(151936, 896, 4864, 24, 14, 2), rope_theta: 1e6 },
  'Qwen3-0.6B': { model_type: 'qwen3', ...sizes(151936, 1024, 3072, 28, 16, 8), head_dim: 128, rope_theta: 1e6 },
  'Llama-3.2-1B': { model_type: 'llama', ...sizes(128256, 2048, 8192, 16, 32, 8), rope_theta: 5e5 },
};

export interface Batch {
  /** As a Hugging Face config. */
  model: (typeof REAL_SHAPES)['SmolLM2-135M'];
  sequences: number;
  tokens: number;
}

export type Workload =
  | { name: 'matmul'; size: number; repeats: number }
  | ({ name: 'train-tiny' } & Batch)
  | ({ name: 'train-lora'; rank: number } & Batch)
  | ({ name: 'rollout'; newTokens: number } & Batch);

export type WorkloadNamed<Name> = Extract<Workload, { name: Name }>;

export const OPTIMIZER = { learningRate: 1e-3, beta1: 0.9, beta2: 0.99, weightDecay: 0, maxGradNorm: 1e9 };

/** Of a product's first row, and of the replies' beginnings: enough to tell that two implementations computed the same. */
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
export function workloadsFor(kind: 'gpu' | 'cpu', quick: boolean): Workload[] {
  const small = llama(64, 32, 64, 2, 2);
  const tiny = quick ? small : llama(256, 128, 352, 4, 4);
  const large = quick ? small : REAL_SHAPES['SmolLM2-135M'];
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

export interface Trial {
  /** Does the work once, waits for it, and returns numbers by which it can be checked. */
  step(): Promise<number[]>;
  close?(): void;
}

export interface Measurement {
  /** The median of the steps. */
  seconds: number;
  /** Of the first two steps. A training step's second loss shows that the gradient and the update agree too. */
  results: number[];
}

export interface Peer {
  name: string;
  /** Undefined if it does not do this work. */
  measure(work: Workload): Promise<Measurement | undefined>;
}

/** The first step compiles and is not timed. python/benchmark_peer.py follows the same rule. */
export async function measure(trial: Trial, leastSeconds: number): Promise<Measurement> {
  try {
    const results = await trial.step();
    const times: number[] = [];
    for (let spent = 0; times.length === 0 || spent < leastSeconds; spent += times.at(-1)!) {
      const start = performance.now();
      const result = await trial.step();
      if (times.push((performance.now() - start) / 1000) === 1) results.push(...result);
    }
    return { seconds: times.sort((a, b) => a - b)[times.length >> 1], results };
  } finally {
    trial.close?.();
  }
}

/** Where the two first differ by more than f32's rounding can explain. */
export function disagreement(ours: readonly number[], theirs: readonly number[]): string | undefined {
  const isClose = (a: number, b: number): boolean =>
    Number.isInteger(a) && Number.isInteger(b) ? a === b : Math.abs(a - b) <= 2e-3 * Math.abs(a) + 1e-5;
  const index = ours.findIndex((value, i) => !isClose(value, theirs[i]));
  return index < 0 ? undefined : `its result ${index + 1} is ${theirs[index]}, and ours is ${ours[index]}`;
}
