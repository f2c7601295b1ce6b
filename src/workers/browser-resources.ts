import type { Device } from '../kernels/device.ts';
import type { DeviceHost } from '../training/devices/check.ts';
import { chooseDevice, type DeviceWish } from '../training/devices/choose.ts';
import type { Resources } from '../training/resources.ts';
import { browserDevices } from './browser-devices.ts';
import { EnvPool } from './env-pool.ts';
import { helpersFrom } from './kernel-helpers.ts';

const spawn = helpersFrom(() => new Worker(new URL('./kernel.worker.ts', import.meta.url), { type: 'module' }));

export const pageDevices = (count = navigator.hardwareConcurrency): DeviceHost => browserDevices({ count, spawn });

/** `why` says how `auto` came to this device, where it had a choice. */
export async function withBrowserDevice<T>(
  wish: DeviceWish,
  work: (device: Device, why?: string) => Promise<T>,
  threads?: number,
): Promise<T> {
  const { device, why } = await chooseDevice(wish, pageDevices(threads));
  try {
    return await work(device, why);
  } finally {
    device.close();
  }
}

export function withBrowserResources<T>(
  wish: DeviceWish,
  work: (resources: Resources, why?: string) => Promise<T>,
  threads?: number,
): Promise<T> {
  return withBrowserDevice(
    wish,
    async (device, why) => {
      const envs = new EnvPool(navigator.hardwareConcurrency, (onFailure) => {
        const worker = new Worker(new URL('./env.worker.ts', import.meta.url), { type: 'module' });
        worker.onerror = (event) => onFailure(event.message ?? 'it could not be loaded');
        return { endpoint: worker, terminate: () => worker.terminate() };
      });
      try {
        return await work({ device, envs }, why);
      } finally {
        envs.close();
      }
    },
    threads,
  );
}
