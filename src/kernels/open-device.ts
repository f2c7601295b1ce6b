import { findAdapter, type DeviceChoice } from './adapter.ts';
import type { Device } from './device.ts';
import { GpuDevice } from './gpu/gpu-device.ts';
import { WasmDevice, type Threads } from './wasm/wasm-device.ts';

export async function openDevice(
  choice: DeviceChoice,
  findGpu: () => Promise<GPU | undefined>,
  threads?: Threads,
): Promise<Device> {
  const adapter = await findAdapter(choice, findGpu);
  return adapter ? GpuDevice.open(adapter) : WasmDevice.open(threads);
}
