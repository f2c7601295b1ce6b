import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { LESSONS } from '../../src/lessons/lessons.ts';
import { available, fixture } from '../support/available.ts';
import { newTab, press, progressReads } from '../support/browser.ts';
import { openQuickSetup } from '../support/links.ts';
import { expectPresentable, openView, withEachPage } from '../support/page-checks.ts';

describe.runIf(available.chromium)('teaching, with no WebGPU', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const panel = (name) => page.getByRole('group', { name, exact: true });
  const results = () => panel('Held-out results').innerText();

  it('opens each lesson on its recording, and answers a prediction', async () => {
    await openView(page, 'Learn');
    await page.getByRole('link', { name: /Why GRPO/ }).waitFor();
    await expectPresentable(page);
    for (const { name, choices, answer } of LESSONS) {
      await page.goto(new URL(`#lessons/${name}`, page.url()).href);
      await page.getByText(`npm run record -- ${name}`).waitFor();
      expect(await page.getByTestId('provenance').innerText()).toBe('Recorded');
      expect(await results()).toMatch(/\d+% ± \d+\s+\d+%, \d+%, \d+%/);
      expect(await page.getByTestId('explanation').innerText()).toBe('');
      await press(page, choices[answer]);
      await page.getByText('Right.', { exact: true }).waitFor();
      await expectPresentable(page);
    }
    expect(page.workers()).toEqual([]);
  });

  it('runs a lesson live from a link for a class, gets the recording’s result for that seed, and keeps it', async () => {
    await page.addInitScript(() => delete Navigator.prototype.gpu);
    await page.goto(new URL('?fresh#lessons/rosa?seed=2&class', page.url()).href);
    const bySeed = (text) =>
      ['ROSA', 'Plain PG'].map((label) => new RegExp(`${label}\\t[^\\t]*\\t([^\\t]*)`).exec(text)[1].split(', '));
    const recorded = bySeed(await results());
    expect([await page.evaluate(() => 'gpu' in navigator), await page.getByRole('navigation').count()]).toEqual([
      false,
      0,
    ]);
    await press(page, 'Run it live');
    await page.getByRole('button', { name: 'Show the recording' }).waitFor();
    expect(await page.getByTestId('provenance').innerText()).toBe('Live');
    const live = recorded.map((seeds) => [seeds[1]]);
    expect(bySeed(await results())).toEqual(live);

    await page.goto(new URL('#lessons', page.url()).href);
    await page.reload();
    await page.getByRole('link', { name: /ROSA.*Your run, seed 2/ }).click();
    await page.getByRole('button', { name: 'Show the recording' }).waitFor();
    await expect.poll(async () => /Plain PG/.test(await results()), { timeout: 20_000 }).toBe(true);
    expect(bySeed(await results())).toEqual(live);
    await expectPresentable(page);

    const seed = page.getByRole('spinbutton', { name: 'Seed' });
    await seed.fill('');
    expect(await page.getByLabel(/^A link for a class/).inputValue()).toMatch(/#lessons\/rosa\?class$/);
    await seed.fill('3');
    await press(page, 'Run it live');
    const listed = (name) => page.getByLabel('Selected run').getByRole('option', { name });
    await listed(/ROSA, seed 3/).waitFor({ state: 'attached' });
    await expect.poll(() => listed(/seed 2/).count(), { timeout: 20_000 }).toBe(0);
  });

  it('carries the config and the seed in a link, hides controls, and refuses a damaged one', async () => {
    await openQuickSetup(page, { seed: 7, iterations: 2 });
    await press(page, 'Share');
    await page.getByLabel('For a class').check();
    await panel('Controls to show').getByLabel('Discount γ').check();
    await expectPresentable(page);
    const link = await page.getByLabel('Link', { exact: true }).inputValue();

    const tab = await newTab(page, link);
    await tab.getByTestId('link-message').waitFor();
    expect(await tab.getByRole('spinbutton').evaluateAll((all) => all.map(({ value }) => value))).toEqual(['7', '0.9']);
    expect(await tab.getByRole('link', { name: 'Editor' }).count()).toBe(0);
    expect(await tab.getByLabel('Preset').isVisible()).toBe(false);
    await expectPresentable(tab);
    await press(tab, 'Train');
    await progressReads(tab, 'of 2 · Finished');

    await tab.goto(link.slice(0, -40));
    expect(await tab.getByRole('alert').innerText()).toMatch(/cut short or damaged/);
    await tab.goto(new URL(readFileSync(fixture('link-format-1.txt'), 'utf8'), link).href);
    await tab.getByText('From the link: gigpo, alfworld-quick, seed 7').waitFor();
  });
});
