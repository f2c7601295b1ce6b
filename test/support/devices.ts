import { afterAll, beforeAll, describe, vi } from 'vitest';
import { findDawn } from '../../src/cli/dawn.ts';
import { nodeThreads } from '../../src/cli/threads.ts';
import { GpuDevice } from '../../src/kernels/gpu/gpu-device.ts';
import { openDevice } from '../../src/kernels/open-device.ts';
import { available } from './available.ts';

const KERNEL_THREAD = new URL('../../dist/cli/kernel-thread.js', import.meta.url);

/** The threads' script comes from a build, which the quick tests do without. */
export const hasThreads = !available.isQuick;

/** Resolves once helpers take parts, since the main thread does the work of those that are still starting. */
export async function openThreaded(count) {
  const device = await openDevice('cpu', findDawn, nodeThreads(KERNEL_THREAD, count));
  const out = device.allocate(2 ** 22);
  await vi.waitUntil(
    async () => {
      device.run('fill', { out, count: out.length, value: 0 });
      await device.readBytes();
      return device.helpedParts >= 4 * count;
    },
    { timeout: 120_000, interval: 5 },
  );
  device.release(out);
  return device;
}

const OPENERS = {
  cpu: () => openDevice('cpu', findDawn),
  gpu: () => openDevice('gpu', findDawn),
  'cpu, fused and threaded': async () => Object.assign(await openThreaded(2), { fuses: true }),
  'gpu, as on hardware': async () => GpuDevice.open(await (await findDawn()).requestAdapter(), 'hardware'),
};

export const open = (path) => OPENERS[path]();

/** As `onEachDevice`, and on the faster paths of each too. */
export const onEachPath = (title, suite) => onEachDevice(title, suite, Object.keys(OPENERS));

/** Runs one suite on Wasm and on WebGPU. `on.device` is there once the tests run. */
export function onEachDevice(title, suite, paths = ['cpu', 'gpu']) {
  for (const path of paths) {
    const kind = path.slice(0, 3);
    const canOpen = kind === 'gpu' ? available.gpu : path === 'cpu' || hasThreads;
    describe.runIf(canOpen)(`${title} (${path})`, () => {
      const on = { kind, device: undefined };
      beforeAll(async () => void (on.device = await open(path)));
      afterAll(() => on.device?.close());
      suite(on);
    });
  }
}
