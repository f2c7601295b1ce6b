/** What the transformer computes with: a shape, weights on a device, and the flat array that holds those that learn. */
import { InputError } from '../core/errors.ts';
import { align, slice } from '../kernels/device.ts';
import type { Format, Tensor } from '../kernels/signatures.ts';
import type { Rope } from './rope.ts';
import { elementsOf, type Safetensors } from './safetensors.ts';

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
  const queryWidth = heads * headSize;
  const kvWidth = kvHeads * headSize;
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
  /** The array that all the other weights are parts of, where there is one. */
  flatWeights?: Tensor;
  /** From `ropeAngles`. */
  angles: Tensor;
}

/** A model without its trainable weights. `bind` takes those as one flat array. */
export interface Network {
  shape: Shape;
  rope: Rope;
  layout: FlatLayout;
  /** The memory that a sampler may take. */
  cacheBytes: number;
  bind(weights: Tensor, gradient?: Tensor): Omit<Model, 'angles'>;
}

/** An f32 matrix that fits one binding. */
export function dense(weight: Weight, inputs: number): Projection {
  const outputs = weight.values.length / inputs;
  return { inputs, outputs, pieces: [{ ...weight, format: 'F32', first: 0, count: outputs }] };
}

/** As Hugging Face's LlamaForTokenClassification names such a head. */
export const VALUE_HEAD = 'score';

export type Extent = Pick<Tensor, 'offset' | 'length'>;

/** A weight as Hugging Face names it, and where it lies in the flat array. */
interface NamedWeight extends Extent {
  name: string;
  shape: number[];
}

/** All that learns lies in one flat array, so that the optimiser is one dispatch. */
export class FlatLayout {
  readonly named: NamedWeight[] = [];
  length = 0;
  /** Only the weights before this decay. */
  decayed = 0;
  /** Where the value head starts. */
  policyLength = 0;

  get parameterCount(): number {
    return this.named.reduce((total, { length }) => total + length, 0);
  }

  namedTensors(flat: Float32Array, prefix = ''): Safetensors['tensors'] {
    return new Map(
      this.named.map(({ name, shape, offset, length }) => [
        prefix + name,
        { shape, values: flat.subarray(offset, offset + length) },
      ]),
    );
  }

  flatten({ tensors }: Safetensors, source: string, prefix = ''): Float32Array {
    const flat = new Float32Array(this.length);
    for (const { name, shape, offset } of this.named) {
      const tensor = tensors.get(prefix + name);
      if (tensor?.shape.join() !== shape.join()) {
        throw new InputError(
          `${source} has no ${prefix + name} of shape [${shape}]. Use the file that was saved with this run.`,
        );
      }
      flat.set(tensor.values, offset);
    }
    return flat;
  }

  /** Lays these weights back to back, so that they can multiply as one matrix. */
  protected add(prefix: string, shapes: Record<string, number[]>): Extent {
    const start = this.length;
    let offset = start;
    for (const [name, shape] of Object.entries(shapes)) {
      const length = elementsOf(shape);
      this.named.push({ name: `${prefix}${name}.weight`, shape, offset, length });
      offset += length;
    }
    this.length = align(offset);
    return { offset: start, length: offset - start };
  }

  /** Call it last. */
  protected addValueHead(width: number, wanted?: boolean): Extent | undefined {
    this.policyLength = this.length;
    return wanted ? this.add('', { [VALUE_HEAD]: [1, width] }) : undefined;
  }
}

export function weightAt({ offset, length }: Extent, weights: Tensor, gradient?: Tensor): Weight {
  return { values: slice(weights, offset, length), gradient: gradient && slice(gradient, offset, length) };
}
