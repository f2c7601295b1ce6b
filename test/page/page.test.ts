import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { downloadFolder, EVERY_VIEW, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { gymletJson } from '../support/program.ts';

describe.runIf(available.chromium)('the page', () => {
  let page, started;
  withEachPage((opened) => {
    page = opened;
    started = 0;
  });

  const status = () => page.getByRole('status').innerText();
  const statusReads = (text) => page.getByRole('status').filter({ hasText: text }).waitFor();

  async function trainBriefly(changes = {}) {
    await choosePreset(page, 'alfworld-quick');
    await changeSettings(page, { 'Run/Iterations': 3, ...changes });
    await press(page, 'Train');
    await page.getByRole('heading', { name: new RegExp(`^${++started} · `) }).waitFor();
    await progressReads(page, /Finished|Failed/);
  }

  it('trains the default preset from the keyboard, and pauses, steps and stops', async () => {
    expect(await page.getByRole('button', { name: 'Train', exact: true }).count()).toBe(1);
    await page.getByRole('button', { name: 'Train', exact: true }).press('Enter');
    await statusReads(/^Iteration [1-9]/);
    expect(page.workers().filter((worker) => worker.url().includes('env.worker')).length).toBeGreaterThan(1);

    await page.getByRole('button', { name: 'Pause' }).press('Enter');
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
    await page.getByRole('heading', { name: '2 · GRPO' }).waitFor();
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

  it('names a missing adapter and a diverged run, and keeps the last checkpoint', async () => {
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

  it('has no accessibility violation and no sideways scroll in any view, light and wide or dark and narrow', async () => {
    await trainBriefly();
    await press(page, 'Train it further');
    for (const view of EVERY_VIEW) {
      await openView(page, view);
      await page.locator('main > div:visible > *').first().waitFor();
      await expectPresentable(page);
    }
  });
});
