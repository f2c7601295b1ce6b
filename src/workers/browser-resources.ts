import type { Device } from '../kernels/device.ts';
import { openDevice } from '../kernels/open-device.ts';
import type { DeviceRequest } from '../kernels/recovery.ts';
import type { Resources } from '../training/resources.ts';
import { EnvPool } from './env-pool.ts';
import { helpersFrom } from './kernel-helpers.ts';

const spawn = helpersFrom(() => new Worker(new URL('./kernel.worker.ts', import.meta.url), { type: 'module' }));

export async function withBrowserDevice<T>(
  choice: DeviceRequest,
  work: (device: Device) => Promise<T>,
  threads = navigator.hardwareConcurrency,
): Promise<T> {
  const device = await openDevice(choice, async () => navigator.gpu, { count: threads, spawn });
  try {
    return await work(device);
  } finally {
    device.close();
  }
}

export function withBrowserResources<T>(
  choice: DeviceRequest,
  work: (resources: Resources) => Promise<T>,
  threads?: number,
): Promise<T> {
  return withBrowserDevice(
    choice,
    async (device) => {
      const envs = new EnvPool(navigator.hardwareConcurrency, (onFailure) => {
        const worker = new Worker(new URL('./env.worker.ts', import.meta.url), { type: 'module' });
        worker.onerror = (event) => onFailure(event.message ?? 'it could not be loaded');
        return { endpoint: worker, terminate: () => worker.terminate() };
      });
      try {
        return await work({ device, envs });
      } finally {
        envs.close();
      }
    },
    threads,
  );
}
