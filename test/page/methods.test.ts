/** The views that belong to one method or environment. */
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { expectAccessible, withEachPage } from '../support/page-checks.ts';

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  async function train(changes) {
    if (changes) await changeSettings(page, changes);
    await press(page, 'Train');
    await progressReads(page, /Finished|Failed/);
  }

  it('moves the bandit’s optimum with its sliders, and learns it', async () => {
    await choosePreset(page, 'rosa-bandit');
    const arms = page.getByRole('list', { name: 'Arms' });
    expect(await arms.innerText()).toMatch(/optimum 0.435[^]*0.331[^]*0.234/);
    await page.getByRole('slider', { name: 'Set size n' }).fill('2');
    await page.getByRole('slider', { name: 'Weight of a' }).fill('0.6');
    await page.getByRole('slider', { name: 'Weight of c' }).fill('0.1');
    expect(await arms.innerText()).toMatch(/optimum 0.667[^]*0.333[^]*0.000/);

    await train();
    expect((await arms.locator('b').allInnerTexts()).map(Number)).toBeAllClose([0.667, 0.333, 0], 0.03);
    expect(await page.getByRole('group', { name: 'Answers and their rewards' }).getByRole('row').count()).toBe(3);
    await changeSettings(page, { 'Rollouts/Group size': 8 });
    expect(await arms.innerText()).toMatch(/optimum 0.667[^]*0.333[^]*0.000/);
    expect(await page.getByTestId('problem').innerText()).toMatch(/0.60, 0.30, 0.10, and its set size n is 2/);
    await expectAccessible(page);
  });

  it('shows EnvRL’s predictions beside the real observations, and PPO’s value loss', async () => {
    await choosePreset(page, 'alfworld-quick');
    await page.getByLabel('Algorithm').selectOption('envrl');
    await train({ 'Run/Iterations': 2 });
    expect(await page.getByRole('list', { name: 'Steps' }).innerText()).toMatch(/Predicted: .+\s+Real: \w+/);
    expect(await page.getByRole('group', { name: 'Contradictory' }).innerText()).toMatch(/\d%/);

    await page.getByLabel('Algorithm').selectOption('ppo');
    await press(page, 'Train');
    await page.getByRole('group', { name: 'Value loss' }).waitFor();
    expect(await page.getByText('Predicted:').count()).toBe(0);
  });

  it('shows the modes and pass@k of maths, and keeps each environment’s runs apart', async () => {
    await choosePreset(page, 'rosa-lengths');
    await train({ 'Run/Iterations': 2, 'Warm start/Steps': 5, 'Evaluation/Episodes': 10 });
    expect(await page.getByRole('region', { name: 'Held-out results in detail' }).innerText()).toMatch(
      /short[^]*medium[^]*long[^]*pass@16/,
    );
    await expectAccessible(page);

    await choosePreset(page, 'rosa-bandit');
    await changeSettings(page, { 'Run/Iterations': 1 });
    await press(page, 'Train');
    const charted = page.getByRole('list', { name: 'Runs' }).getByRole('listitem');
    await charted.filter({ hasText: 'rosa-bandit' }).waitFor();
    expect(await charted.count()).toBe(1);
  });
});
