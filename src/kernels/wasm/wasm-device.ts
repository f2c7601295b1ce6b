/** The CPU engine: Wasm SIMD kernels on tensors in one linear memory. */
import binaries from 'virtual:wasm-kernels';
import { RunError } from '../../core/errors.ts';
import { pause } from '../../core/progress.ts';
import { CPU_DESCRIPTION } from '../adapter.ts';
import { Device, type KernelTimes } from '../device.ts';
import { SIGNATURES, type Arguments, type KernelName, type Tensor } from '../signatures.ts';
import { runPart, type Exports } from './call-queue.ts';
import { SHARED_WORK } from './shared-work.ts';
import { instantiate, ThreadPool, type Threads } from './thread-pool.ts';
import { copyOf, STAGED_WORDS, Transfers, type Stretch } from './transfers.ts';

const ARGUMENT_NAMES = Object.fromEntries(
  Object.entries(SIGNATURES).map(([kernel, all]) => [kernel, Object.keys(all)]),
);

/** First-fit allocation of byte ranges. A Wasm memory never shrinks, so freed ranges must serve again. */
export class Heap {
  /** In rising order, and never adjacent. The last has no end. */
  readonly #gaps: { start: number; end: number }[];

  constructor(start: number) {
    this.#gaps = [{ start, end: Infinity }];
  }

  take(bytes: number): number {
    const index = this.#gaps.findIndex(({ start, end }) => end - start >= bytes);
    const gap = this.#gaps[index];
    gap.start += bytes;
    if (gap.start === gap.end) this.#gaps.splice(index, 1);
    return gap.start - bytes;
  }

  free(start: number, bytes: number): void {
    const index = this.#gaps.findIndex((gap) => gap.start > start);
    const before = this.#gaps[index - 1];
    const after = this.#gaps[index];
    const joinsBefore = before?.end === start;
    const joinsAfter = after.start === start + bytes;
    const gap = { start: joinsBefore ? before.start : start, end: joinsAfter ? after.end : start + bytes };
    this.#gaps.splice(index - Number(joinsBefore), Number(joinsBefore) + Number(joinsAfter), gap);
  }
}

const PAGE_BYTES = 65536;
/** 4 GiB, which is all that a 32-bit address reaches. */
const PAGES = { initial: 32, maximum: 65536 };
/** Past this, a tiny model's kernels have too little work for each. */
const MAX_THREADS = 8;
/** The engine's awaits never leave the microtask queue, so sockets and signals are given a turn this often. */
const TURN_MILLISECONDS = 1000;

/** A block is its byte address in the module's memory. */
const addressOf = (tensor: Tensor): number => tensor.block + 4 * tensor.offset;

const stretchOf = (tensor: Tensor): Stretch => ({ start: addressOf(tensor) / 4, length: tensor.length });

/** The extra cache line keeps power-of-two blocks from all falling on the same cache sets. */
const blockBytes = (elements: number): number => 4 * elements + 64;

/** Only a page that is cross-origin isolated can share a memory. */
function openMemory(wantsShared: boolean): { memory: WebAssembly.Memory; isShared: boolean } {
  try {
    if (wantsShared && typeof SharedArrayBuffer === 'function') {
      return { memory: new WebAssembly.Memory({ ...PAGES, shared: true }), isShared: true };
    }
  } catch {
    // A phone may refuse to reserve that much.
  }
  try {
    return { memory: new WebAssembly.Memory(PAGES), isShared: false };
  } catch {
    throw new RunError(
      'The CPU engine could not reserve its memory. Close other tabs or programs. ' +
        'Under `ulimit -v`, start Node with --disable-wasm-trap-handler.',
    );
  }
}

function compile(isShared: boolean): Promise<WebAssembly.Module[]> {
  const variants = [binaries.plain, binaries.fused].map(({ base64, sharingFlag }) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    if (isShared) bytes[sharingFlag] |= 2;
    return bytes;
  });
  return Promise.all(
    variants.filter((bytes, i) => i === 0 || WebAssembly.validate(bytes)).map((bytes) => WebAssembly.compile(bytes)),
  );
}

export class WasmDevice extends Device {
  readonly kind = 'cpu';
  readonly description: string;
  /** Small enough that activations stay in cache. */
  readonly tokenBudget = 1024;
  readonly readsAtOnce = true;

  readonly #heap: Heap;
  readonly #pool?: ThreadPool;
  readonly #transfers?: Transfers;
  #ints: Int32Array;
  #times?: KernelTimes;
  #lastTurn = performance.now();

