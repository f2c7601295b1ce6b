import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { press, progressReads, statusReads } from '../support/browser.ts';
import { dropFiles } from '../support/drops.ts';
import { downloadFile, expectPresentable, withEachPage } from '../support/page-checks.ts';
import { PROGRAM } from '../support/program.ts';
import { LABELLED_ROWS } from '../support/rows.ts';

const BUILD = join(PROGRAM, '../../browser');
/** Its label is wrong, so a model that has learned the others makes a mistake here. */
const MISLABELLED = { prompt: '<b>I want a refund</b>', answer: 'B', split: 'test' };
const ROWS = [...LABELLED_ROWS.map((row, i) => ({ ...row, split: i % 7 ? 'train' : 'test' })), MISLABELLED];

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  it('goes from a spreadsheet to a mistake, a new question and a model that the package loads', async () => {
    await dropFiles(page, { 'mail.csv': `\ufeff${Papa.unparse(ROWS, { delimiter: ';' })}` });
    await statusReads(page, 'mail.csv');
    await press(page, 'Train on it');
    await page.getByTestId('validation').waitFor();
    await progressReads(page, 'Finished');
    await page.reload();
    const stages = page.getByRole('group', { name: 'Result by stage' });
    await stages.waitFor();
    expect(await stages.innerText()).toMatch(
      /commonest answer[^]*Word counts[^]*Untrained[^]*After imitation\t9\d[^]*After RL/,
    );
    await expectPresentable(page);

    await page.getByRole('link', { name: 'Read its mistakes' }).click();
    await page
      .getByRole('list', { name: 'Commonest confusions' })
      .getByRole('button', { name: 'B taken for money back' })
      .click();
    const rows = page.getByRole('group', { name: 'Rows and replies' }).getByRole('row');
    expect((await rows.allInnerTexts()).slice(1)).toEqual([`${MISLABELLED.prompt}\tB\tmoney back\tWrong`]);
    expect(
      await page.getByRole('list', { name: 'Success by label' }).getByRole('listitem').first().innerText(),
    ).toMatch(/^B\s+\d\d%/);
    expect(readFileSync(await downloadFile(page, 'Save as CSV'), 'utf8')).toContain(
      `${MISLABELLED.prompt},B,money back,false`,
    );

    // It is longer than any row.
    const question = `${'my card was stolen, '.repeat(15)}help`;
    await page.getByLabel('Your question').fill(question);
    await press(page, 'Ask');
    await page.getByRole('list', { name: 'Answers' }).filter({ hasText: 'Card/PIN' }).waitFor();
    await expectPresentable(page);

    const zip = readFileSync(await downloadFile(page, 'Download the model'));
    const { load } = await import(/* @vite-ignore */ pathToFileURL(join(PROGRAM, '../library.js')).href);
    const answer = await (await load(zip)).ask('I forgot my PIN');
    expect(answer.reply).toBe('Card/PIN');

    const fetched = [];
    const tab = await page.context().browser().newPage();
    await tab.route('**/package/*', (route) => {
      const name = route.request().url().split('/').at(-1);
      fetched.push(name);
      return name === 'app.html'
        ? route.fulfill({ contentType: 'text/html', body: '' })
        : route.fulfill({ path: join(BUILD, name) });
    });
    await tab.goto(new URL('/package/app.html', page.url()).href);
    // As text, because Vitest rewrites an import.
    await tab.evaluate(`import('./library.js').then(({ load }) => void (window.load = load))`);
    const inBrowser = await tab.evaluate(
      async (bytes) => (await window.load(new Uint8Array(bytes))).ask('I forgot my PIN'),
      [...zip],
    );
    expect(inBrowser.reply).toBe(answer.reply);
    expect(inBrowser.probabilities[answer.reply]).toBeCloseTo(answer.probabilities[answer.reply], 4);
    expect(fetched.join()).not.toContain('train.worker');
    await tab.close();
  });
});
