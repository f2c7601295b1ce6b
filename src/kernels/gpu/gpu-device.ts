import { range, sum } from '../../core/arrays.ts';
import { DeviceLost, messageOf, RunError } from '../../core/errors.ts';
import { describeAdapter, isSoftware } from '../adapter.ts';
import { Arena, Device, MAX_TENSOR_BYTES, type KernelTimes } from '../device.ts';
import type { Arguments, Tensor } from '../signatures.ts';
import { planProduct, variantOf, type Tuning } from './plans.ts';
import { Programs, UNIFORM_BYTES } from './programs.ts';
import { workgroupsFor, type ShaderName, type Variant } from './shaders.ts';
import { Timestamps } from './timestamps.ts';

export const GPU_TOKEN_BUDGET = 4096;
/** Short submissions keep the desktop responsive and stay clear of driver watchdogs. */
const DISPATCHES_PER_SUBMISSION = 128;
const UNIFORM_WORDS = UNIFORM_BYTES / 4;
const MAX_GROUPS_PER_AXIS = 65535;
/** A driver may grant any amount and then swap, so more than this is never asked for. */
const MAX_PROBE_BYTES = 12 * 2 ** 30;
const LOSS_NOTICE_MILLISECONDS = 50;

interface Recording {
  encoder: GPUCommandEncoder;
  pass?: GPUComputePassEncoder;
  dispatches: number;
}

export class GpuDevice extends Device {
  readonly kind = 'gpu';
  readonly tokenBudget = GPU_TOKEN_BUDGET;

  readonly #blocks = new Map<number, GPUBuffer>();
  #nextBlock = 0;
  readonly #programs: Programs;
  readonly #uniformInts = new Int32Array(DISPATCHES_PER_SUBMISSION * UNIFORM_WORDS);
  readonly #uniformFloats = new Float32Array(this.#uniformInts.buffer);
  readonly #uniforms: GPUBuffer;
  #recording?: Recording;
  #timestamps?: Timestamps;
  /** The blocks that recorded dispatches use. A queue write would overtake those, so it submits them first. */
  readonly #pendingBlocks = new Set<number>();
  #lossReason?: string;

