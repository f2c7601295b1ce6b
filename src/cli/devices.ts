import { readFile } from 'node:fs/promises';
import { release, totalmem } from 'node:os';
import { join } from 'node:path';
import { openDevice } from '../kernels/open-device.ts';
import type { DeviceHost } from '../training/devices/check.ts';
import { findDawn } from './dawn.ts';
import { cacheFolder } from './disk-models.ts';
import { writeAtomically } from './files.ts';
import { nodeThreads } from './threads.ts';

const checksPath = (): string => join(cacheFolder(), 'device-checks.json');

export const nodeDevices: DeviceHost = {
  async open(request) {
    const device = await openDevice(request, findDawn, nodeThreads());
    // A container's limit is 0 where it has none.
    if (device.kind === 'cpu') device.memoryLimit = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    return device;
  },
  findGpu: findDawn,
  system: `Node ${process.versions.node} on ${process.platform} ${release()}`,
  store: {
    read: async () => readFile(checksPath(), 'utf8'),
    write: async (text) => writeAtomically(checksPath(), Buffer.from(text)),
  },
};
