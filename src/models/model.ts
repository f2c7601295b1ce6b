/** What the transformer computes with: a shape, and weights on a device, of which some may be learning. */
import type { Format, Tensor } from '../kernels/signatures.ts';
import type { FlatLayout } from './flat-layout.ts';
import type { Rope } from './rope.ts';

/** Attention's scratch space on the CPU holds this many keys. */
export const MAX_CONTEXT = 8192;

export interface Shape {
  vocabulary: number;
  width: number;
  layers: number;
  heads: number;
  kvHeads: number;
  headSize: number;
  hidden: number;
  /** The longest sequence, in tokens. */
  context: number;
  normEpsilon: number;
}

export function widthsOf({
  heads,
  kvHeads,
  headSize,
}: Pick<Shape, 'heads' | 'kvHeads' | 'headSize'>): Record<'queryWidth' | 'kvWidth' | 'qkvWidth', number> {
  const [queryWidth, kvWidth] = [heads * headSize, kvHeads * headSize];
  return { queryWidth, kvWidth, qkvWidth: queryWidth + 2 * kvWidth };
}

/** A backward pass adds to `gradient`. Without one, the weight is frozen. */
export interface Weight {
  values: Tensor;
  gradient?: Tensor;
}

/** The `count` rows of a matrix from `first` on. */
export interface Piece extends Weight {
  format: Format;
  first: number;
  count: number;
}

/** LoRA: adds scale · up · down to the `count` rows from `first` on. */
export interface LowRank {
  down: Weight;
  up: Weight;
  scale: number;
  first: number;
  count: number;
}

/** A matrix of [outputs, inputs], in pieces that each fit a binding. */
export interface Projection {
  inputs: number;
  outputs: number;
  pieces: Piece[];
  bias?: Tensor;
  updates?: LowRank[];
}

/** Query, key and value are one projection, and so are gate and up. */
export type ProjectionName = 'qkv' | 'attentionOut' | 'gateUp' | 'down';

export interface Layer extends Record<ProjectionName, Projection> {
  attentionNorm: Weight;
  mlpNorm: Weight;
  /** The queries' weights, then the keys'. */
  headNorm?: Tensor;
}

export interface Model {
  shape: Shape;
  embedding: Projection;
  layers: Layer[];
  finalNorm: Weight;
  head: Projection;
  valueHead?: Projection;
  /** From `ropeAngles`. */
  angles: Tensor;
}

/** A model with the part that learns left open. That part is one flat array. */
export interface Network {
  shape: Shape;
  rope: Rope;
  layout: FlatLayout;
  /** Whether to compute once what several sequences start with. Finding that out costs more than a tiny model saves. */
  sharesPrefixes: boolean;
  /** The memory that a sampler may take. */
  cacheBytes: number;
  bind(weights: Tensor, gradient?: Tensor): Omit<Model, 'angles'>;
}

/** An f32 matrix that fits one binding. */
export function dense(weight: Weight, inputs: number): Projection {
  const outputs = weight.values.length / inputs;
  return { inputs, outputs, pieces: [{ ...weight, format: 'F32', first: 0, count: outputs }] };
}
