import { availableParallelism, totalmem } from 'node:os';
import { Worker } from 'node:worker_threads';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import type { Device } from '../kernels/device.ts';
import { openDevice } from '../kernels/open-device.ts';
import type { DeviceRequest } from '../kernels/recovery.ts';
import type { Resources } from '../training/resources.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { EnvPool } from '../workers/env-pool.ts';
import { findDawn } from './dawn.ts';
import { nodeThreads } from './threads.ts';

/** Built beside this file; see vite.cli.config.ts. */
const ENV_THREAD = 'env-thread.js';

export async function withDevice<T>(choice: DeviceRequest, work: (device: Device) => Promise<T>): Promise<T> {
  const device = await openDevice(choice, findDawn, nodeThreads());
  // A container's limit is 0 where it has none.
  if (device.kind === 'cpu') device.memoryLimit = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (device.gpuFault) console.error(device.gpuFault);
  try {
    return await work(device);
  } finally {
    device.close();
  }
}

export function withResources<T>(choice: DeviceRequest, work: (resources: Resources) => Promise<T>): Promise<T> {
  return withDevice(choice, async (device) => {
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
