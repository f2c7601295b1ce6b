/** Drives the built page in Chromium, as a user would. */
import { chromium, type Page } from 'playwright-core';
import { preview } from 'vite';
import { findChromium, QUIET_FLAGS } from '../scripts/find-chromium.ts';

export const press = (page: Page, name: string): Promise<void> =>
  page.getByRole('button', { name, exact: true }).click();

/** `open` loads the page in a fresh profile. */
export async function withSite(work: (open: (fragment?: string) => Promise<Page>) => Promise<void>): Promise<void> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No Chromium was found. Install it, or set GYMLET_CHROMIUM to its path.');
  const server = await preview({ preview: { port: 0 } });
  const browser = await chromium.launch({ executablePath, args: QUIET_FLAGS });
  try {
    await work(async (fragment = '') => {
      const page = await browser.newPage({ viewport: { width: 1440, height: 1000 }, serviceWorkers: 'block' });
      page.setDefaultTimeout(30 * 60_000);
      await page.goto(server.resolvedUrls!.local[0] + fragment, { waitUntil: 'networkidle' });
      return page;
    });
  } finally {
    await browser.close();
    await server.close();
  }
}
