/** The kernels that threads can share, and what a call costs. assembly/parts.ts gives each thread its part. */
import type { Arguments, CostHints, KernelName } from '../signatures.ts';

/** Roughly, in multiplications. Kernels that are not here add many rows into one, or are too quick to divide. */
export const SHARED_WORK: { [K in KernelName]?: (call: Arguments<K> & CostHints) => number } = {
  matmul: ({ m, n, k }) => Math.max(m, 8) * n * k,
  attention: ({ pairs = 0, heads, headSize }) => 6 * pairs * heads * headSize,
  attentionBackward: ({ pairs = 0, heads, headSize }) => 12 * pairs * heads * headSize,
  fill: ({ count }) => 2 * count,
  copy: ({ count }) => 4 * count,
  gatherRows: ({ rows, width }) => 4 * rows * width,
  rmsNorm: ({ rows, width }) => 8 * rows * width,
  rmsNormBackward: ({ rows, width }) => 12 * rows * width,
  swiglu: ({ rows, width }) => 25 * rows * width,
  swigluBackward: ({ rows, width }) => 35 * rows * width,
  rope: ({ qkv }) => 4 * qkv.length,
  ropeAndCache: ({ qkv }) => 8 * qkv.length,
  tokenLoss: ({ rows, vocabulary }) => 20 * rows * vocabulary,
  sampleToken: ({ rows, vocabulary }) => 10 * rows * vocabulary,
};
