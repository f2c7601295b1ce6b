import { InputError } from '../core/errors.ts';
import { align, slice } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import type { Weight } from './model.ts';
import { elementsOf, type Safetensors } from './safetensors.ts';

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
