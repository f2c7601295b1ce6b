import type { Arguments, KernelName, Tensor } from './signatures.ts';

/** WebGPU binds storage at multiples of 256 bytes, so slices start at multiples of this many elements. */
const ALIGNMENT = 64;

export function align(elements: number): number {
  return Math.ceil(elements / ALIGNMENT) * ALIGNMENT;
}

export function slice(tensor: Tensor, offset: number, length: number): Tensor {
  return { block: tensor.block, offset: tensor.offset + offset, length };
}

/** Runs kernels in the order they were asked for. Only reading waits. */
export abstract class Device {
  abstract readonly kind: 'gpu' | 'cpu';
  /** For people: which hardware this is. */
  abstract readonly description: string;
  /** The tokens per forward pass that suit it. */
  abstract readonly tokenBudget: number;

  /** Blocks are recycled by size class, so a steady loop allocates nothing. */
  readonly #spare = new Map<number, number[]>();
  readonly #sizeInUse = new Map<number, number>();

  abstract run<K extends KernelName>(kernel: K, args: Arguments<K>): void;
  abstract write(tensor: Tensor, data: Float32Array | Int32Array): void;
  /** Copies of all the tensors, in one round trip. */
  abstract readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]>;
  abstract close(): void;
  protected abstract createBlock(elements: number): number;

  async read(tensor: Tensor): Promise<Float32Array> {
    return new Float32Array((await this.readBytes(tensor))[0]);
  }

  get tensorsInUse(): number {
    return this.#sizeInUse.size;
  }

  /** The contents are whatever was there before. */
  allocate(length: number): Tensor {
    const size = 2 ** Math.ceil(Math.log2(Math.max(length, ALIGNMENT)));
    const block = this.#spare.get(size)?.pop() ?? this.createBlock(size);
    this.#sizeInUse.set(block, size);
    return { block, offset: 0, length };
  }

  release({ block }: Tensor): void {
    const size = this.#sizeInUse.get(block);
    if (size === undefined) throw new Error('A tensor was released twice.');
    this.#sizeInUse.delete(block);
    if (!this.#spare.get(size)?.push(block)) this.#spare.set(size, [block]);
  }
}

/** Tensors that are released together. */
export class Arena {
  readonly #tensors: Tensor[] = [];

  constructor(readonly device: Device) {}

  /** Releases on return, even if `work` returns a pending read: a read takes its copy when it is asked for. */
  static scoped<T>(device: Device, work: (arena: Arena) => T): T {
    const arena = new Arena(device);
    try {
      return work(arena);
    } finally {
      arena.release();
    }
  }

  empty(length: number): Tensor {
    const tensor = this.device.allocate(length);
    this.#tensors.push(tensor);
    return tensor;
  }

  zeros(length: number): Tensor {
    const out = this.empty(length);
    this.device.run('fill', { out, count: length, value: 0 });
    return out;
  }

  clone(source: Tensor): Tensor {
    const out = this.empty(source.length);
    this.device.run('copy', { source, out, count: source.length });
    return out;
  }

  floats(values: ArrayLike<number>): Tensor {
    return this.#upload(values instanceof Float32Array ? values : new Float32Array(values));
  }

  ints(values: ArrayLike<number>): Tensor {
    return this.#upload(values instanceof Int32Array ? values : new Int32Array(values));
  }

  release(): void {
    for (const tensor of this.#tensors.splice(0).reverse()) this.device.release(tensor);
  }

  #upload(data: Float32Array | Int32Array): Tensor {
    const tensor = this.empty(data.length);
    this.device.write(tensor, data);
    return tensor;
  }
}
