import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { range } from '../../src/core/arrays.ts';
import { available } from '../support/available.ts';
import { statusReads } from '../support/browser.ts';
import { dropFiles } from '../support/drops.ts';
import { expectPresentable, withEachPage } from '../support/page-checks.ts';

const fixture = (name) => readFileSync(join(import.meta.dirname, '../fixtures/task-files', name));

describe.runIf(available.chromium)('the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const drop = (name, bytes) => dropFiles(page, { [name]: bytes });
  const firstRow = () => page.getByRole('table').getByRole('row').nth(1).getByRole('cell').allInnerTexts();

  it('reads Parquet, gzip and xlsx, and fetches each library only for its format', async () => {
    const fetched = [];
    page.on('request', (request) => fetched.push(...(/\/(parquet|workbook)-/.exec(request.url())?.slice(1) ?? [])));

    await drop('choices.jsonl.gz', gzipSync(fixture('choices.jsonl')));
    await statusReads(page, /choices.jsonl.gz: 1 tasks to train on.*numbers, from 0/);
    expect((await firstRow()).slice(1, 3)).toEqual(['B', 'A. leek\nB. plum\nC. kale\nD. yam']);
    await page.getByRole('combobox', { name: 'Right option' }).selectOption('number from 1');
    await statusReads(page, /numbers, from 1/);
    expect([(await firstRow())[1], fetched]).toEqual(['A', []]);

    await drop('columnar.parquet', fixture('columnar.parquet'));
    await statusReads(page, /columnar.parquet: 2 tasks to train on/);
    expect([await firstRow(), fetched]).toEqual([['What is 8 + 9?', '17'], ['parquet']]);

    // Large enough to be unpacked in a worker.
    const rows = range(3000).map((i) => [`Which is ${i}?`, i, i + 1, i + 2, 'A']);
    const sheets = [
      { sheet: 'Notes', data: [['Made in May']] },
      { sheet: 'Quiz', data: [['Question', 'A', 'B', 'C', 'Answer'], ...rows, ['Total', null, null, null, 3000]] },
    ];
    await drop('quiz.xlsx', await writeWorkbook(sheets).toBuffer());
    await statusReads(page, /no prompts: quiz.xlsx, sheet "Notes".*total or a remark: row 3002/);
    expect(await firstRow()).toEqual(['Which is 0?', 'A', 'A. 0\nB. 1\nC. 2', '0\nA. 0']);
    await expectPresentable(page);

    await drop('huge.csv.gz', gzipSync(Buffer.alloc(65 * 2 ** 20, 'a')));
    await page.getByRole('alert').filter({ hasText: 'unpacked, is larger than the limit' }).waitFor();
  });

  it('reads a workbook for 20 Questions, and names the column that it leaves out', async () => {
    await page.evaluate(() => (location.hash = 'questions'));
    const data = [
      ['Object', 'Can it fly?', 'Remarks'],
      ['duck', true, 'a bird'],
      ['cat', false],
    ];
    await drop('animals.xlsx', await writeWorkbook(data).toBuffer());
    await statusReads(page, 'Columns not used: "Remarks".');
    expect(await page.getByTestId('table-size').innerText()).toBe('2 objects × 1 questions');
  });

  it('opens a run’s folder in Runs, and says what it cannot open', async () => {
    await drop('photo.png', 'no picture');
    await page.getByRole('alert').filter({ hasText: 'Gymlet cannot open photo.png. Drop tasks' }).waitFor();
    expect(page.url()).not.toContain('#games');

    const folder = join(import.meta.dirname, '../fixtures/own-task-format-1');
    const names = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
    await dropFiles(
      page,
      Object.fromEntries(names.map(({ name }) => [`mine/${name}`, readFileSync(join(folder, name))])),
    );
    await page.getByRole('button', { name: 'Open', exact: true }).waitFor();
    expect(page.url()).toContain('#runs');
    expect(await page.getByRole('main').ariaSnapshot()).toContain('mine');
  });
});
