import { chunk, range } from '../../core/arrays.ts';
import { messageOf, RunError } from '../../core/errors.ts';
import { pause } from '../../core/progress.ts';
import { describeAdapter, isSoftware } from '../adapter.ts';
import { Arena, Device, MAX_TENSOR_BYTES, sizeClass, type KernelTimes } from '../device.ts';
import { GpuFailure } from '../recovery.ts';
import type { Arguments, Tensor } from '../signatures.ts';
import { ON_HARDWARE, planProduct, tiledVariant, typicalVariants, variantOf, workOf, type Tuning } from './plans.ts';
import { promptUntil } from './prompt-reads.ts';
import { Programs, UNIFORM_BYTES, workgroupsFor, type ShaderName, type Variant } from './shaders.ts';
import { Timestamps } from './timestamps.ts';

export const GPU_TOKEN_BUDGET = 8192;
/** In multiplications. Windows resets a GPU whose submission takes 2 seconds, and a long one also stalls the desktop. */
export const SUBMISSION_WORK = 2 ** 32;
/** Each has a slot in the buffer of uniforms. */
const DISPATCHES_PER_SUBMISSION = 128;
const UNIFORM_WORDS = UNIFORM_BYTES / 4;
const MAX_GROUPS_PER_DISPATCH = 65535;
/** Data goes up and comes back in pieces of this size, which is far below any adapter's limit on a buffer. */
const TRANSFER_BYTES = 32 * 2 ** 20;
const STAGED_BYTES = 2 ** 21;
/** A driver may grant any amount and then swap, so more than this is never asked for. */
const MAX_PROBE_BYTES = 12 * 2 ** 30;
/** A binding's size has to fit a shader's 32-bit numbers. */
const MAX_BINDING_BYTES = 2 ** 31;
const LOSS_NOTICE_MILLISECONDS = 50;
/** Outermost first. Running out of memory or failing to compile makes later calls invalid, so those are the causes. */
const ERROR_FILTERS = ['validation', 'internal', 'out-of-memory'] as const;

interface Recording {
  encoder: GPUCommandEncoder;
  pass?: GPUComputePassEncoder;
  dispatches: number;
  work: number;
  stagedBytes: number;
}

function transferPieces(bytes: number): { start: number; size: number }[] {
  const starts = range(Math.ceil(bytes / TRANSFER_BYTES)).map((i) => i * TRANSFER_BYTES);
  return starts.map((start) => ({ start, size: Math.min(TRANSFER_BYTES, bytes - start) }));
}

export class GpuDevice extends Device {
  readonly kind = 'gpu';
  readonly tokenBudget = GPU_TOKEN_BUDGET;
  readonly readsAtOnce = false;

  readonly #blocks = new Map<number, GPUBuffer>();
  #nextBlock = 0;
  readonly #programs: Programs;
  readonly #uniformInts = new Int32Array(DISPATCHES_PER_SUBMISSION * UNIFORM_WORDS);
  readonly #uniformFloats = new Float32Array(this.#uniformInts.buffer);
  readonly #uniforms: GPUBuffer;
  /** Small writes wait here, and go up together with their submission. */
  readonly #staged = new Uint8Array(STAGED_BYTES);
  readonly #uploads: GPUBuffer;
  #recording?: Recording;
  #timestamps?: Timestamps;
  /** The blocks that recorded dispatches use. A queue write would overtake those, so it submits them first. */
  readonly #pendingBlocks = new Set<number>();
  #lossReason?: string;
  /** The first that any read has met. Whatever is computed after it may be zeros. */
  #error?: string;
  /** The most work that one submission has held. */
  heaviestSubmission = 0;