  private constructor(
    readonly gpu: GPUDevice,
    readonly description: string,
    readonly tuning: Tuning,
  ) {
    super();
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.#uniforms = gpu.createBuffer({ size: this.#uniformInts.byteLength, usage });
    this.#programs = new Programs(gpu, this.#uniforms, this.#blocks);
    void gpu.lost.then(({ message, reason }) => (this.#lossReason = message || reason));
    this.#watchErrors();
  }

  /** Asks for no more than WebGPU's default limits, so what runs here runs on every adapter. */
  static async open(
    adapter: GPUAdapter,
    tuning: Tuning = isSoftware(adapter) ? 'software' : 'hardware',
  ): Promise<GpuDevice> {
    const requiredFeatures = (['timestamp-query'] as const).filter((feature) => adapter.features.has(feature));
    return new GpuDevice(await adapter.requestDevice({ requiredFeatures }), describeAdapter(adapter), tuning);
  }

  get bindGroupsMade(): number {
    return this.#programs.bindGroupsMade;
  }

  run<K extends Exclude<ShaderName, 'tiledMatmul'>>(kernel: K, args: Arguments<K>): void {
    if (kernel === 'matmul' && this.tuning === 'hardware') return this.#multiply(args as Arguments<'matmul'>);
    const variant = variantOf(kernel, args as object, this.tuning);
    this.#dispatch(kernel, variant, args, workgroupsFor(kernel, args, variant));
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
    if (this.#pendingBlocks.has(block)) this.#submit();
    this.gpu.queue.writeBuffer(this.#blocks.get(block)!, 4 * offset, data.buffer, data.byteOffset, data.byteLength);
  }

  async readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]> {
    this.countRead(tensors);
    const size = 4 * Math.max(1, sum(tensors.map(({ length }) => length)));
    const staging = this.gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
    const ends = [0];
    this.#submit((encoder) => {
      tensors.forEach(({ block, offset, length }, i) => {
        encoder.copyBufferToBuffer(this.#blocks.get(block)!, 4 * offset, staging, ends[i], 4 * length);
        ends.push(ends[i] + 4 * length);
      });
    });
    try {
      // WebGPU reports a failed allocation aside and carries on with zeros, so every read asks.
      const checks = [this.gpu.popErrorScope(), this.gpu.popErrorScope()];
      this.#watchErrors();
      const [errors] = await Promise.all([Promise.all(checks), staging.mapAsync(GPUMapMode.READ)]);
      const error = errors.find(Boolean);
      if (error) throw new Error(error.message);
      const bytes = staging.getMappedRange();
      return tensors.map((_, i) => bytes.slice(ends[i], ends[i + 1]));
    } catch (error) {
      // A read can fail a moment before the loss is announced.
      await new Promise((resolve) => setTimeout(resolve, LOSS_NOTICE_MILLISECONDS));
      const cause = (this.#lossReason ?? messageOf(error)).split('\n')[0];
      const message = `The GPU was lost or failed (${cause}). Close other programs that use it and try again, or choose the device "cpu".`;
      throw this.#lossReason ? new DeviceLost(message, cause) : new RunError(message);
    } finally {
      staging.destroy();
    }
  }

  /** WebGPU does not tell how much memory there is, so this asks for it and gives it back. */
  async canHold(bytes: number): Promise<boolean> {
    if (bytes > MAX_PROBE_BYTES) return false;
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
    const limit = this.gpu.limits.maxStorageBufferBindingSize;
    if (4 * elements > limit) {
      throw new RunError(`A tensor is over the GPU's limit of ${limit / 2 ** 20} MiB. Use a smaller model or batch.`);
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

  #watchErrors(): void {
    this.gpu.pushErrorScope('validation');
    this.gpu.pushErrorScope('out-of-memory');
  }

  #multiply(product: Arguments<'matmul'>): void {
    const { m, n, format, out, accumulate, outOffset, outStride } = product;
    if (m * n === 0) return;
    const { constants, tiles, slabs: count, slabDepth } = planProduct(product);
    const variant = { constants: { ...constants, FORMAT: format }, inTeams: true };
    if (count === 1) return this.#dispatch('tiledMatmul', variant, { ...product, slabDepth }, tiles);
    Arena.scoped(this, (arena) => {
      const slabs = arena.empty(count * m * n);
      const apart = { ...product, slabDepth, out: slabs, accumulate: 0, outOffset: 0, outStride: n };
      this.#dispatch('tiledMatmul', variant, apart, tiles * count);
      this.run('addSlabs', { slabs, out, m, n, count, accumulate, outOffset, outStride });
    });
  }

  #dispatch<K extends ShaderName>(kernel: K, variant: Variant, args: Arguments<K>, groups: number): void {
    if (groups === 0) return;
    this.traffic.dispatches++;
    const program = this.#programs.get(kernel, variant);
    const recording = this.#record();
    const slot = recording.dispatches * UNIFORM_WORDS;
    program.scalars.forEach(([name, kind], i) => {
      (kind === 'int' ? this.#uniformInts : this.#uniformFloats)[slot + i] = (args as Record<string, number>)[name];
    });
    const tensors = args as Record<string, Tensor>;
    for (const [name] of program.tensors) this.#pendingBlocks.add(tensors[name].block);

    if (this.#timestamps) recording.pass = void recording.pass?.end();
    const pass = (recording.pass ??= recording.encoder.beginComputePass(this.#timestamps?.passFor(kernel)));
    pass.setPipeline(program.pipeline);
    pass.setBindGroup(0, this.#programs.bindGroup(program, tensors), [4 * slot]);
    const rows = Math.ceil(groups / MAX_GROUPS_PER_AXIS);
    pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
    if (++recording.dispatches === DISPATCHES_PER_SUBMISSION) this.#submit();
  }

  #record(): Recording {
    return (this.#recording ??= { encoder: this.gpu.createCommandEncoder(), dispatches: 0 });
  }

  #submit(append?: (encoder: GPUCommandEncoder) => void): void {
    const { encoder, pass, dispatches } = this.#record();
    pass?.end();
    append?.(encoder);
    const readTimes = this.#timestamps?.resolve(encoder);
    if (dispatches) {
      this.gpu.queue.writeBuffer(this.#uniforms, 0, this.#uniformInts.buffer, 0, UNIFORM_BYTES * dispatches);
    }
    this.gpu.queue.submit([encoder.finish()]);
    readTimes?.();
    this.#recording = undefined;
    this.#pendingBlocks.clear();
  }
}
