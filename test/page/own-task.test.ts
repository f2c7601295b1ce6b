import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { available } from '../support/available.ts';
import { changeSettings, choosePreset, newTab, press, progressReads, statusReads } from '../support/browser.ts';
import { dropFiles } from '../support/drops.ts';
import { chooseFolder, downloadFolder, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { gymletJson, readJson } from '../support/program.ts';
import { complete, serve } from '../support/servers.ts';

const RATES = { Bücher: '5,5', Brot: '7,25', Möbel: '19' };
const ROWS = range(90).map(
  (i) => `${i};"Posten ${i}; <b>${Object.keys(RATES)[i % 3]}</b>";${Object.values(RATES)[i % 3]}`,
);
/** As a German Excel saves it. */
const SPREADSHEET = `\ufeffSteuersätze 2026;;\r\n;;\r\nNr;Artikel;Satz\r\n${ROWS.join('\r\n')}\r\n;;\r\n`;
const MARKS = `Question,Answer,Test\n${range(10)
  .map((i) => `Did Pupil ${i} pass?,${i % 2 ? 'yes' : 'no'},Midterm`)
  .join('\n')}`;

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened), { expected: /status of 403/ });

  const column = (tab, name) => tab.getByRole('combobox', { name });
  const trainButton = () => page.getByRole('button', { name: 'Train on it' });
  async function enter(field, text) {
    await field.fill(text);
    await field.blur();
  }
  const reads = (locator, text) => locator.filter({ hasText: text }).waitFor();
  async function expectVerdict(reply, verdict) {
    await page.getByLabel('A reply').fill(reply);
    await press(page, 'Score it');
    await reads(page.getByTestId('verdict'), verdict);
  }

  it('goes from a spreadsheet’s CSV to a trained model', async () => {
    await dropFiles(page, { 'rates.csv': SPREADSHEET });
    await reads(page.getByRole('alert'), 'no column that is plainly the prompt');
    await page.getByRole('combobox', { name: 'Prompt' }).selectOption('Artikel');
    await page.getByRole('combobox', { name: 'Answer' }).selectOption('Satz');
    await statusReads(page, /rates.csv: \d+ tasks to train on.*title: row 1.*decimal comma: 60.*not used: "Nr"/);
    expect(await page.getByRole('table').getByRole('row').nth(1).innerText()).toBe('4\tPosten 0; <b>Bücher</b>\t5.5');

    for (const name of [/^Exact/, /^Numeric/]) await page.getByRole('checkbox', { name }).check();
    expect(await page.getByRole('checkbox', { name: /^Automatic/ }).isChecked()).toBe(false);
    await expectVerdict(
      `About ${await page.getByLabel('A reply').inputValue()}0%`.replace('190', '19'),
      'No success. exact: 0. numeric: 1.',
    );
    await expectPresentable(page);

    await press(page, 'Train on it');
    await progressReads(page, 'Finished');
    const answers = page.getByRole('group', { name: 'Answers and their rewards' });
    expect(await answers.getByRole('columnheader').allInnerTexts()).toEqual([
      'Answer',
      'exact',
      'numeric',
      'Advantage',
    ]);
    const folder = await downloadFolder(page, 'Download');
    expect(readJson(folder, 'config.json').env).toMatchObject({
      rewards: ['exact', 'numeric'],
      tasks: { source: 'rates.csv' },
    });
    expect((await gymletJson(['eval', folder, '--device', 'cpu', '--json'])).success).toBeGreaterThan(0.9);
    await expectPresentable(page);

    // The run's rows take the place of another file's, whose columns go with it.
    await dropFiles(page, { 'marks.csv': MARKS });
    await statusReads(page, 'marks.csv');
    await openView(page, 'Progress');
    await press(page, 'Copy its settings');
    await openView(page, 'Your task');
    await statusReads(page, 'rates.csv');
    expect(await column(page, 'Prompt').count()).toBe(0);
  });

  it('scores JavaScript by its tests, in the sandbox, once that is allowed', async () => {
    const tasks = range(4).map((i) =>
      JSON.stringify({ prompt: `Write one (${i}).`, tests: 'assert.equal(one(), 1);' }),
    );
    await dropFiles(page, { 'code.jsonl': tasks.join('\n') });
    await statusReads(page, 'code.jsonl');
    await page.getByLabel('A reply').fill('const one = () => 1;');
    await press(page, 'Score it');
    await press(page, 'Allow it to run');
    await reads(page.getByTestId('verdict'), 'Success. tests: 1.');
    await expectVerdict('for (;;);', 'taking too long');
    await expectVerdict('const one = () => [origin, typeof document];', '["null","undefined"] is not 1');

    await openView(page, 'New run');
    await changeSettings(page, { 'Run/Iterations': 1, 'Rollouts/Tasks': 1, 'Evaluation/Episodes': 2 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
  });

  it('shows nothing stale under a file that it cannot use, and refuses a pattern beside its field', async () => {
    await dropFiles(page, { 'marks.csv': MARKS });
    await statusReads(page, /marks.csv: .*not used: "Test"/);
    await press(page, 'More columns');
    expect(await column(page, 'Tests').inputValue()).toBe('-1');
    await page.getByRole('checkbox', { name: /^Pattern/ }).check();
    const rewards = page.getByRole('region', { name: '2. Rewards' });
    for (const [pattern, fault] of [
      ['(abc', 'a ( is not closed'],
      ['a(?=b)', 'without lookarounds'],
    ]) {
      await enter(rewards.getByRole('textbox', { name: 'Pattern' }), pattern);
      await reads(rewards, fault);
      expect(await trainButton().isDisabled()).toBe(true);
    }
    await enter(rewards.getByRole('textbox', { name: 'Pattern' }), '^x');
    await reads(page.getByRole('alert'), /does not earn the reward pattern.*Change “Pattern”/);
    await page.getByRole('checkbox', { name: /^Pattern/ }).uncheck();

    const view = page.getByRole('group', { name: 'Your task' });
    await dropFiles(page, { 'old.xls': Buffer.from('\xd0\xcf\x11\xe0', 'latin1') });
    await reads(page.getByRole('alert'), 'an old Excel file');
    expect(await view.innerText()).not.toMatch(/Pupil|labels\./);
    await press(page, 'Back to marks.csv');
    await statusReads(page, 'marks.csv');

    await dropFiles(page, { 'rates.csv': SPREADSHEET });
    await reads(page.getByRole('alert'), 'Choose one under “Prompt”');
    expect(await view.innerText()).not.toMatch(/Pupil|labels\.|env\./);
    await expectPresentable(page);
  });

  it('keeps the file, its columns and the rewards for a reload and a second tab', async () => {
    await dropFiles(page, { 'rates.csv': SPREADSHEET });
    await column(page, 'Prompt').selectOption('Artikel');
    const tab = await newTab(page);
    await column(tab, 'Answer').selectOption('Satz');
    await statusReads(tab, 'rates.csv');
    await tab.getByRole('checkbox', { name: /^Numeric/ }).check();
    await tab.reload();
    await statusReads(tab, 'rates.csv');
    expect(await column(tab, 'Prompt').inputValue()).toBe('1');
    expect(await tab.getByRole('checkbox', { name: /^Numeric/ }).isChecked()).toBe(true);

    const model = tab.getByRole('region', { name: '4. Train' }).getByRole('combobox');
    await model.selectOption('own-task-smollm');
    await openView(tab, 'New run');
    await enter(tab.getByLabel('by Hugging Face id'), 'Qwen/Qwen3-0.6B');
    await openView(tab, 'Your task');
    expect(await model.locator('option:checked').textContent()).toBe('Qwen/Qwen3-0.6B, with LoRA');
  });

  it('sets up a judge, asks again when it changes, cancels it, and goes on with a corrected one', async () => {
    const judges = {
      hanging: await serve(() => undefined),
      strict: await serve((_, response) => complete(response, 'Score: 2/10')),
      closed: await serve((_, response) => response.writeHead(403).end('Not in your region')),
      kind: await serve((_, response) => complete(response, '8')),
    };
    await dropFiles(page, { 'marks.csv': MARKS });
    await page.getByRole('checkbox', { name: /^A model as judge/ }).check();
    await page.getByRole('group', { name: 'Your task' }).getByLabel('The judge runs on').selectOption('openai');
    const address = page.getByRole('group', { name: 'The judge' }).getByRole('textbox', { name: 'Address' });
    await enter(address, judges.hanging.url);
    await press(page, 'Score it');
    await expect.poll(() => judges.hanging.requests.length, { timeout: 60_000 }).toBe(1);
    await press(page, 'Cancel');
    for (const [name, verdict] of [
      ['strict', 'judge: 0.2'],
      ['kind', 'judge: 0.8'],
    ]) {
      await enter(address, judges[name].url);
      expect(await page.getByTestId('verdict').innerText()).toBe('');
      await press(page, 'Score it');
      await reads(page.getByTestId('verdict'), verdict);
    }
    await expectPresentable(page);

    await enter(address, judges.closed.url);
    const model = page.getByRole('region', { name: '4. Train' }).getByRole('combobox');
    for (const preset of ['own-task-smollm', 'own-task']) await model.selectOption(preset);
    await openView(page, 'New run');
    await changeSettings(page, { 'Run/Iterations': 1, 'Rollouts/Tasks': 1, 'Warm start/Steps': 2 });
    await openView(page, 'Your task');
    await trainButton().click();
    await reads(page.getByRole('alert'), /status 403, "Not in your region".*iteration 0 is kept/);
    await press(page, 'Change and resume');
    const form = page.getByRole('group', { name: 'Go on with changes' });
    await form.getByLabel('Server address').fill(judges.kind.url);
    await form.getByLabel('Model name').fill('kind');
    await form.getByLabel('Its key').fill('a-key-of-its-own');
    await press(page, 'Go on');
    await progressReads(page, 'Finished');
    expect(judges.kind.requests.at(-1)).toMatchObject({
      body: { model: 'kind' },
      headers: { authorization: 'Bearer a-key-of-its-own' },
    });
  });

  it.runIf(available.data)('loads a folder of τ-bench, and trains on it', async () => {
    await choosePreset(page, 'tau-bench');
    await chooseFolder(page, 'Load a τ-bench domain’s folder', join(available.data.root, 'tau-bench/retail'));
    await reads(page.getByRole('region', { name: 'Tasks' }), '500 tasks to train on, and 115 held out');
    await changeSettings(page, { 'Run/Iterations': 2, 'Warm start/Steps': 1, 'Evaluation/Episodes': 4 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
  });
});
