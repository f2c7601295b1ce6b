import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import axe from 'axe-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { fixture, scratchFolder } from './available.ts';
import { openSite, press } from './browser.ts';
import { unzipped } from './zip.ts';

/** Gives `take` a fresh page before each test, and fails a test whose page logged an error other than `expected`. */
export function withEachPage(take, { expected = /^$/, ...options } = {}) {
  let site, visit;
  beforeAll(async () => void (site = await openSite(options)));
  afterAll(() => site?.close());
  beforeEach(async () => void take((visit = await site.visit()).page));
  afterEach(async () => {
    await visit.page.context().close();
    expect(visit.errors.filter((error) => !expected.test(error))).toEqual([]);
  });
}

const VIEWS_BY_PLACE = {
  Train: ['New run', 'Your task', 'Your table', 'Progress'],

  Try: ['Ask', 'Watch', 'Play by hand', 'Chat'],

  Research: ['Microscope', 'Editor', 'Experiments'],
  Learn: [],
  Runs: ['Stored runs', 'Benchmark'],
};

export const EVERY_VIEW = Object.entries(VIEWS_BY_PLACE).flatMap(([place, views]) => (views.length ? views : place));

/** As a person would: by the link to its place, and then by its own. */
export async function openView(page, name) {
  const linkIn = (navigation, label) =>
    page.getByRole('navigation', { name: navigation }).getByRole('link', { name: label, exact: true });
  const place = Object.keys(VIEWS_BY_PLACE).find((label) => [label, ...VIEWS_BY_PLACE[label]].includes(name));
  await linkIn('Places', place).click();
  await linkIn('Places', place).and(page.locator('[aria-current]')).waitFor();
  if (name === place) return;
  await linkIn('Views', name).click();
  await linkIn('Views', name).and(page.locator('[aria-current]')).waitFor();
}

/** By axe's rules, and on a phone's width. */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  await page.setViewportSize({ width: 360, height: 800 });
  const { violations } = await page.evaluate(() => window.axe.run());
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
}

/** Presses the button, and returns the path of the file that it saves. */
export async function downloadFile(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, button)]);
  const path = join(scratchFolder(), download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

/** The same, unpacked. */
export async function downloadFolder(page, button) {
  const path = await downloadFile(page, button);
  const folder = scratchFolder();
  for (const [name, bytes] of Object.entries(await unzipped(readFileSync(path)))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

/** In both themes, and at both widths. It leaves the page as it found it. */
export async function expectPresentable(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ['dark', 360],
    ['light', 1440],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const { violations } = await page.evaluate(() => window.axe.run({ iframes: false }));
    expect(violations.map(({ id, nodes }) => `${colorScheme}, ${id}: ${nodes[0].html}`)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
}

export async function chooseFolder(page, button, folder) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), press(page, button)]);
  await chooser.setFiles(folder);
}

/** Replaces the page's storage with the fixture of this layout. */
export async function restoreLibrary(page, version) {
  await page.evaluate(
    async ({ stores, draft, version }) => {
      if (draft) localStorage.setItem('gymlet-draft-1', draft);
      await new Promise((resolve) => (indexedDB.deleteDatabase('gymlet').onsuccess = resolve));
      const request = indexedDB.open('gymlet', version);
      request.onupgradeneeded = () => {
        for (const [name, entries] of Object.entries(stores)) {
          const isBytes = !['runs', 'experiments'].includes(name);
          const store = request.result.createObjectStore(name, isBytes ? {} : { keyPath: 'id' });
          for (const [key, value] of entries) {
            if (isBytes) {
              store.put(
                Uint8Array.from(atob(value), (byte) => byte.charCodeAt(0)),
                key,
              );
            } else store.put(value);
          }
        }
      };
      await new Promise((resolve) => (request.onsuccess = resolve));
    },
    { ...JSON.parse(readFileSync(fixture(`library-format-${version}.json`), 'utf8')), version },
  );
  await page.reload();
}
