/** What the CPU and the GPU share: running kernels, and allocating tensors within a memory limit. */
import type { Arguments, CostHints, FusedKernelName, KernelName, Tensor } from './signatures.ts';

/** About where iOS ends a tab, whatever the phone has. */
const IOS_BYTES = 1e9;
/** A browser may round any larger memory down to this many GiB. */
const REPORTED_AT_MOST = 8;

interface Browser {
  userAgent?: string;
  platform?: string;
  /** In GiB. Only Chromium has it. */
  deviceMemory?: number;
}

/** No browser says how much a tab may hold, and finding out by trying would end the tab. */
export function browserMemoryLimit(browser: Browser | undefined = globalThis.navigator): number {
  const { userAgent = '', platform = '', deviceMemory = Infinity } = browser ?? {};
  if (/iPhone|iPad|iPod/.test(`${userAgent} ${platform}`)) return IOS_BYTES;
  // The system and the browser need the other half.
  return deviceMemory < REPORTED_AT_MOST ? (deviceMemory * 2 ** 30) / 2 : Infinity;
}

/** WebGPU binds storage at multiples of 256 bytes, so slices start at multiples of this many elements. */
const ALIGNMENT = 64;

/** WebGPU's default limit on a binding. */
export const MAX_TENSOR_BYTES = 128 * 2 ** 20;
/** Spare blocks past this many elements make way for new ones. */
const SPARE_ELEMENTS = 2 ** 24;

/** Powers of two, with eight steps between the large ones, where rounding up would waste much. */
export function sizeClass(length: number): number {
  const power = 2 ** Math.ceil(Math.log2(Math.max(length, ALIGNMENT)));
  const step = power > 2 ** 16 ? power / 16 : power;
  return Math.max(1, Math.ceil(length / step)) * step;
}

export function align(elements: number): number {
  return Math.ceil(elements / ALIGNMENT) * ALIGNMENT;
}

export function slice(tensor: Tensor, offset: number, length: number): Tensor {
  return { block: tensor.block, offset: tensor.offset + offset, length };
}

/** By kernel. */
export class KernelTimes extends Map<string, { calls: number; milliseconds: number }> {
  add(kernel: string, milliseconds: number): void {
    const before = this.get(kernel) ?? { calls: 0, milliseconds: 0 };
    this.set(kernel, { calls: before.calls + 1, milliseconds: before.milliseconds + milliseconds });
  }
}

/** Runs kernels in the order they were asked for. Only reading waits. */
export abstract class Device {
  abstract readonly kind: 'gpu' | 'cpu';
  /** For people: which hardware this is. */
  abstract readonly description: string;
  /** The tokens per forward pass that suit it. */
  abstract readonly tokenBudget: number;
  /** Whether a read costs no wait, so that a sampler can look at each token before it computes the next. */
  abstract readonly readsAtOnce: boolean;

  /** Blocks are recycled by size class, so a steady loop allocates nothing. */
  readonly #spare = new Map<number, number[]>();
  readonly #sizeInUse = new Map<number, number>();
  #spareElements = 0;
  #heldElements = 0;
  /** The most memory that it has held at once, spare blocks included. */
  peakBytes = 0;
  /** Since it was opened. These can be counted on any machine. */
  readonly traffic = { dispatches: 0, readBacks: 0, bytesUp: 0, bytesDown: 0 };
  /** Whether the CPU may round a product and its sum once. A GPU decides that for itself. */
  fuses = false;
  /** What the system lets this program hold, in bytes. Past it, a tab or a process is ended with no error to catch. */
  memoryLimit = browserMemoryLimit();
  /** Why this is the CPU, where `auto` found a GPU that did not work. */
  gpuFault?: string;

  abstract run<K extends KernelName>(kernel: K, args: Arguments<K> & CostHints): void;
  /** Only a device on which a dispatch is dear has these. */
  runFused?: <K extends FusedKernelName>(kernel: K, args: Arguments<K>) => void;
  abstract write(tensor: Tensor, data: Float32Array | Int32Array): void;
  /** Copies of all the tensors, in one round trip. */
  abstract readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]>;
  /** Adds the time that each kernel takes during `work`, where the device can tell. */
  abstract timeKernels(times: KernelTimes, work: () => Promise<unknown>): Promise<void>;
  abstract canHold(bytes: number): Promise<boolean>;
  abstract close(): void;
  protected abstract createBlock(elements: number): number;
  protected abstract destroyBlock(block: number, elements: number): void;

  /** Whether other threads go on with small kernels while the caller does something else. */
  get worksInBackground(): boolean {
    return false;
  }

  fitsOneTensor(_length: number): boolean {
    return true;
  }

  /** To await between passes, where the device keeps the event loop from turning. */
  pauseIfDue(): Promise<void> | undefined {
    return undefined;
  }

  async read(tensor: Tensor): Promise<Float32Array> {
    return new Float32Array((await this.readBytes(tensor))[0]);
  }

  get tensorsInUse(): number {
    return this.#sizeInUse.size;
  }

  /** The contents are whatever was there before. */
  allocate(length: number): Tensor {
    const least = sizeClass(length);
    let size = least;
    while (size < 1.5 * least && !this.#spare.get(size)?.length) size = sizeClass(size + 1);
    let block = size < 1.5 * least ? this.#takeSpare(size) : undefined;
    block ??= this.#newBlock((size = least));
    this.#sizeInUse.set(block, size);
    return { block, offset: 0, length };
  }

  release({ block }: Tensor): void {
    const size = this.#sizeInUse.get(block);
    if (size === undefined) throw new Error('A tensor was released twice.');
    this.#sizeInUse.delete(block);
    if (!this.#spare.get(size)?.push(block)) this.#spare.set(size, [block]);
    this.#spareElements += size;
  }

  protected countRead(tensors: readonly Tensor[]): void {
    this.traffic.readBacks++;
    for (const { length } of tensors) this.traffic.bytesDown += 4 * length;
  }

  #takeSpare(size: number): number {
    this.#spareElements -= size;
    return this.#spare.get(size)!.pop()!;
  }

  #newBlock(size: number): number {
    const kept = Math.max(SPARE_ELEMENTS, this.#spareElements - size);
    for (const [spareSize, blocks] of this.#spare) {
      while (blocks.length > 0 && this.#spareElements > kept) {
        this.destroyBlock(this.#takeSpare(spareSize), spareSize);
        this.#heldElements -= spareSize;
      }
    }
    const block = this.createBlock(size);
    this.#heldElements += size;
    this.peakBytes = Math.max(this.peakBytes, 4 * this.#heldElements);
    return block;
  }
}

/** Tensors that are released together. */
export class Arena {
  readonly #tensors: Tensor[] = [];
  readonly #children: Arena[] = [];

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

  /** For tensors that can go early. They go with this arena's at the latest. */
  child(): Arena {
    const child = new Arena(this.device);
    this.#children.push(child);
    return child;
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
    for (const child of this.#children.splice(0)) child.release();
    for (const tensor of this.#tensors.splice(0).reverse()) this.device.release(tensor);
  }

  #upload(data: Float32Array | Int32Array): Tensor {
    const tensor = this.empty(data.length);
    this.device.write(tensor, data);
    return tensor;
  }
}
