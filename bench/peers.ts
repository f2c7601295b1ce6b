/** Runs the page's benchmark in Chromium, where jax-js has its threads too: npm run bench:peers -- [ROW…] */
import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { preview } from 'vite';
import { findChromium, QUIET_FLAGS } from '../scripts/find-chromium.ts';
import { ROW_NAMES } from '../src/benchmark/rows.ts';

const executablePath = findChromium();
if (!executablePath) throw new Error('No Chromium was found. Install it, or set GYMLET_CHROMIUM to its path.');
const wanted: readonly string[] = process.argv.length > 2 ? process.argv.slice(2) : ROW_NAMES;

const server = await preview({ preview: { port: 0 } });
const browser = await chromium.launch({ executablePath, args: [...QUIET_FLAGS, '--enable-unsafe-webgpu'] });
try {
  const page = await browser.newPage({ serviceWorkers: 'block' });
  page.setDefaultTimeout(60 * 60_000);
  await page.goto(`${server.resolvedUrls!.local[0]}#benchmark`);
  for (const name of ROW_NAMES) await page.locator(`input[value="${name}"]`).setChecked(wanted.includes(name));
  await page.getByLabel('Profile an iteration').uncheck();
  await page.getByRole('button', { name: 'Measure' }).click();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Save as Markdown' }).click(),
  ]);
  console.log(readFileSync(await download.path(), 'utf8'));
} finally {
  await browser.close();
  await server.close();
}
