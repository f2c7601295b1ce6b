/** The check of one GPU against the CPU, whose answers are remembered, and what they come to in words. */
import { z } from 'zod';
import { version } from '../../../package.json';
import type { Device } from '../../kernels/device.ts';
import type { DeviceRequest } from '../../kernels/recovery.ts';
import { CheckMemory, type TextStore } from './memory.ts';
import { agrees, compareResults, type Gap } from './results.ts';
import { forecastSeconds, type Work } from './speed.ts';

/** What the page and the command line each supply in their own way. */
export interface DeviceHost {
  open(request: DeviceRequest): Promise<Device>;
  findGpu(): Promise<GPU | undefined>;
  /** The browser, or Node and the operating system. A new one may bring another shader compiler or driver. */
  system: string;
  store: TextStore;
  /** Keeps two checks from timing each other, where the platform can. */
  alone?<T>(work: () => Promise<T>): Promise<T>;
}

/** The GPU must be this many times as fast. Nearer than that, noise would decide, and the CPU has fewer ways to fail. */
const MARGIN = 1.25;

const gapsSchema = z.array(z.object({ model: z.string(), quantity: z.string(), size: z.number().nullable() })).min(1);
const secondsSchema = z.object({ gpu: z.number().nonnegative(), cpu: z.number().nonnegative() });
export type Seconds = z.infer<typeof secondsSchema>;

export interface Verdict {
  kind: Device['kind'];
  why: string;
}

export class DeviceCheck {
  private constructor(
    private readonly gpu: Device,
    private readonly cpu: Device,
    /** This version, the adapter, the CPU's threads and the system. */
    readonly machine: string,
    readonly memory: CheckMemory,
    private readonly onStart?: (part: string) => void,
  ) {}

  /** `onStart` hears of each part that is not remembered. */
  static async of(gpu: Device, cpu: Device, host: DeviceHost, onStart?: (part: string) => void): Promise<DeviceCheck> {
    const info = (await (await host.findGpu())?.requestAdapter({ powerPreference: 'high-performance' }))?.info;
    const parts = [`Gymlet ${version}`, gpu.description, info?.device, info?.description, cpu.description, host.system];
    const machine = parts.filter(Boolean).join('; ');
    return new DeviceCheck(gpu, cpu, machine, new CheckMemory(host.store, machine), onStart);
  }

  gaps(): Promise<Gap[]> {
    return this.#answer('results', gapsSchema, () => compareResults(this.gpu, this.cpu));
  }

  /** The GPU goes first, which gives the CPU's threads time to start. */
  seconds(work: Work): Promise<Seconds> {
    const on = (device: Device): Promise<number> => forecastSeconds(device, work, () => performance.now());
    return this.#answer(work, secondsSchema, async () => ({ gpu: await on(this.gpu), cpu: await on(this.cpu) }));
  }

  async #answer<T>(question: unknown, schema: z.ZodType<T>, find: () => Promise<T>): Promise<T> {
    const known = await this.memory.recall(question, schema);
    if (known) return known;
    this.onStart?.(question === 'results' ? 'results' : 'speed');
    return this.memory.keep(question, await find());
  }
}

/** Undefined if the GPU's results are right. */
export function verdictOnResults(gaps: readonly Gap[]): Verdict | undefined {
  const wrong = gaps.find((gap) => !agrees(gap));
  if (!wrong) return;
  const by = wrong.size === null ? '' : `, by ${wrong.size.toPrecision(2)}`;
  return {
    kind: 'cpu',
    why:
      `In a short check the GPU got the ${wrong.quantity} of ${wrong.model} wrong${by}, so this runs on the CPU. ` +
      'A newer graphics driver may mend that. The benchmark checks again.',
  };
}

export function verdictOnSpeed({ gpu, cpu }: Seconds): Verdict {
  const start = 'In a short check for this model,';
  const times = (ratio: number): string => `about ${Number(ratio.toPrecision(2)).toLocaleString('en')} times as fast`;
  if (cpu > MARGIN * gpu) {
    return { kind: 'gpu', why: `${start} the GPU was ${times(cpu / gpu)} as the CPU, so this runs on the GPU.` };
  }
  const lead = gpu > MARGIN * cpu ? times(gpu / cpu) : 'about as fast';
  return { kind: 'cpu', why: `${start} the CPU was ${lead} as the GPU, so this runs on the CPU.` };
}