  private constructor(
    readonly gpu: GPUDevice,
    readonly description: string,
    readonly tuning: Tuning,
    private readonly submissionWork: number,
  ) {
    super();
    this.#watchErrors();
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.#uniforms = gpu.createBuffer({ size: this.#uniformInts.byteLength, usage });
    this.#uploads = gpu.createBuffer({ size: STAGED_BYTES, usage: GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST });
    if (tuning === 'hardware') this.runFused = this.run;
    this.#programs = new Programs(gpu, this.#uniforms, this.#blocks);
    void gpu.lost.then(({ message, reason }) => (this.#lossReason = message || reason));
  }

  /** Only the trained weights, which are one tensor, need more than WebGPU's default limits. */
  static async open(
    adapter: GPUAdapter,
    tuning: Tuning = isSoftware(adapter) ? 'software' : 'hardware',
    submissionWork = SUBMISSION_WORK,
  ): Promise<GpuDevice> {
    const requiredFeatures = (['timestamp-query'] as const).filter((feature) => adapter.features.has(feature));
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    const gpu = await adapter
      .requestDevice({ requiredFeatures, requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } })
      .catch((error: unknown) => Promise.reject(new GpuFailure(messageOf(error))));
    return new GpuDevice(gpu, describeAdapter(adapter), tuning, submissionWork);
  }

  /** Checks one product and compiles the shaders, so that a broken driver shows before a run begins. */
  async checkHealth(): Promise<void> {
    const [product] = await Arena.scoped(this, (arena) => {
      const tensors = { a: arena.floats([2, 3]), b: arena.floats([5, 7]), out: arena.empty(1) };
      const strides = { aStrideM: 2, aStrideK: 1, bStrideK: 1, bStrideN: 1, outStride: 1, aOffset: 0, outOffset: 0 };
      this.run('matmul', { ...tensors, ...strides, m: 1, n: 1, k: 2, accumulate: 0, format: 0, scale: 1 });
      return this.read(tensors.out);
    });
    if (product !== 31) throw new GpuFailure(`it computed 2 × 5 + 3 × 7 as ${product}`);
    for (const [kernel, variant] of typicalVariants(this.tuning)) this.#programs.get(kernel, variant);
    await this.#settle([]);
    if (this.#lossReason !== undefined) throw new GpuFailure(this.#lossReason);
  }

  override fitsOneTensor(length: number): boolean {
    return 4 * sizeClass(length) <= this.#bindingBytes;
  }

  get #bindingBytes(): number {
    return Math.min(this.gpu.limits.maxBufferSize, this.gpu.limits.maxStorageBufferBindingSize, MAX_BINDING_BYTES);
  }

  get bindGroupsMade(): number {
    return this.#programs.bindGroupsMade;
  }

  run<K extends Exclude<ShaderName, 'tiledMatmul'>>(kernel: K, args: Arguments<K>): void {
    if (kernel === 'matmul' && this.tuning === 'hardware') return this.#multiply(args as Arguments<'matmul'>);
    const shader = ((this.tuning === 'hardware' && ON_HARDWARE[kernel]) || kernel) as K;
    const variant = variantOf(shader, args as object, this.tuning);
    this.#dispatch(shader, variant, args, workgroupsFor(shader, args, variant));
  }

  async timeKernels(times: KernelTimes, work: () => Promise<unknown>): Promise<void> {
    this.#submit();
    if (this.gpu.features.has('timestamp-query')) this.#timestamps = new Timestamps(this.gpu, times);
    try {
      await work();
    } finally {
      this.#submit();
      const timestamps = this.#timestamps;
      this.#timestamps = undefined;
      await timestamps?.close();
    }
  }

  write({ block, offset }: Tensor, data: Float32Array | Int32Array): void {
    if (data.length === 0) return;
    this.traffic.bytesUp += data.byteLength;
    if (data.byteLength <= STAGED_BYTES / 2) return this.#stage(block, offset, data);
    if (this.#pendingBlocks.has(block)) this.#submit();
    for (const { start, size } of transferPieces(data.byteLength)) {
      this.gpu.queue.writeBuffer(
        this.#blocks.get(block)!,
        4 * offset + start,
        data.buffer,
        data.byteOffset + start,
        size,
      );
    }
  }

  async readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]> {
    this.countRead(tensors);
    const pieces = tensors.flatMap(({ length }, index) =>
      transferPieces(4 * length).map((some) => ({ ...some, index })),
    );
    // Small tensors share a staging buffer, so that the usual read maps only one.
    const stages = chunk(pieces, TRANSFER_BYTES, ({ size }) => size).map((own) => {
      const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
      let end = 0;
      const placed = own.map((piece) => ({ ...piece, place: (end += piece.size) - piece.size }));
      return { placed, buffer: this.gpu.createBuffer({ size: end, usage }) };
    });
    this.#submit((encoder) => {
      for (const { placed, buffer } of stages) {
        for (const { index, start, size, place } of placed) {
          const { block, offset } = tensors[index];
          encoder.copyBufferToBuffer(this.#blocks.get(block)!, 4 * offset + start, buffer, place, size);
        }
      }
    });
    try {
      await this.#settle(stages.map(({ buffer }) => buffer.mapAsync(GPUMapMode.READ)));
      const copies = tensors.map(({ length }) => new Uint8Array(4 * length));
      for (const { placed, buffer } of stages) {
        const mapped = buffer.getMappedRange();
        for (const { index, start, size, place } of placed) {
          copies[index].set(new Uint8Array(mapped, place, size), start);
        }
        buffer.destroy();
      }
      return copies.map(({ buffer }) => buffer);
    } finally {
      for (const { buffer } of stages) buffer.destroy();
    }
  }

