/** Opens the device that a choice comes to. Where `auto` finds a hardware GPU, that is the better one for the model. */
import type { Watch } from '../../core/progress.ts';
import type { DeviceChoice } from '../../kernels/adapter.ts';
import type { Device } from '../../kernels/device.ts';
import { describeFallback, GpuFailure, type DevicePlan } from '../../kernels/recovery.ts';
import { DeviceCheck, verdictOnResults, verdictOnSpeed, type DeviceHost, type Verdict } from './check.ts';
import type { Demand } from './demand.ts';

export interface DeviceOrder extends DevicePlan, Pick<Watch, 'report'> {
  /** Called only where there are two devices to choose from. Without a demand, a GPU whose results are right is taken. */
  demand?(): Promise<Demand | undefined>;
}

export type DeviceWish = DeviceChoice | DeviceOrder;

interface Chosen {
  device: Device;
  /** For people. Absent where there was nothing to decide. */
  why?: string;
}

async function decide(gpu: Device, cpu: Device, check: DeviceCheck, demand?: Demand): Promise<Verdict | undefined> {
  const refusal = verdictOnResults(await check.gaps());
  if (refusal || !demand) return refusal;
  const [fitsGpu, fitsCpu] = [await demand.fits(gpu), await demand.fits(cpu)];
  if (fitsGpu && fitsCpu) return verdictOnSpeed(await check.seconds(demand.work));
  if (fitsGpu) return { kind: 'gpu', why: 'This model fits only the GPU, so it runs there.' };
  if (fitsCpu) return { kind: 'cpu', why: 'This model does not fit the GPU, so it runs on the CPU.' };
}

async function verdictOf(gpu: Device, cpu: Device, order: DeviceOrder, host: DeviceHost): Promise<Verdict | undefined> {
  const demand = await order.demand?.();
  const onStart = (part: string): void => void order.report?.({ text: `Checking the GPU against the CPU: ${part}` });
  const check = await DeviceCheck.of(gpu, cpu, host, onStart);
  const deciding = (): Promise<Verdict | undefined> => decide(gpu, cpu, check, demand);
  try {
    return await (host.alone?.(deciding) ?? deciding());
  } catch (error) {
    if (!(error instanceof GpuFailure)) throw error;
    // This is not remembered, since a GPU that was lost may work the next time.
    return { kind: 'cpu', why: describeFallback(error.reason) };
  }
}

export async function chooseDevice(wish: DeviceWish, host: DeviceHost): Promise<Chosen> {
  const order = typeof wish === 'string' ? { choice: wish } : wish;
  const first = await host.open(order);
  if (order.choice !== 'auto' || first.kind === 'cpu') return { device: first, why: first.gpuFault };
  // Where the CPU engine cannot reserve its memory, the GPU is all there is.
  const cpu = await host.open('cpu').catch(() => undefined);
  if (!cpu) return { device: first };
  let device: Device | undefined;
  try {
    const verdict = await verdictOf(first, cpu, order, host);
    device = verdict?.kind === 'cpu' ? cpu : first;
    return { device, why: verdict?.why };
  } finally {
    for (const opened of [first, cpu]) if (opened !== device) opened.close();
  }
}
