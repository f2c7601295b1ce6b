/** The engine on Firefox's WebGPU, whose shader compiler is not Chromium's. */
import { join } from 'node:path';
import { build } from 'vite';
import { beforeAll, describe, expect, it } from 'vitest';
import { sandboxRuntime } from '../../scripts/sandbox-plugin.ts';
import { wasmKernels } from '../../scripts/wasm-plugin.ts';
import { typicalVariants } from '../../src/kernels/gpu/plans.ts';
import { available } from '../support/available.ts';
import { startFirefox } from './engines.ts';
import { withTab } from './tab.ts';

const TUNINGS = ['hardware', 'software'];
const READS = 41;
/** Firefox looks for finished work this often, unless it is prompted. */
const TIMER_MILLISECONDS = 100;

describe.runIf(available.firefox)('the engine in Firefox', () => {
  let tab, script;
  withTab(startFirefox, (opened) => (tab = opened));
  beforeAll(async () => {
    const lib = { entry: join(import.meta.dirname, 'gpu-probe.js'), formats: ['iife'], name: 'probe' };
    const plugins = [wasmKernels(), sandboxRuntime()];
    const [{ output }] = await build({ configFile: false, logLevel: 'error', plugins, build: { lib, write: false } });
    script = output[0].code;
  });

  async function probe(...request) {
    const ask = (script, request) => {
      const worker = new Worker(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })));
      return new Promise((resolve) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => resolve({ fault: message });
        worker.postMessage(request);
      }).finally(() => worker.terminate());
    };
    const { value, fault } = await tab.browser.executeScript(ask, script, request);
    if (fault !== undefined) throw new Error(fault);
    return value;
  }

  it.each(TUNINGS)('compiles every shader that is tuned for %s', async (tuning) => {
    const compiled = (await probe('compile', tuning)).map((label) => label.match(/\w+/)[0]);
    expect(compiled).toEqual(expect.arrayContaining(typicalVariants(tuning).map(([name]) => name)));
  });

  it.each(TUNINGS)('ends a run that is tuned for %s, with the losses of Wasm in its warm start', async (tuning) => {
    const losses = await probe('trainOnCpu');
    expect(losses).toHaveLength(3);
    expect(await probe('trainOnGpu', tuning)).toBeAllClose(losses, 1e-3);
  });

  it('does not wait for Firefox’s timer to end a read-back', async ({ annotate }) => {
    const times = (await probe('timeReads', READS)).sort((a, b) => a - b);
    await annotate(`The median read-back took ${times[READS >> 1].toFixed(1)} ms.`);
    // A quarter of them, since a busy machine can hold up any number of the rest.
    expect(times[READS >> 2]).toBeLessThan(TIMER_MILLISECONDS / 2);
  });
});
