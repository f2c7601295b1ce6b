import { InputError } from '../core/errors.ts';
import type { Device } from './device.ts';
import { GpuDevice, isSoftware } from './gpu/gpu-device.ts';
import { WasmDevice } from './wasm/wasm-device.ts';

export const DEVICE_CHOICES = ['auto', 'gpu', 'cpu'] as const;
export type DeviceChoice = (typeof DEVICE_CHOICES)[number];

/** `auto` takes a hardware GPU or else Wasm, which is several times faster than a software adapter. */
export async function openDevice(choice: DeviceChoice, findGpu: () => Promise<GPU | undefined>): Promise<Device> {
  if (choice !== 'cpu') {
    const gpu = await findGpu();
    const adapter = await gpu?.requestAdapter({ powerPreference: 'high-performance' });
    if (adapter && (choice === 'gpu' || !isSoftware(adapter))) return GpuDevice.open(adapter);
    if (choice === 'gpu') {
      throw new InputError(
        'No WebGPU adapter was found. Choose the device "auto" or "cpu", or update the browser or graphics driver.',
      );
    }
  }
  return WasmDevice.open();
}
