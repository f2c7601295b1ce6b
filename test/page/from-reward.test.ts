import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { changeSettings, choosePreset, press, progressReads } from '../support/browser.ts';
import { expectPresentable, openView, withEachPage } from '../support/page-checks.ts';

describe.runIf(available.chromium)('learning from reward alone, in the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const figure = async (id) => parseInt(await page.getByTestId(id).innerText());
  async function train() {
    await press(page, 'Train');
    await progressReads(page, /Finished|Failed/);
  }

  it('starts a visitor from zero, and a second run from the weights of the first, across a reload', async () => {
    await changeSettings(page, { 'Run/Iterations': 60 });
    await train();
    const reached = await figure('success');
    expect(await figure('success-before')).toBeLessThan(10);
    expect(reached).toBeGreaterThan(20);

    await press(page, 'Start a run from its weights');
    await page.reload();
    await page.getByText('It starts from the weights of 1 · BEACON').waitFor();
    await expectPresentable(page);
    await changeSettings(page, { 'Run/Iterations': 1 });
    await press(page, 'Train');
    await page.getByRole('heading', { name: '2 · BEACON' }).waitFor();
    await progressReads(page, 'Finished');
    expect(await figure('success-before')).toBe(reached);
    expect(await page.getByRole('region', { name: 'Run controls' }).innerText()).toMatch(/from 1 · BEACON/);
  });

  it('takes a curriculum in the form, names a wrong line, and says when a stage pays nothing', async () => {
    await changeSettings(page, { 'Run/Iterations': 12, 'Evaluation/Episodes': 6 });
    await press(page, 'Settings');
    await press(page, 'Show all settings');
    await press(page, 'Add a stage');
    const lines = page.getByLabel('Settings of stage 1');
    await lines.fill('env.maxSteps=none');
    await lines.blur();
    await page
      .getByRole('alert')
      .filter({ hasText: /stage 1, at env.maxSteps: use a whole number/ })
      .waitFor();
    await lines.fill('env.maxSteps = 1\n\nenv.kinds=["heat"]');
    await lines.blur();
    await expectPresentable(page);
    await train();
    for (const isReloaded of [false, true]) {
      if (isReloaded) await page.reload();
      expect(await page.getByTestId('stage').innerText()).toBe('Stage 1 of 2: env.maxSteps=1, env.kinds=["heat"].');
      expect(await page.getByTestId('stall').innerText()).toMatch(/^No reward yet/);
    }
    await expectPresentable(page);
  });

  it('learns from the shipped agent, and shows each agent that ships', async () => {
    await choosePreset(page, 'alfworld-zero-text');
    await changeSettings(page, { 'Run/Iterations': 0, 'Warm start/Steps': 2, 'Evaluation/Episodes': 1 });
    await train();
    expect(await page.getByTestId('progress').innerText()).toMatch(/Finished/);
    await openView(page, 'Watch');
    for (const name of ['The ready-made agent', 'The agent that writes', 'The imitator']) {
      await page.getByRole('radio', { name }).check();
      await page.getByText(`Played by ${name.toLowerCase()}`).waitFor();
    }
    await expectPresentable(page);
  });
});
