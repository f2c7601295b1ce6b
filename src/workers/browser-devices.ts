import { openDevice } from '../kernels/open-device.ts';
import type { Threads } from '../kernels/wasm/thread-pool.ts';
import type { DeviceHost } from '../training/devices/check.ts';

/** Of the cache, and of the lock. */
const NAME = 'gymlet-device-checks';
/** A cache's keys are addresses. This one is never fetched. */
const KEY = 'https://gymlet.invalid/device-checks.json';

export function browserDevices(threads: Threads): DeviceHost {
  const findGpu = async (): Promise<GPU | undefined> => navigator.gpu;
  return {
    open: (request) => openDevice(request, findGpu, threads),
    findGpu,
    system: navigator.userAgent,
    store: {
      read: async () => (await (await caches.open(NAME)).match(KEY))?.text(),
      write: async (text) => (await caches.open(NAME)).put(KEY, new Response(text)),
    },
    async alone(work) {
      let working: ReturnType<typeof work> | undefined;
      // A browser that blocks storage refuses locks too.
      await navigator.locks?.request(NAME, () => (working = work())).catch(() => undefined);
      return working ?? work();
    },
  };
}
