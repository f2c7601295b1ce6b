import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import type { Device } from '../kernels/device.ts';
import { chooseDevice, type DeviceWish } from '../training/devices/choose.ts';
import type { Resources } from '../training/resources.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { EnvPool } from '../workers/env-pool.ts';
import { nodeDevices } from './devices.ts';

/** Built beside this file; see vite.cli.config.ts. */
const ENV_THREAD = 'env-thread.js';

export async function withDevice<T>(wish: DeviceWish, work: (device: Device) => Promise<T>): Promise<T> {
  const { device, why } = await chooseDevice(wish, nodeDevices);
  if (why) console.error(why);
  try {
    return await work(device);
  } finally {
    device.close();
  }
}

export function withResources<T>(wish: DeviceWish, work: (resources: Resources) => Promise<T>): Promise<T> {
  return withDevice(wish, async (device) => {
    // The Wasm engine waits for every step anyway, so threads would only add their messages.
    if (device.kind === 'cpu') return work({ device, envs: new LocalEnvBatch() });
    const envs = new EnvPool(availableParallelism(), (onFailure) => {
      const thread = new Worker(new URL(ENV_THREAD, import.meta.url)).on('error', (error) => onFailure(error.message));
      return { endpoint: nodeEndpoint(thread), terminate: () => thread.terminate() };
    });
    try {
      return await work({ device, envs });
    } finally {
      envs.close();
    }
  });
}
