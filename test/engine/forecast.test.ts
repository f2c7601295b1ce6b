import { expect, it, onTestFinished, vi } from 'vitest';
import { WasmDevice } from '../../src/kernels/wasm/wasm-device.ts';
import { parseBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { secondsPerToken } from '../../src/models/pretrained/cost.ts';
import { fixture } from '../support/available.ts';
import { readJson } from '../support/program.ts';

/** On a clock that only products and read-backs move. */
async function forecast(productMilliseconds, readMilliseconds) {
  let now = 0;
  const device = await WasmDevice.open();
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  device.run = (kernel) => void (now += kernel === 'fill' ? 0 : productMilliseconds);
  device.read = async () => void (now += readMilliseconds);
  return secondsPerToken(device, parseBaseConfig(readJson(fixture('pretrained/smollm'), 'config.json'), 'test'));
}

it('forecasts a token’s time from the products, however slow a read-back is', async () => {
  const prompt = await forecast(1, 0);
  expect((await forecast(1, 100)) / prompt).toBeAllClose(1, 1e-9);
  expect((await forecast(3, 100)) / prompt).toBeAllClose(3, 1e-9);
});
