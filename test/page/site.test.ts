import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { heapBytes } from '../../bench/heap.ts';
import { available } from '../support/available.ts';
import {
  choosePreset,
  changeSettings,
  newTab,
  openSite,
  press,
  progressReads,
  statusReads,
} from '../support/browser.ts';
import { expectPresentable, openView } from '../support/page-checks.ts';

const SITE = join(import.meta.dirname, '../../dist/site');

const PATIENCE = { timeout: 200_000 };

/** The page reloads itself once the service worker can give it the headers. */
const isIsolated = (page) => page.evaluate(() => crossOriginIsolated).catch(() => false);

describe.runIf(available.chromium)('the built site', () => {
  let site;
  let isDown = false;
  let release = 1;
  let held = Promise.resolve();
  const served = [];
  function middleware(request, response, next) {
    if (isDown) return request.destroy();
    if (release > 1 && request.url.endsWith('/service-worker.js')) {
      response.setHeader('Content-Type', 'text/javascript');
      return response.end(`${readFileSync(join(SITE, 'service-worker.js'))}\n// Release ${release}`);
    }
    if (request.url.endsWith('/service-worker.js')) return void held.then(next);
    served.push(request.url.replace('/some/sub-path/', ''));
    next();
  }
  beforeAll(async () => void (site = await openSite({ middleware })));
  afterAll(() => site?.close());

  it('loads under 250 KB of gzipped JavaScript at first', async () => {
    const { page } = await site.visit();
    await page.getByText('won in').waitFor();
    await page.waitForLoadState('networkidle');
    const bytes = served
      .filter((path) => path.endsWith('.js'))
      .reduce((total, path) => total + gzipSync(readFileSync(join(SITE, path))).length, 0);
    expect(bytes).toBeGreaterThan(50_000);
    expect(bytes).toBeLessThan(250_000);
    await page.context().close();
  });

  it('teaches, edits and trains offline after one visit, and on all cores though the host sets no headers', async () => {
    const { page, errors } = await site.visit({ serviceWorkers: 'allow' });
    await expect.poll(() => isIsolated(page), PATIENCE).toBe(true);
    isDown = true;
    try {
      await page.context().setOffline(true);
      await page.reload();
      await openView(page, 'Learn');
      await page.getByRole('link', { name: /BEACON/ }).click();
      await page.getByText('Every advantage is 0').waitFor();
      await openView(page, 'Progress');
      await choosePreset(page, 'alfworld-quick');
      await changeSettings(page, { 'Run/Iterations': 2, 'Evaluation/Episodes': 10 });
      await openView(page, 'Editor');
      await page.getByText('It runs.').waitFor();
      await press(page, 'Train with it');
      await progressReads(page, 'Finished');
      await openView(page, 'Progress');
      await press(page, 'Train one iteration');
      await progressReads(page, 'Paused');
      // The last run's threads take a moment to end.
      const helpers = () => page.workers().filter((worker) => worker.url().includes('kernel.worker')).length;
      await expect
        .poll(helpers, { timeout: 60_000 })
        .toBe(Math.min(8, await page.evaluate(() => navigator.hardwareConcurrency)) - 1);
      await openView(page, 'Watch');
      await page.getByRole('radio', { name: /The ready-made agent/ }).check();
      await page.getByText('Played by the ready-made agent').waitFor();
      await openView(page, 'Runs');
      expect(await page.getByTestId('storage').innerText()).toContain('It works offline');
      expect(errors.filter((error) => !/fetching the script|ERR_/.test(error))).toEqual([]);
    } finally {
      isDown = false;
      await page.context().close();
    }
  });

  it('gains its threads at Train if the person was quicker than the service worker, and updates one tab at a time', async () => {
    let letGo;
    held = new Promise((resolve) => (letGo = resolve));
    const { page, errors } = await site.visit({ serviceWorkers: 'allow' });
    await choosePreset(page, 'rosa-bandit');
    await openView(page, 'Runs');
    letGo();
    await page.getByText('It works offline').waitFor();
    expect(await isIsolated(page)).toBe(false);
    await openView(page, 'New run');
    await changeSettings(page, { 'Run/Iterations': 2 });
    await press(page, 'Train');
    await progressReads(page, 'of 2 · Finished');
    expect(await isIsolated(page)).toBe(true);

    await press(page, 'Train one iteration');
    await progressReads(page, 'Paused');
    await page.evaluate(() => (window.isSamePage = true));
    release++;
    const tab = await newTab(page);
    await tab.waitForFunction(async () =>
      (await navigator.serviceWorker.getRegistration()).update().then(({ waiting }) => waiting),
    );
    await progressReads(tab, 'Training in another tab');
    expect(await tab.getByRole('button', { name: 'Update Gymlet' }).count()).toBe(0);
    await press(page, 'Stop');
    await Promise.all([tab.waitForEvent('load'), press(tab, 'Update Gymlet')]);
    await page.getByRole('button', { name: 'Update Gymlet' }).waitFor();
    expect(await page.evaluate(() => window.isSamePage)).toBe(true);
    expect(errors).toEqual([]);
    await page.context().close();
  });

  it('measures itself beside jax-js, and profiles an iteration', async () => {
    const { page, errors } = await site.visit();
    await openView(page, 'Benchmark');
    await page.getByLabel('Cut the work down').check();
    await press(page, 'Measure');
    await page.getByRole('group', { name: 'Kernels' }).getByRole('rowheader').first().waitFor();
    const figures = await page.getByRole('group', { name: 'Figures' }).innerText();
    expect(figures).toMatch(/matmul\tGFLOP\/s\t[\d.]+\tjax-js.*\ntrain-tiny\ttokens\/s\t[\d,]+\tjax-js/);
    await expectPresentable(page);
    expect(errors).toEqual([]);
    await page.context().close();
  });

  it('keeps its memory and its elements flat over 1,500 iterations, and pauses when asked', async () => {
    const { page, errors } = await site.visit();
    await choosePreset(page, 'rosa-bandit');
    await changeSettings(page, {
      'Run/Iterations': 1e6,
      'Rollouts/Tasks': 8,
      'Evaluation/Episodes': 8,
      'Evaluation/Every': 100,
    });
    async function measureAt(pattern) {
      await statusReads(page, pattern);
      await press(page, 'Pause');
      await progressReads(page, 'Paused');
      const iteration = Number((await page.getByRole('status').innerText()).split(' ')[1]);
      return { iteration, bytes: await heapBytes(page), elements: await page.locator('*').count() };
    }
    await press(page, 'Train');
    const early = await measureAt(/^Iteration ([5-9]\d\d|\d{4})/);
    await press(page, 'Resume');
    const late = await measureAt(/^Iteration (1[5-9]\d\d|[2-9]\d{3})/);
    // All that may grow is a row of metrics, in the page and in the worker. A group of episodes is several times this.
    expect((late.bytes - early.bytes) / (late.iteration - early.iteration)).toBeLessThan(2000);
    expect(late.elements).toBeLessThan(early.elements + 10);
    expect(errors).toEqual([]);
    await page.context().close();
  });
});
