import binary from 'virtual:wasm-kernels';
import { RunError } from '../../core/errors.ts';
import { CPU_DESCRIPTION } from '../adapter.ts';
import { Device } from '../device.ts';
import { SIGNATURES, type Arguments, type KernelName, type Tensor } from '../signatures.ts';
import { Heap } from './heap.ts';

const PAGE_BYTES = 65536;
/** 4 GiB, which is all that a 32-bit address reaches. */
const MAX_PAGES = 65536;

type Exports = Record<KernelName, (...args: number[]) => void> & { heapStart(): number };

/** A block is its byte address in the module's memory. */
const addressOf = (tensor: Tensor): number => tensor.block + 4 * tensor.offset;

/** The extra cache line keeps power-of-two blocks from all falling on the same cache sets. */
const blockBytes = (elements: number): number => 4 * elements + 64;

export class WasmDevice extends Device {
  readonly kind = 'cpu';
  readonly description = CPU_DESCRIPTION;
  /** Small enough that activations stay in cache. */
  readonly tokenBudget = 512;

  readonly #heap: Heap;

  private constructor(
    private readonly exports: Exports,
    private readonly memory: WebAssembly.Memory,
  ) {
    super();
    this.#heap = new Heap(exports.heapStart());
  }

  static async open(): Promise<WasmDevice> {
    const memory = new WebAssembly.Memory({ initial: 32, maximum: MAX_PAGES });
    const bytes = Uint8Array.from(atob(binary), (character) => character.charCodeAt(0));
    const { instance } = await WebAssembly.instantiate(bytes, { env: { memory } });
    return new WasmDevice(instance.exports as unknown as Exports, memory);
  }

  run<K extends KernelName>(kernel: K, args: Arguments<K>): void {
    const values = Object.keys(SIGNATURES[kernel]).map((name) => {
      const value = (args as Record<string, Tensor | number>)[name];
      return typeof value === 'number' ? value : addressOf(value);
    });
    this.exports[kernel](...values);
  }

  write(tensor: Tensor, data: Float32Array | Int32Array): void {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    new Uint8Array(this.memory.buffer, addressOf(tensor), 4 * tensor.length).set(bytes);
  }

  async readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]> {
    return tensors.map((tensor) => this.memory.buffer.slice(addressOf(tensor), addressOf(tensor) + 4 * tensor.length));
  }

  async canHold(bytes: number): Promise<boolean> {
    return bytes < MAX_PAGES * PAGE_BYTES;
  }

  /** The garbage collector takes the memory. */
  close(): void {}

  protected createBlock(elements: number): number {
    const block = this.#heap.take(blockBytes(elements));
    const end = block + blockBytes(elements);
    const missing = Math.ceil((end - this.memory.buffer.byteLength) / PAGE_BYTES);
    try {
      if (missing > 0) this.memory.grow(missing);
    } catch {
      this.destroyBlock(block, elements);
      throw new RunError('The CPU engine ran out of memory. Use a smaller model or a shorter context.');
    }
    return block;
  }

  protected destroyBlock(block: number, elements: number): void {
    this.#heap.free(block, blockBytes(elements));
  }
}
