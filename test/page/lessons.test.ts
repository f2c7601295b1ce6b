import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { LESSONS } from '../../src/lessons/lessons.ts';
import { available, fixture } from '../support/available.ts';
import { choosePreset, changeSettings, newTab, press, progressReads } from '../support/browser.ts';
import { chooseFolder, downloadFile, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';

describe.runIf(available.chromium)('teaching, with no WebGPU', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const panel = (name) => page.getByRole('group', { name, exact: true });
  const cells = (name) =>
    panel(name)
      .getByRole('button')
      .evaluateAll((all) => all.map((cell) => cell.ariaLabel));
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

  it('runs a lesson live from a link for a class, and gets the recording’s result for that seed', async () => {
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
    expect(bySeed(await results())).toEqual(recorded.map((seeds) => [seeds[1]]));
  });

  it('shows the credit that a run trained on, works it out, recolours it and steps an update', async () => {
    await choosePreset(page, 'alfworld-quick');
    await changeSettings(page, { 'Run/Iterations': 4, 'Evaluation/Episodes': 10 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    await page.getByRole('link', { name: 'Examine its credit' }).click();
    await page.getByRole('checkbox', { name: 'As trained' }).check();
    const latest = await cells('As trained');
    await page.getByRole('slider', { name: /^Iteration/ }).press('Home');
    await expect.poll(() => cells('As trained'), { timeout: 20_000 }).not.toEqual(latest);
    expect(await cells('BEACON')).toEqual(await cells('As trained'));

    await panel('BEACON').getByRole('button').first().click();
    await page.keyboard.press('ArrowDown');
    expect(await page.getByTestId('step').innerText()).toMatch(/^Episode 2, \w+, step 1 of/);
    const [, shown] = /: (\S+?)(,|$)/.exec(
      await panel('BEACON').getByRole('button', { pressed: true }).getAttribute('aria-label'),
    );
    const [, total] = /A = .* \+ 10 × .* = (\S+)/.exec(await panel('Arithmetic of BEACON').innerText());
    const number = (text) => Number(text.replace('−', '-'));
    expect(number(total)).toBeAllClose(number(shown), 0.011);

    await press(page, 'Step one update');
    await page.getByText('last checkpoint, of iteration 4').waitFor();
    expect(await panel('Probabilities before and after').innerText()).toMatch(/\d%\s+[▲▼]\s+\d/);
    await expectPresentable(page);

    const [grpo, beacon] = [await cells('GRPO'), await cells('BEACON')];
    await page.getByRole('slider', { name: /Discount/ }).fill('0.3');
    const discounted = await cells('BEACON');
    await page.getByRole('slider', { name: /Step weight/ }).fill('0');
    expect(new Set([beacon, discounted, await cells('BEACON')].map(String)).size).toBe(3);
    expect(await cells('GRPO')).toEqual(grpo);

    const file = await downloadFile(page, 'Export this group');
    await chooseFolder(page, 'Import JSONL', file);
    await page.getByRole('option', { name: 'gymlet-group.jsonl' }).waitFor({ state: 'attached' });
    expect((await cells('BEACON')).map((label) => label.split(':')[0])).toEqual(
      beacon.map((label) => label.split(':')[0]),
    );
  });

  it('shows imported episodes as plain text, and keeps them when the next file is bad', async () => {
    const html = '<img src=x onerror=alert(1)>';
    const lines = [1, 0, null].map((reward) => ({
      intro: html,
      steps: [{ action: `=${reward}${html}`, observation: html, reward, milestone: html }],
    }));
    await openView(page, 'Microscope');
    await chooseFolder(
      page,
      'Import JSONL',
      fileWith(lines.map((line) => JSON.stringify(line)).join('\n'), `${html}.jsonl`),
    );
    await panel('GRPO')
      .getByRole('button', { name: `=null${html}` })
      .click();
    expect(await panel('Arithmetic of GRPO').innerText()).toContain('is missing');
    await press(page, 'Step one update');
    await page.getByText('an untrained tiny model stands in').waitFor();
    await chooseFolder(page, 'Import JSONL', fileWith(`${JSON.stringify(lines[0])}\n{"steps":[{}]}`, 'bad.jsonl'));
    expect(await page.getByRole('alert').innerText()).toMatch(/bad.jsonl, line 2, at steps.0.reward/);
    expect(await page.getByTestId('step').innerText()).toContain(html);
    expect(await page.locator('main img').count()).toBe(0);
  });

  it('carries the config and the seed in a link, hides controls, and refuses a damaged one', async () => {
    await choosePreset(page, 'alfworld-quick');
    await changeSettings(page, { 'Run/Seed': 7, 'Run/Iterations': 2, 'Evaluation/Episodes': 10 });
    await press(page, 'Share');
    await page.getByLabel('For a class').check();
    await panel('Controls to show').getByLabel('Discount γ').check();
    await expectPresentable(page);
    const link = await page.getByLabel('Link', { exact: true }).inputValue();

    const tab = await newTab(page, link);
    await tab.getByTestId('notice').waitFor();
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
