import type { KernelTimes } from '../device.ts';

const CAPACITY = 128;

/** Times each dispatch in a compute pass of its own, which costs speed, so it is only for profiles. */
export class Timestamps {
  readonly #querySet: GPUQuerySet;
  readonly #resolved: GPUBuffer;
  readonly #reads: Promise<void>[] = [];
  #kernels: string[] = [];

  constructor(
    private readonly gpu: GPUDevice,
    private readonly times: KernelTimes,
  ) {
    this.#querySet = gpu.createQuerySet({ type: 'timestamp', count: 2 * CAPACITY });
    this.#resolved = gpu.createBuffer({
      size: 16 * CAPACITY,
      usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
    });
  }

  passFor(kernel: string): GPUComputePassDescriptor {
    const index = 2 * (this.#kernels.push(kernel) - 1);
    return {
      timestampWrites: { querySet: this.#querySet, beginningOfPassWriteIndex: index, endOfPassWriteIndex: index + 1 },
    };
  }

  /** Call the result once the encoder has been submitted. */
  resolve(encoder: GPUCommandEncoder): () => void {
    const kernels = this.#kernels;
    this.#kernels = [];
    if (kernels.length === 0) return () => undefined;
    const staging = this.gpu.createBuffer({
      size: 16 * kernels.length,
      usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
    });
    encoder.resolveQuerySet(this.#querySet, 0, 2 * kernels.length, this.#resolved, 0);
    encoder.copyBufferToBuffer(this.#resolved, 0, staging, 0, staging.size);
    const read = async (): Promise<void> => {
      await staging.mapAsync(GPUMapMode.READ);
      const stamps = new BigInt64Array(staging.getMappedRange());
      kernels.forEach((kernel, i) =>
        this.times.add(kernel, Math.max(0, Number(stamps[2 * i + 1] - stamps[2 * i])) / 1e6),
      );
      staging.destroy();
    };
    return () => void this.#reads.push(read());
  }

  async close(): Promise<void> {
    await Promise.all(this.#reads);
    this.#querySet.destroy();
    this.#resolved.destroy();
  }
}
