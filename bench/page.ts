/**
 * Measures the built page: its first load, how soon the default preset starts to learn, and its memory and its stalls
 * over 3,000 iterations. Then it takes the README's screenshot, of GRPO and BEACON from zero.
 */
import { gzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { printTable } from './cli.ts';
import { heapBytes } from './heap.ts';
import { press, withSite } from './site.ts';

const until = (page: Page, text: RegExp): Promise<void> =>
  page.getByRole('region', { name: 'Run controls' }).getByText(text).waitFor();

async function watching(page: Page, work: (page: Page, stalls: () => Promise<number>) => Promise<void>): Promise<void> {
  const longTasks = await page.evaluateHandle(() => {
    const durations: number[] = [];
    const note = (list: PerformanceObserverEntryList): unknown =>
      durations.push(...list.getEntries().map(({ duration }) => duration));
    new PerformanceObserver(note).observe({ type: 'longtask' });
    return durations;
  });
  await work(page, () => longTasks.evaluate((durations) => Math.max(0, ...durations.splice(0))));
  await page.close();
}

async function firstMinute(page: Page, stalls: () => Promise<number>): Promise<void> {
  const loaded = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
  let bytes = 0;
  for (const url of loaded.filter((name) => name.endsWith('.js'))) {
    bytes += gzipSync(await (await fetch(url)).arrayBuffer()).length;
  }
  console.log(
    `${await page.getByTestId('device').innerText()}\nFirst load: ${Math.round(bytes / 1000)} KB of gzipped JavaScript\n`,
  );

  const start = performance.now();
  await press(page, 'Train');
  const times: string[] = [];
  for (const text of [/^Iteration [1-9]/, /Finished/]) {
    await until(page, text);
    times.push(((performance.now() - start) / 1000).toFixed(1));
  }
  printTable(['First iteration done, s', 'Finished, s', 'Longest stall, ms'], [[...times, String(await stalls())]]);
}

async function longRun(page: Page, stalls: () => Promise<number>): Promise<void> {
  await press(page, 'One quick task');
  await press(page, 'Settings');
  await page.getByLabel('Iterations', { exact: true }).fill('4000');
  await press(page, 'Settings');
  await press(page, 'Train');
  const rows: string[][] = [];
  for (const mark of [/^Iteration 1\d\d$/, /^Iteration 1\d{3}/, /^Iteration 2\d{3}/, /^Iteration 3\d{3}/]) {
    await until(page, mark);
    await press(page, 'Pause');
    await until(page, /Paused/);
    const stall = await stalls();
    rows.push([await page.getByRole('status').innerText(), ((await heapBytes(page)) / 1e6).toFixed(1), String(stall)]);
    await press(page, 'Resume');
    // The collection that was forced just now is not the page's stall.
    await stalls();
  }
  printTable(['alfworld-quick', 'Page and trainer, MB', 'Longest stall, ms'], rows);
}

async function screenshot(page: Page): Promise<void> {
  for (const algorithm of ['grpo', 'beacon']) {
    await page.getByLabel('Algorithm').selectOption(algorithm);
    await press(page, 'Train');
    await until(page, /left/);
    await until(page, /Finished/);
  }
  await page.getByRole('slider').press('End');
  await page.getByRole('slider').press('ArrowLeft');
  await page.getByRole('slider').blur();
  await page.screenshot({ path: 'docs/screenshot.png', animations: 'disabled' });
}

await withSite(async (open) => {
  for (const work of [firstMinute, longRun, screenshot]) await watching(await open(), work);
  console.log('A stall under 50 ms counts as 0.');
});
