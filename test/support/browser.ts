import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { preview } from 'vite';
import { QUIET_FLAGS } from '../../scripts/find-chromium.ts';
import { available } from './available.ts';

/** Any other host fails to resolve, unless a test answers for it. */
export const LOOPBACK_ONLY = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1';

/**
 * Serves the built site under a sub-path, as a static host would, and opens Chromium with or without WebGPU.
 * `middleware` sees every request, even for the script of a worker's worker, which Playwright does not.
 */
export async function openSite({ webgpu, middleware = (request, response, next) => next() }) {
  const outDir = join(import.meta.dirname, '../../dist/site');
  const server = await preview({
    configFile: false,
    base: '/some/sub-path/',
    build: { outDir },
    preview: { port: 0 },
    appType: 'mpa',
    plugins: [{ name: 'test', configurePreviewServer: ({ middlewares }) => void middlewares.use(middleware) }],
  });
  const args = [...QUIET_FLAGS, LOOPBACK_ONLY, ...(webgpu ? ['--enable-unsafe-webgpu'] : ['--disable-gpu'])];
  const browser = await chromium.launch({ executablePath: available.chromium, args });
  return {
    url: server.resolvedUrls.local[0],
    /** In a browser profile of its own. `errors` hears all of its tabs. */
    async visit(options = {}) {
      const context = await browser.newContext({
        viewport: { width: 1440, height: 900 },
        reducedMotion: 'reduce',
        serviceWorkers: 'block',
        ...options,
      });
      context.setDefaultTimeout(Number(process.env.GYMLET_PATIENCE ?? 200_000));
      const errors = [];
      context.on('weberror', (error) => errors.push(error.error().message));
      context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
      const page = await context.newPage();
      await page.goto(server.resolvedUrls.local[0]);
      return { page, errors };
    },
    async close() {
      await browser.close();
      await server.close();
    },
  };
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

export const progressReads = (page, text) => page.getByTestId('progress').filter({ hasText: text }).waitFor();

/** Takes `{ 'Section/Field': value }`. */
export async function changeSettings(page, changes) {
  await press(page, 'Settings');
  await press(page, 'Show all settings');
  for (const [place, value] of Object.entries(changes)) {
    const [section, label] = place.split('/');
    const field = page.getByRole('group', { name: section, exact: true }).getByLabel(label, { exact: true });
    await (typeof value === 'string' ? field.selectOption(value) : field.fill(String(value)));
  }
  await press(page, 'Settings');
}

export const statusReads = (page, text) => page.getByRole('status').filter({ hasText: text }).waitFor();

/** Another tab of the same profile. */
export async function newTab(page, url = page.url()) {
  const tab = await page.context().newPage();
  await tab.goto(url);
  return tab;
}

/** From the list of them all, which New run shows only with its settings. */
export const choosePreset = (page, name) =>
  page.getByLabel('Preset', { exact: true }).selectOption(name, { force: true });
