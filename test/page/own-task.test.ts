import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { available, scratchFolder } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads, statusReads } from '../support/browser.ts';
import { chooseFolder, downloadFolder, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith, gymletJson, readJson } from '../support/program.ts';
import { SHOP_FILES } from '../support/shop.ts';

const RATES = { Bücher: '5,5', Brot: '7,25', Möbel: '19' };
const ROWS = range(90).map(
  (i) => `${i};"Posten ${i}; <b>${Object.keys(RATES)[i % 3]}</b>";${Object.values(RATES)[i % 3]}`,
);
/** As a German Excel saves it. */
const SPREADSHEET = `\ufeffSteuersätze 2026;;\r\n;;\r\nNr;Artikel;Satz\r\n${ROWS.join('\r\n')}\r\n;;\r\n`;

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  async function drop(name, text) {
    const dataTransfer = await page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [name, text],
    );
    await page.dispatchEvent('body', 'drop', { dataTransfer });
  }
  const reads = (locator, text) => locator.filter({ hasText: text }).waitFor();
  async function expectVerdict(reply, verdict) {
    await page.getByLabel('A reply').fill(reply);
    await press(page, 'Score it');
    await reads(page.getByTestId('verdict'), verdict);
  }

  it('goes from a spreadsheet’s CSV to a trained model', async () => {
    await drop('rates.csv', SPREADSHEET);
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

    await page.reload();
    await openView(page, 'Runs');
    await press(page, 'Open');
    await reads(page.getByRole('region', { name: 'Tasks' }), 'rates.csv');
  });

  it('scores JavaScript by its tests, in the sandbox, once that is allowed', async () => {
    const tasks = range(4).map((i) =>
      JSON.stringify({ prompt: `Write one (${i}).`, tests: 'assert.equal(one(), 1);' }),
    );
    await drop('code.jsonl', tasks.join('\n'));
    await statusReads(page, 'code.jsonl');
    await page.getByLabel('A reply').fill('const one = () => 1;');
    await press(page, 'Score it');
    await press(page, 'Allow it to run');
    await reads(page.getByTestId('verdict'), 'Success. tests: 1.');
    await expectVerdict('for (;;);', 'taking too long');
    await expectVerdict('const one = () => [origin, typeof document];', '["null","undefined"] is not 1');

    await openView(page, 'Progress');
    await changeSettings(page, { 'Run/Iterations': 1, 'Rollouts/Tasks': 1, 'Evaluation/Episodes': 2 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
  });

  it('lets a person play the three worlds', async () => {
    async function enter(preset) {
      await openView(page, 'Progress');
      await choosePreset(page, preset);
      await openView(page, 'Play by hand');
    }
    async function move(action) {
      await page.getByRole('textbox', { name: 'Your move' }).fill(action);
      await press(page, 'Send');
    }

    await enter('scienceworld');
    await move('teleport to bathroom');
    await reads(page.getByRole('group', { name: 'In the bathroom' }), 'toilet');
    await move('focus on toilet');
    await expectPresentable(page);

    await enter('tau-bench');
    await move('What is your email?');
    await reads(page.getByRole('list', { name: 'The conversation' }), '@example.com');
    await expectPresentable(page);

    await openView(page, 'Progress');
    await choosePreset(page, 'webshop');
    const folder = scratchFolder();
    await chooseFolder(
      page,
      'Load WebShop’s items files',
      Object.entries(SHOP_FILES).map(([name, json]) => fileWith(json, name, folder)),
    );
    await reads(page.getByRole('region', { name: 'Tasks' }), '3 products');
    await openView(page, 'Play by hand');
    await move('search[hiking]');
    for (const label of ['Trailo Hiking Boots', 'navy blue']) await press(page, label);
    await expectPresentable(page);
    await press(page, 'Buy Now');
    await reads(page.getByRole('group', { name: 'The shop’s page' }), 'Bought, for a score of');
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
