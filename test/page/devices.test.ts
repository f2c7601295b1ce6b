/** Chromium's software adapter passes for hardware, in the page and in its workers. */
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { press, progressReads } from '../support/browser.ts';
import { breakingScript } from '../support/faulty-gpu.js';
import { openQuickSetup } from '../support/links.ts';
import { downloadFile, expectAccessible, openView, withEachPage } from '../support/page-checks.ts';

describe.runIf(available.chromium)('auto in the page, beside a hardware GPU', () => {
  let page, fault;
  function middleware({ url }, response, next) {
    if (!/(trainer|services|benchmark)\.worker.*\.js$/.test(url)) return next();
    const script = readFileSync(join(import.meta.dirname, '../../dist/site/assets', basename(url)));
    response.setHeader('content-type', 'text/javascript').end(breakingScript(fault) + script);
  }
  withEachPage((opened) => (page = opened), { webgpu: true, middleware });

  async function openWith(newFault) {
    fault = newFault;
    await openQuickSetup(page, { iterations: 1 });
    await page.reload();
  }

  async function train() {
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    return page.getByText(/^In a short check/).innerText();
  }

  // One profile for all, since a software adapter compiles for seconds.
  it('says why it takes a device, remembers that for an experiment, and checks afresh for the benchmark', async () => {
    await page.addInitScript(breakingScript(''));
    await openWith('slow');
    await page.getByTestId('device').getByText('WebGPU (pretended) or the CPU').waitFor();
    const why = await train();
    expect(why).toMatch(/the CPU was about [\d,]+ times as fast as the GPU, so this runs on the CPU/);

    await openWith('fast');
    await openView(page, 'Experiments');
    await page.getByLabel('Seeds', { exact: true }).fill('1');
    await press(page, 'Queue 2 runs');
    await page.getByTestId('experiment').filter({ hasText: '2 of 2 runs · Finished' }).waitFor();
    expect(why).toContain(await page.getByText(/^In a short check/).innerText());

    fault = 'wrong';
    await openView(page, 'Benchmark');
    for (const name of ['matmul', 'train-tiny', 'advantages', 'Profile an iteration']) {
      await page.getByLabel(name).uncheck();
    }
    await page.getByLabel('Cut the work down').check();
    await press(page, 'Measure');
    const report = readFileSync(await downloadFile(page, 'Save as Markdown'), 'utf8');
    expect(report).toMatch(/^CPU[^]*gradient of a tiny model +\| 2.0e-2 +\| wrong[^]*pretended.*Chrome/);
    expect(report).toMatch(/no reply from SmolLM2.* It downloads 270 MB/);
    await expectAccessible(page);
  });
});
