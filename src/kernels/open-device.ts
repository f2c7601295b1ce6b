import { messageOf } from '../core/errors.ts';
import { findAdapter } from './adapter.ts';
import type { Device } from './device.ts';
import { GpuDevice } from './gpu/gpu-device.ts';
import { describeFallback, GpuFailure, type DevicePlan, type DeviceRequest } from './recovery.ts';
import type { Threads } from './wasm/thread-pool.ts';
import { WasmDevice } from './wasm/wasm-device.ts';

type FindGpu = () => Promise<GPU | undefined>;

/** Undefined where the choice comes to the CPU. */
async function openGpu({ choice, submissionWork }: DevicePlan, findGpu: FindGpu): Promise<Device | undefined> {
  const adapter = await findAdapter(choice, findGpu);
  if (!adapter) return;
  const device = await GpuDevice.open(adapter, undefined, submissionWork);
  try {
    // Where the GPU was asked for there is no other device to take, and a fault may as well show when it is met.
    if (choice === 'auto') await device.checkHealth();
    return device;
  } catch (error) {
    device.close();
    throw error;
  }
}

/** `auto` takes the CPU if the GPU does not work, and the device's `gpuFault` then says why. */
export async function openDevice(request: DeviceRequest, findGpu: FindGpu, threads?: Threads): Promise<Device> {
  const plan = typeof request === 'string' ? { choice: request } : request;
  let { gpuFailure }: DevicePlan = plan;
  try {
    const gpu = gpuFailure === undefined && (await openGpu(plan, findGpu));
    if (gpu) return gpu;
  } catch (error) {
    if (plan.choice !== 'auto') throw error;
    gpuFailure = (error instanceof GpuFailure ? error : new GpuFailure(messageOf(error))).reason;
  }
  const cpu = await WasmDevice.open(threads);
  if (gpuFailure !== undefined) cpu.gpuFault = describeFallback(gpuFailure);
  return cpu;
}
