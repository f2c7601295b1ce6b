/**
 * Trains the default preset in the built page, with GRPO and then BEACON. Reports how soon learning starts and how long
 * the page ever stalls, has the agent play a folder of real games if one is named, and takes the README's screenshot.
 */
import { chromium } from 'playwright-core';
import { preview } from 'vite';
import { findChromium, QUIET_FLAGS } from '../scripts/find-chromium.ts';
import { printTable } from './cli.ts';

const [gamesFolder] = process.argv.slice(2) as (string | undefined)[];
const executablePath = findChromium();
if (!executablePath) throw new Error('No Chromium was found. Install it, or set GYMLET_CHROMIUM to its path.');

const server = await preview({ preview: { port: 0 } });
const browser = await chromium.launch({ executablePath, args: QUIET_FLAGS });
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 920 } });
  page.setDefaultTimeout(20 * 60_000);
  await page.goto(server.resolvedUrls!.local[0]);
  const longTasks = await page.evaluateHandle(() => {
    const durations = [0];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: 'longtask',
    });
    return durations;
  });

  const rows: string[][] = [];
  for (const algorithm of ['grpo', 'beacon']) {
    await page.getByLabel('Algorithm').selectOption(algorithm);
    const start = performance.now();
    const secondsUntil = async (text: RegExp): Promise<string> => {
      await page.getByRole('region', { name: 'Run controls' }).getByText(text).waitFor();
      return ((performance.now() - start) / 1000).toFixed(1);
    };
    await page.getByRole('button', { name: 'Train' }).click();
    const times = [
      await secondsUntil(/^Warm start/),
      await secondsUntil(/^Iteration [1-9]/),
      await secondsUntil(/Finished/),
    ];
    rows.push([algorithm, ...times, await page.getByTestId('success').innerText()]);
  }
  console.log(`${await page.getByTestId('device').innerText()}\n`);
  printTable(['', 'First progress, s', 'First iteration done, s', 'Finished, s', 'Held-out success'], rows);
  console.log(`Longest stall of the page (0 if under 50 ms): ${Math.max(...(await longTasks.jsonValue()))} ms`);

  await page.getByRole('slider').press('End');
  await page.getByRole('slider').press('ArrowLeft');
  await page.getByRole('slider').blur();
  await page.screenshot({ path: 'docs/screenshot.png', animations: 'disabled' });

  if (gamesFolder) {
    await page.getByRole('link', { name: 'Real games' }).click();
    await page.locator('input[webkitdirectory]').setInputFiles(gamesFolder);
    console.log(`Real games: ${await page.getByRole('heading', { name: /^Won/ }).innerText()}`);
  }
} finally {
  await browser.close();
  await server.close();
}
