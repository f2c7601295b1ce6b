/** The views that belong to one method or environment. */
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { expectAccessible, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const open = (view) => openView(page, view);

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
    await page.getByRole('slider', { name: 'Set size n' }).fill('8');
    expect(await page.getByTestId('optimum-gap').innerText()).toMatch(/with other settings/);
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
    await open('Play by hand');
    const question = await page.getByRole('heading', { name: /^What is/ }).innerText();
    await press(page, `it is ${question.match(/\d+/g).reduce((total, term) => total + Number(term), 0)}`);
    await page.getByText('You won.').waitFor();
    await expectAccessible(page);

    await open('Progress');
    await choosePreset(page, 'alfworld-quick');
    expect(await page.getByRole('list', { name: 'Runs' }).count()).toBe(0);
  });

  it('trains on a person’s table, shows its text as text, and guesses their object', async () => {
    const rows = ['name;Is it alive?;Is it big?', 'cat;yes;no', 'cow;yes;yes', '<b>cup;no;no', 'bus;no;yes'];
    await open('20 Questions');
    const input = page.locator('input[accept*=".csv"]');
    await input.setInputFiles(fileWith(rows.join('\r\n'), 'things.csv'));
    await input.setInputFiles(fileWith(`${rows[0]}\ncat;yes;perhaps\n${rows[2]}`, 'bad.csv'));
    expect(await page.getByRole('alert').innerText()).toMatch(/bad.csv, row 2 \("cat"\) has "perhaps"/);
    expect(await page.getByTestId('table-size').innerText()).toBe('4 objects × 2 questions');

    await press(page, 'Use it in a run');
    await train({ 'Run/Iterations': 5, 'Warm start/Steps': 60 });
    await page.getByRole('link', { name: /let this agent guess/ }).click();
    const game = page.getByRole('region', { name: 'Guessing game' });
    const candidates = game.getByRole('list', { name: 'Candidates' }).getByRole('listitem');
    expect(await candidates.allInnerTexts()).toEqual(['cat', 'cow', '<b>cup', 'bus']);
    for (let asked = 1; ; asked++) {
      await game.getByText(`Question ${asked} of 20`).waitFor();
      const question = await page.getByTestId('question').filter({ hasText: '?' }).innerText();
      await press(page, question === 'Is it the <b>cup?' ? 'Yes' : 'No');
      if (question.includes('cup')) break;
    }
    expect(await page.getByTestId('question').innerText()).toMatch(/^Got it, in [1-4] q/);
    expect(await candidates.allInnerTexts()).toEqual(['<b>cup']);
    await expectAccessible(page);
  });
});
