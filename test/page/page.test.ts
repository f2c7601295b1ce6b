import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { describe, expect, it } from 'vitest';
import { available, fixture, scratchFolder } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { downloadFolder, openView, withEachPage } from '../support/page-checks.ts';
import { gymletJson } from '../support/program.ts';

const KITCHEN = fixture('games/kitchen/game.tw-pddl');

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const status = () => page.getByRole('status').innerText();
  const statusReads = (text) => page.getByRole('status').filter({ hasText: text }).waitFor();
  const open = (view) => openView(page, view);

  async function trainBriefly(changes = {}) {
    await choosePreset(page, 'alfworld-quick');
    await changeSettings(page, { 'Run/Iterations': 3, ...changes });
    await press(page, 'Train');
    await progressReads(page, /Finished|Failed/);
  }

  it('trains the default preset from the keyboard, and pauses, steps and stops', async () => {
    expect(await page.getByRole('button', { name: 'Train' }).count()).toBe(1);
    await page.getByRole('button', { name: 'Train' }).press('Enter');
    await statusReads(/^Warm start/);
    await statusReads(/^Iteration [1-9]/);
    expect(page.workers().filter((worker) => worker.url().includes('env.worker')).length).toBeGreaterThan(1);

    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await progressReads(page, 'Paused');
    const paused = Number((await status()).split(' ')[1]);
    await press(page, 'Step');
    await page.getByRole('heading', { name: `Episode from iteration ${paused + 1}` }).waitFor();
    await progressReads(page, 'Paused');
    expect(await status()).toBe(`Iteration ${paused + 1}`);

    await press(page, 'Resume');
    await progressReads(page, 'left');
    await press(page, 'Stop');
    await progressReads(page, 'Stopped');
  });

  it('colours steps by advantage, marks milestones, and keeps earlier runs', async () => {
    await trainBriefly();
    await page.getByLabel('Algorithm').selectOption('grpo');
    await press(page, 'Train');
    await page.getByText('2 · GRPO').waitFor();
    await progressReads(page, 'Finished');
    expect(await page.getByRole('list', { name: 'Runs' }).locator('strong').allInnerTexts()).toEqual([
      '1 · BEACON',
      '2 · GRPO',
    ]);
    expect(await status()).toBe('Iteration 3');

    const steps = page.getByRole('list', { name: 'Steps' }).getByRole('listitem');
    const look = async (attempt) => {
      await page.getByRole('button', { name: attempt }).first().click();
      return {
        text: await steps.last().innerText(),
        colour: await steps.last().evaluate((step) => getComputedStyle(step).backgroundColor),
      };
    };
    const [won, lost] = [await look(/won$/), await look(/lost$/)];
    expect([won.text, lost.text]).toEqual([expect.stringMatching(/★ lit[^]*\+\d/), expect.stringMatching(/−\d/)]);
    expect(won.colour).not.toBe(lost.colour);
  });

  it('offers a download that the command line resumes', async () => {
    await trainBriefly();
    const shown = parseInt(await page.getByTestId('success').innerText());
    const folder = await downloadFolder(page, 'Download');
    expect(100 * (await gymletJson(['eval', folder, '--json', '--device', 'cpu'])).success).toBeAllClose(shown, 1.01);
    expect((await gymletJson(['train', '--resume', folder, '--iterations', 4])).iterations).toBe(4);
  });

  it('names a bad setting, a missing adapter and a diverged run, and keeps the last checkpoint', async () => {
    await changeSettings(page, { 'Rollouts/Group size': 1 });
    expect(await page.getByRole('alert').innerText()).toMatch(/groupSize: use a whole number from 2/);
    expect(await page.getByRole('button', { name: 'Train' }).isDisabled()).toBe(true);

    await trainBriefly({ 'Run/Device': 'gpu' });
    expect(await page.getByRole('alert').innerText()).toMatch(/No WebGPU adapter/);

    await trainBriefly({ 'Run/Device': 'cpu', 'Optimiser/Learning rate': 1e38 });
    await page
      .getByRole('alert')
      .getByText(/not finite.*checkpoint of iteration 0 is kept/)
      .waitFor();
    expect(
      (await gymletJson(['eval', await downloadFolder(page, 'Download'), '--json', '--device', 'cpu'])).episodes,
    ).toBe(100);
  });

  it('takes a dropped folder, shows its text as text, and lets a person win a game by hand', async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, 'nested'));
    writeFileSync(
      join(folder, 'nested/game.tw-pddl'),
      readFileSync(KITCHEN, 'utf8').replace('hot apple', '<img src=x> hot apple'),
    );
    writeFileSync(join(folder, 'broken.tw-pddl'), '{');
    const session = await page.context().newCDPSession(page);
    for (const type of ['dragEnter', 'dragOver', 'drop']) {
      await session.send('Input.dispatchDragEvent', {
        type,
        x: 400,
        y: 300,
        data: { items: [], files: [folder], dragOperationsMask: 1 },
      });
    }
    await page.getByRole('option', { name: 'put a <img src=x> hot apple in fridge' }).waitFor();
    expect(await page.getByRole('alert').innerText()).toMatch(/broken.tw-pddl is not valid JSON/);

    await page.getByText('Played by the ready-made agent').waitFor();
    expect(await page.getByRole('heading', { name: /^Won/ }).innerText()).toBe('Won 1 of 1');

    await press(page, 'Play it yourself');
    for (const command of [
      'go to countertop 1',
      'take apple 1 from countertop 1',
      'go to microwave 1',
      'heat apple 1 with microwave 1',
    ]) {
      await press(page, command);
    }
    for (const command of ['fly', 'go to fridge 1', 'open fridge 1', 'move apple 1 to fridge 1']) {
      await page.getByLabel('Command', { exact: true }).fill(command);
      await press(page, 'Send');
    }
    await page.getByText('You won in 8 steps.').waitFor();
  });

  it.runIf(available.data)(
    'has the agent play the 137 real games, and win those that it wins on the command line',
    async () => {
      const games = join(available.data.games, 'new');
      await trainBriefly();
      const { success } = await gymletJson([
        'eval',
        await downloadFolder(page, 'Download'),
        '--games',
        games,
        '--json',
        '--device',
        'cpu',
      ]);
      await open('Real games');
      await page.locator('input[webkitdirectory]:has(+ input[multiple])').setInputFiles(games);
      expect(await page.getByRole('heading', { name: /^Won/ }).innerText()).toBe(
        `Won ${Math.round(137 * success)} of 137`,
      );
    },
  );

  it('has no accessibility violation and no sideways scroll, light and wide or dark and narrow', async () => {
    await trainBriefly();
    await press(page, 'Settings');
    await page.locator('input[multiple]').setInputFiles(KITCHEN);
    await page.getByText(/^Won \d of 1/).waitFor({ state: 'attached' });
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of [
      ['light', 1440],
      ['dark', 360],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      for (const view of ['Dashboard', 'Play by hand', 'Real games']) {
        await open(view);
        await page.locator('[aria-current]', { hasText: view }).waitFor();
        const { violations } = await page.evaluate(() => window.axe.run());
        expect(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          view,
        ).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBeLessThanOrEqual(width);
      }
    }
  });
});
