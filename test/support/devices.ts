import { afterAll, beforeAll, describe } from 'vitest';
import { findDawn } from '../../src/cli/dawn.ts';
import { openDevice } from '../../src/kernels/open-device.ts';
import { available } from './available.ts';

export const open = (kind) => openDevice(kind, findDawn);

/** Runs one suite on Wasm and on WebGPU. `on.device` is there once the tests run. */
export function onEachDevice(title, suite) {
  for (const kind of ['cpu', 'gpu']) {
    describe.runIf(kind === 'cpu' || available.gpu)(`${title} (${kind})`, () => {
      const on = { kind, device: undefined };
      beforeAll(async () => void (on.device = await open(kind)));
      afterAll(() => on.device?.close());
      suite(on);
    });
  }
}