  /** WebGPU does not tell how much memory there is, so this asks for it and gives it back. */
  async canHold(bytes: number): Promise<boolean> {
    if (bytes > Math.min(MAX_PROBE_BYTES, this.memoryLimit)) return false;
    const piece = { size: MAX_TENSOR_BYTES, usage: GPUBufferUsage.STORAGE };
    this.gpu.pushErrorScope('out-of-memory');
    const buffers = range(Math.ceil(bytes / piece.size)).map(() => this.gpu.createBuffer(piece));
    const error = await this.gpu.popErrorScope();
    for (const buffer of buffers) buffer.destroy();
    return !error;
  }

  close(): void {
    this.gpu.destroy();
  }

  protected createBlock(elements: number): number {
    if (!this.fitsOneTensor(elements)) {
      const limit = Math.round(this.#bindingBytes / 2 ** 20);
      throw new RunError(
        `A tensor is over this GPU's limit of ${limit} MiB. Use a smaller model, rank or batch, or the device "cpu".`,
      );
    }
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    this.#blocks.set(this.#nextBlock, this.gpu.createBuffer({ size: 4 * elements, usage }));
    return this.#nextBlock++;
  }

  protected destroyBlock(block: number): void {
    if (this.#pendingBlocks.has(block)) this.#submit();
    this.#blocks.get(block)!.destroy();
    this.#blocks.delete(block);
    this.#programs.forgetBindGroups();
  }

  #stage(block: number, offset: number, { buffer, byteOffset, byteLength }: Float32Array | Int32Array): void {
    if (this.#record().stagedBytes + byteLength > STAGED_BYTES) this.#submit();
    const recording = this.#record();
    recording.pass = void recording.pass?.end();
    this.#staged.set(new Uint8Array(buffer, byteOffset, byteLength), recording.stagedBytes);
    recording.encoder.copyBufferToBuffer(
      this.#uploads,
      recording.stagedBytes,
      this.#blocks.get(block)!,
      4 * offset,
      byteLength,
    );
    recording.stagedBytes += byteLength;
    this.#pendingBlocks.add(block);
  }

  #watchErrors(): void {
    for (const filter of ERROR_FILTERS) this.gpu.pushErrorScope(filter);
  }

  /** WebGPU reports an error aside and carries on with zeros, so every read asks. */
  async #settle(mappings: Promise<unknown>[]): Promise<void> {
    const scopes = ERROR_FILTERS.map(() => this.gpu.popErrorScope());
    this.#watchErrors();
    const settling = Promise.allSettled(mappings);
    promptUntil(this.gpu.queue, settling);
    for (const scope of await Promise.allSettled(scopes)) {
      if (scope.status === 'fulfilled' && scope.value) this.#error ??= scope.value.message;
    }
    const refusal = (await settling).find((mapping) => mapping.status === 'rejected');
    if (!refusal && this.#error === undefined) return;
    // A read can fail a moment before the loss is announced.
    await pause(LOSS_NOTICE_MILLISECONDS);
    if (this.#lossReason !== undefined) throw new GpuFailure(this.#lossReason, this.heaviestSubmission);
    throw new GpuFailure(this.#error ?? messageOf(refusal!.reason));
  }

  #multiply(product: Arguments<'matmul'>): void {
    const { m, n, format, out, accumulate, outOffset, outStride } = product;
    if (m * n === 0) return;
    const { constants, tiles, slabs: count, slabDepth } = planProduct(product);
    const variant = tiledVariant(constants, format);
    if (count === 1) return this.#dispatch('tiledMatmul', variant, { ...product, slabDepth }, tiles);
    Arena.scoped(this, (arena) => {
      const slabs = arena.empty(count * m * n);
      const apart = { ...product, slabDepth, out: slabs, accumulate: 0, outOffset: 0, outStride: n };
      this.#dispatch('tiledMatmul', variant, apart, tiles * count);
      this.run('addSlabs', { slabs, out, m, n, count, accumulate, outOffset, outStride });
    });
  }

  /** A call's workgroups do not depend on each other, so dividing them among submissions changes no result. */
  #dispatch<K extends ShaderName>(kernel: K, variant: Variant, args: Arguments<K>, groups: number): void {
    const program = this.#programs.get(kernel, variant);
    const tensors = args as unknown as Record<string, Tensor>;
    const groupWork = workOf(kernel, args) / groups;
    const mostGroups = Math.min(MAX_GROUPS_PER_DISPATCH, Math.max(1, Math.floor(this.submissionWork / groupWork)));
    for (let firstGroup = 0; firstGroup < groups; firstGroup += mostGroups) {
      const count = Math.min(mostGroups, groups - firstGroup);
      if (this.#recording && this.#recording.work + count * groupWork > this.submissionWork) this.#submit();
      this.traffic.dispatches++;
      const recording = this.#record();
      recording.work += count * groupWork;
      const slot = recording.dispatches * UNIFORM_WORDS;
      this.#uniformInts[slot] = firstGroup;
      program.scalars.forEach(([name, kind], i) => {
        const uniforms = kind === 'int' ? this.#uniformInts : this.#uniformFloats;
        uniforms[slot + 1 + i] = (args as Record<string, number>)[name];
      });
      for (const [name] of program.tensors) this.#pendingBlocks.add(tensors[name].block);

      if (this.#timestamps) recording.pass = void recording.pass?.end();
      const pass = (recording.pass ??= recording.encoder.beginComputePass(this.#timestamps?.passFor(kernel)));
      pass.setPipeline(program.pipeline);
      pass.setBindGroup(0, this.#programs.bindGroup(program, tensors), [4 * slot]);
      pass.dispatchWorkgroups(count);
      if (++recording.dispatches === DISPATCHES_PER_SUBMISSION) this.#submit();
    }
  }

  #record(): Recording {
    return (this.#recording ??= { encoder: this.gpu.createCommandEncoder(), dispatches: 0, work: 0, stagedBytes: 0 });
  }

  #submit(append?: (encoder: GPUCommandEncoder) => void): void {
    const { encoder, pass, dispatches, work, stagedBytes } = this.#record();
    this.heaviestSubmission = Math.max(this.heaviestSubmission, work);
    pass?.end();
    append?.(encoder);
    const readTimes = this.#timestamps?.resolve(encoder);
    if (dispatches) {
      this.gpu.queue.writeBuffer(this.#uniforms, 0, this.#uniformInts.buffer, 0, UNIFORM_BYTES * dispatches);
    }
    if (stagedBytes) this.gpu.queue.writeBuffer(this.#uploads, 0, this.#staged.buffer, 0, stagedBytes);
    this.gpu.queue.submit([encoder.finish()]);
    readTimes?.();
    this.#recording = undefined;
    this.#pendingBlocks.clear();
  }
}