  private constructor(
    modules: WebAssembly.Module[],
    private readonly instances: Exports[],
    private readonly memory: WebAssembly.Memory,
    threads?: Threads,
  ) {
    super();
    const [{ heapStart, scratchBytes }] = instances;
    this.#heap = new Heap(heapStart());
    this.#ints = new Int32Array(memory.buffer);
    const newScratch = (): number => this.createBlock(scratchBytes() / 4);
    const own = newScratch();
    for (const exports of instances) exports.setScratch(own);
    const count = Math.min(MAX_THREADS, threads?.count ?? 1);
    if (count > 1) {
      this.#pool = new ThreadPool({ ...threads!, count }, instances, { modules, memory }, newScratch);
      const staging = this.createBlock(STAGED_WORDS) / 4;
      this.#transfers = new Transfers(
        this.#pool,
        staging,
        () => this.#ints,
        () => this.pauseIfDue(),
      );
    }
    this.description = count > 1 ? `${CPU_DESCRIPTION}, ${count} threads` : CPU_DESCRIPTION;
  }

  static async open(threads?: Threads): Promise<WasmDevice> {
    const { memory, isShared } = openMemory(threads !== undefined && threads.count > 1);
    const modules = await compile(isShared);
    return new WasmDevice(modules, await instantiate(modules, memory), memory, isShared ? threads : undefined);
  }

  /** The parts of kernels that other threads have computed. */
  get helpedParts(): number {
    return this.#pool?.queue.helpedParts ?? 0;
  }

  override get worksInBackground(): boolean {
    return this.#pool?.shares ?? false;
  }

  run<K extends KernelName>(kernel: K, args: Arguments<K>): void {
    this.traffic.dispatches++;
    if (!this.#times) return this.#dispatch(kernel, args);
    const start = performance.now();
    this.#dispatch(kernel, args);
    this.#pool?.finish();
    this.#times.add(kernel, performance.now() - start);
  }

  write(tensor: Tensor, data: Float32Array | Int32Array): void {
    this.traffic.bytesUp += data.byteLength;
    const words = data instanceof Int32Array ? data : new Int32Array(data.buffer, data.byteOffset, data.length);
    const start = addressOf(tensor) / 4;
    if (!this.#transfers?.write(start, words)) this.#ints.set(words, start);
  }

  async readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]> {
    this.countRead(tensors);
    const stretches = tensors.map(stretchOf);
    const queued = this.#transfers?.read(stretches);
    if (queued) return queued;
    const copies = stretches.map((stretch) => copyOf(this.#ints, stretch));
    await this.pauseIfDue();
    return copies;
  }

  override pauseIfDue(): Promise<void> | undefined {
    if (performance.now() - this.#lastTurn < TURN_MILLISECONDS) return;
    return pause(0).then(() => void (this.#lastTurn = performance.now()));
  }

  async timeKernels(times: KernelTimes, work: () => Promise<unknown>): Promise<void> {
    this.#times = times;
    await work().finally(() => (this.#times = undefined));
  }

  async canHold(bytes: number): Promise<boolean> {
    return bytes < Math.min(PAGES.maximum * PAGE_BYTES, this.memoryLimit);
  }

  /** The garbage collector takes the memory. */
  close(): void {
    this.#pool?.close();
  }

  protected createBlock(elements: number): number {
    const block = this.#heap.take(blockBytes(elements));
    const missing = Math.ceil((block + blockBytes(elements) - this.#ints.byteLength) / PAGE_BYTES);
    if (missing <= 0) return block;
    if (!this.#grow(missing)) {
      this.destroyBlock(block, elements);
      throw new RunError('The CPU engine ran out of memory. Use a smaller model or a shorter context.');
    }
    this.#ints = new Int32Array(this.memory.buffer);
    return block;
  }

  protected destroyBlock(block: number, elements: number): void {
    this.#heap.free(block, blockBytes(elements));
  }

  #grow(pages: number): boolean {
    if (this.#ints.byteLength + pages * PAGE_BYTES > this.memoryLimit) return false;
    try {
      this.memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }

  #dispatch<K extends KernelName>(kernel: K, args: Arguments<K>): void {
    const variant = this.fuses ? this.instances.length - 1 : 0;
    const values = ARGUMENT_NAMES[kernel].map((name) => {
      const value = (args as Record<string, Tensor | number>)[name];
      return typeof value === 'number' ? value : addressOf(value);
    });
    const work = SHARED_WORK[kernel]?.(args) ?? 0;
    if (!this.#pool?.post(variant, kernel, values, work)) runPart(this.instances[variant], kernel, values);
  }
}
