import { range, sum } from '../../core/arrays.ts';
import { DeviceLost, messageOf, RunError } from '../../core/errors.ts';
import { describeAdapter } from '../adapter.ts';
import { Device, MAX_TENSOR_BYTES } from '../device.ts';
import type { Arguments, Tensor } from '../signatures.ts';
import { bindingsOf, LAUNCHES, shaderSource, WORKGROUP_SIZE, type ShaderName } from './shaders.ts';

export const GPU_TOKEN_BUDGET = 4096;
/** Short submissions keep the desktop responsive and stay clear of driver watchdogs. */
const DISPATCHES_PER_SUBMISSION = 128;
const UNIFORM_WORDS = 64;
const MAX_GROUPS_PER_AXIS = 65535;
/** A driver may grant any amount and then swap, so more than this is never asked for. */
const MAX_PROBE_BYTES = 12 * 2 ** 30;
const LOSS_NOTICE_MILLISECONDS = 50;

type Program = ReturnType<typeof bindingsOf> & { pipeline: GPUComputePipeline; layout: GPUBindGroupLayout };

export class GpuDevice extends Device {
  readonly kind = 'gpu';
  readonly tokenBudget = GPU_TOKEN_BUDGET;

  readonly #blocks = new Map<number, GPUBuffer>();
  #nextBlock = 0;
  readonly #programs = new Map<string, Program>();
  readonly #uniformInts = new Int32Array(DISPATCHES_PER_SUBMISSION * UNIFORM_WORDS);
  readonly #uniformFloats = new Float32Array(this.#uniformInts.buffer);
  readonly #uniforms: GPUBuffer;
  #recording?: { encoder: GPUCommandEncoder; pass: GPUComputePassEncoder; dispatches: number };
  /** The blocks that recorded dispatches use. A queue write would overtake those, so it submits them first. */
  readonly #pendingBlocks = new Set<number>();
  #lossReason?: string;

  private constructor(
    private readonly gpu: GPUDevice,
    readonly description: string,
  ) {
    super();
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.#uniforms = gpu.createBuffer({ size: this.#uniformInts.byteLength, usage });
    void gpu.lost.then(({ message, reason }) => (this.#lossReason = message || reason));
    this.#watchErrors();
  }

  /** Asks for no more than WebGPU's default limits, so what runs here runs on every adapter. */
  static async open(adapter: GPUAdapter): Promise<GpuDevice> {
    return new GpuDevice(await adapter.requestDevice(), describeAdapter(adapter));
  }

  run<K extends ShaderName>(kernel: K, args: Arguments<K>): void {
    const groups = Math.ceil(LAUNCHES[kernel].threads(args) / WORKGROUP_SIZE);
    if (groups === 0) return;
    const scalar = args as Record<string, number>;
    const { pipeline, layout, scalars, tensors } = this.#program(kernel, scalar.headSize ?? 1, scalar.format ?? 0);
    const recording = this.#record();

    const slot = recording.dispatches * UNIFORM_WORDS;
    scalars.forEach(([name, kind], i) => {
      (kind === 'int' ? this.#uniformInts : this.#uniformFloats)[slot + i] = scalar[name];
    });
    const resources: GPUBufferBinding[] = [{ buffer: this.#uniforms, offset: 4 * slot, size: 4 * UNIFORM_WORDS }];
    for (const [name] of tensors) {
      const { block, offset, length } = (args as Record<string, Tensor>)[name];
      resources.push({ buffer: this.#blocks.get(block)!, offset: 4 * offset, size: 4 * Math.max(length, 1) });
      this.#pendingBlocks.add(block);
    }
    const entries = resources.map((resource, binding) => ({ binding, resource }));

    recording.pass.setPipeline(pipeline);
    recording.pass.setBindGroup(0, this.gpu.createBindGroup({ layout, entries }));
    const rows = Math.ceil(groups / MAX_GROUPS_PER_AXIS);
    recording.pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
    if (++recording.dispatches === DISPATCHES_PER_SUBMISSION) this.#submit();
  }

  write({ block, offset }: Tensor, data: Float32Array | Int32Array): void {
    if (data.length === 0) return;
    if (this.#pendingBlocks.has(block)) this.#submit();
    this.gpu.queue.writeBuffer(this.#blocks.get(block)!, 4 * offset, data.buffer, data.byteOffset, data.byteLength);
  }

  async readBytes(...tensors: Tensor[]): Promise<ArrayBuffer[]> {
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
  }

  #watchErrors(): void {
    this.gpu.pushErrorScope('validation');
    this.gpu.pushErrorScope('out-of-memory');
  }

  #program(kernel: ShaderName, headSize: number, format: number): Program {
    const label = `${kernel}/${headSize}/${format}`;
    let program = this.#programs.get(label);
    if (!program) {
      const module = this.gpu.createShaderModule({ label, code: shaderSource(kernel, headSize, format) });
      const pipeline = this.gpu.createComputePipeline({ label, layout: 'auto', compute: { module } });
      program = { ...bindingsOf(kernel), pipeline, layout: pipeline.getBindGroupLayout(0) };
      this.#programs.set(label, program);
    }
    return program;
  }

  #record(): { encoder: GPUCommandEncoder; pass: GPUComputePassEncoder; dispatches: number } {
    if (!this.#recording) {
      const encoder = this.gpu.createCommandEncoder();
      this.#recording = { encoder, pass: encoder.beginComputePass(), dispatches: 0 };
    }
    return this.#recording;
  }

  #submit(append?: (encoder: GPUCommandEncoder) => void): void {
    const { encoder, pass, dispatches } = this.#record();
    pass.end();
    append?.(encoder);
    if (dispatches) {
      this.gpu.queue.writeBuffer(this.#uniforms, 0, this.#uniformInts.buffer, 0, 4 * UNIFORM_WORDS * dispatches);
    }
    this.gpu.queue.submit([encoder.finish()]);
    this.#recording = undefined;
    this.#pendingBlocks.clear();
  }
}
