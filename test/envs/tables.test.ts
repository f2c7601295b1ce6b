/** The one table reader: formats, what surrounds a table, and limits. */
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import Papa from 'papaparse';
import { describe, expect, it, vi } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { range } from '../../src/core/arrays.ts';
import { decodeText } from '../../src/core/parse.ts';
import { chosenAmong } from '../../src/envs/readers.ts';
import { openFiles } from '../../src/envs/tables/open.ts';
import { inRowOrder, jsonLines, readFiles } from '../support/task-files.ts';

const parquet = (columnData, options) => new Uint8Array(parquetWriteBuffer({ columnData, ...options }));
const workbook = (sheets) => writeWorkbook(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBuffer();
const pairs = (set) => inRowOrder(set).map(({ prompt, answer }) => [prompt, answer]);

const ENCODINGS = [
  (text) => text,
  (text) => `\ufeff${text}`,
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => gzipSync(text),
];
const saving = fc.record({
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  newline: fc.constantFrom('\n', '\r\n', '\r'),
  encode: fc.constantFrom(...ENCODINGS),
});

async function inEveryFormat([names, ...rows], { delimiter, newline, encode }) {
  const records = rows.map((cells) => Object.fromEntries(names.map((name, i) => [name, cells[i]])));
  return {
    'table.csv': encode(Papa.unparse([names, ...rows], { delimiter, newline })),
    'table.jsonl': encode(jsonLines(records).replaceAll('\n', newline)),
    'table.json': encode(JSON.stringify({ entries: records }, null, 1).replaceAll('\n', newline)),
    'table.parquet': parquet(names.map((name, i) => ({ name, type: 'STRING', data: rows.map((cells) => cells[i]) }))),
    'table.xlsx': await workbook({ Sheet1: [names, ...rows] }),
  };
}

describe('any table', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1 ,;\t|"\n\'é熊😀<&\\[{=') }).map((some) => `x${some}x`);

  it('gives the same tasks in every format', async () => {
    const rows = fc.array(fc.tuple(text, text, text), { minLength: 2 });
    const order = fc.shuffledSubarray([0, 1, 2], { minLength: 3 });
    const property = fc.asyncProperty(rows, order, saving, async (some, places, how) => {
      const numbered = some.map(([prompt, ...rest], i) => [`${i} ${prompt}`, ...rest]);
      const table = [['prompt', 'answer', 'remark'], ...numbered].map((cells) => places.map((at) => cells[at]));
      const heldOut = new Set();
      for (const [name, contents] of Object.entries(await inEveryFormat(table, how))) {
        const set = await readFiles({ [name]: contents });
        expect(inRowOrder(set).map(({ prompt, answer, columns }) => [prompt, answer, columns.remark])).toEqual(
          numbered,
        );
        expect(set.notes).toEqual(['Columns not used: "remark".']);
        heldOut.add(JSON.stringify(set.heldOut.map(({ prompt }) => prompt)));
      }
      expect(heldOut.size).toBe(1);
    });
    await fc.assert(property, { numRuns: 40 });
  });

  it('gives the same 20 Questions in every format', async () => {
    const answers = fc.array(fc.tuple(fc.boolean(), fc.boolean()), { minLength: 2 });
    const words = fc.constantFrom(['no', 'yes'], ['0', '1'], ['FALSE', 'TRUE'], ['2', '5']);
    const property = fc.asyncProperty(answers, words, saving, async (grid, written, how) => {
      const questions = ['Is it big, or not; really?', 'Is it "red"?'];
      const rows = grid.map((cells, i) => [`thing ${i}`, ...cells.map((yes) => written[Number(yes)]), 'a remark']);
      const files = await inEveryFormat([['object', ...questions, 'Remarks'], ...rows], how);
      for (const [name, contents] of Object.entries(files)) {
        expect(await readFiles({ [name]: contents }, {}, 'table')).toEqual({
          objects: rows.map(([object]) => object),
          questions,
          answers: grid.map((cells) => cells.map(Number).join('')),
          notes: ['Columns not used: "Remarks".'],
        });
      }
    });
    await fc.assert(property, { numRuns: 20 });
  });

  it('has each row either read or named, and never both', async () => {
    const SPOILED = {
      noAnswer: (i) => [`Q${i}`, '', 'true'],
      noPrompt: (i) => ['', `A${i}`, 'true'],
      rejected: (i) => [`Q${i}`, `A${i}`, 'false'],
      names: () => ['prompt', 'completion', 'label'],
    };
    const spoils = fc.array(fc.tuple(fc.nat(99), fc.constantFrom(...Object.values(SPOILED))), { maxLength: 4 });
    const property = fc.asyncProperty(spoils, fc.boolean(), saving, async (some, hasTotal, { encode, ...style }) => {
      const spoiled = new Map(some);
      const body = range(100).map((i) => spoiled.get(i)?.(i) ?? [`Q${i}`, `A${i}`, 'true']);
      const lines = [['Week 3'], SPOILED.names(), ...body, ...(hasTotal ? [['Total', '100', '']] : [])];
      const set = await readFiles({ 'tasks.csv': encode(Papa.unparse(lines, style)) });
      const named = [...set.notes.join(' ').matchAll(/(?<=rows? |, )(\d+)(?:-(\d+))?/g)].flatMap(
        ([, from, to = from]) => range(to - from + 1).map((i) => Number(from) + i),
      );
      const read = inRowOrder(set).map(({ row }) => row);
      expect(read).toEqual(range(100).flatMap((i) => (spoiled.has(i) ? [] : i + 3)));
      expect([2, ...read, ...named].sort((a, b) => a - b)).toEqual(lines.map((_, i) => i + 1));
    });
    await fc.assert(property);
  });
});

describe('the end of a spreadsheet', () => {
  const TICKETS = `prompt,answer\n${range(6)
    .map((i) => `Ticket ${i},${i % 2 ? 'power' : 'sound'}\n`)
    .join('')}`;

  it.each(['Total,6', 'Grand total:,"1,234.50"', 'Yhteensä,6', ',6', 'Summe,9\nAverage,1.5', '\nExported on Monday,'])(
    'is left out and named where it reads %j',
    async (end) => {
      const set = await readFiles({ 'tickets.csv': TICKETS + end });
      expect(pairs(set)).toEqual(pairs(await readFiles({ 'tickets.csv': TICKETS })));
      expect(set.notes).toEqual([expect.stringMatching(/^Read as a total or a remark: row [89] /)]);
    },
  );

  it.each(['Total of 2 and 4,6', 'total,a sum', 'Half of four,2'])('is a task where it reads %j', async (end) => {
    expect(pairs(await readFiles({ 'sums.csv': `prompt,answer\nOne,1\nTwo,2\n${end}` })).at(-1)).toEqual(
      end.split(','),
    );
  });
});

describe('a workbook', () => {
  const NAMES = ['Question', 'Answer'];

  it('gives numbers, dates and truth values as a person would type them', async () => {
    const date = (time, format) => ({ value: new Date(time), type: Date, format });
    const values = [
      0.1 + 0.2,
      1e-7,
      1234567,
      true,
      date('2026-03-01', 'dd/mm/yyyy'),
      date('2026-03-01T09:30Z', 'd/m/yy hh:mm'),
    ];
    const set = await readFiles({
      'x.xlsx': await workbook({ One: [NAMES, ...values.map((value, i) => [`Q${i}`, value])] }),
    });
    expect(pairs(set).map(([, answer]) => answer)).toEqual([
      '0.3',
      '0.0000001',
      '1234567',
      'true',
      '2026-03-01',
      '2026-03-01 09:30',
    ]);
  });

  it('is split by its sheets’ names, and has its other sheets named', async () => {
    const sheets = { 'Read me': [['Made in May']], Training: [['Quiz'], [], NAMES, ['a', 1]], Test: [NAMES, ['b', 2]] };
    expect(await readFiles({ 'quiz.xlsx': await workbook(sheets) })).toMatchObject({
      train: [{ row: 4, prompt: 'a' }],
      heldOut: [{ row: 2, prompt: 'b' }],
      notes: [
        'Not read, for having no prompts: quiz.xlsx, sheet "Read me".',
        'quiz.xlsx, sheet "Training": Read as a title: row 1 ("Quiz").',
      ],
    });
  });

  it('is refused at a formula without a saved value, and at a stray cell far away', async () => {
    const formula = await workbook({ One: [NAMES, ['a', 1], ['b', { type: 'Formula', value: '=1+1' }]] });
    await expect(readFiles({ 'x.xlsx': formula })).rejects.toThrow(/row 3 has no answer/);
    const stray = await workbook({ One: [NAMES, ...range(700).map(() => ['a']), [...Array(16_000).fill(null), 'x']] });
    await expect(readFiles({ 'x.xlsx': stray })).rejects.toThrow(/more than 10,000,000 cells/);
  });
});

describe('a Parquet file', () => {
  const prompts = { name: 'text', data: ['a', 'b'] };
  const answersIn = async (column, options) =>
    pairs(await readFiles({ 'x.parquet': parquet([prompts, column], options) })).map(([, answer]) => answer);

  it('keeps long integers and short floats, and names Hugging Face’s labels', async () => {
    expect(await answersIn({ name: 'answer', type: 'INT64', data: [2n ** 62n + 1n, 7n] })).toEqual([
      '4611686018427387905',
      '7',
    ]);
    expect(await answersIn({ name: 'answer', type: 'FLOAT', data: [0.1, 2.5] })).toEqual(['0.1', '2.5']);
    const value = JSON.stringify({ info: { features: { label: { names: ['bad', 'good'], _type: 'ClassLabel' } } } });
    const kvMetadata = [{ key: 'huggingface', value }];
    expect(await answersIn({ name: 'label', type: 'INT64', data: [1n, 0n] }, { kvMetadata })).toEqual(['good', 'bad']);
  });

  it('is refused when it is cut short, or states too many rows', async () => {
    await expect(readFiles({ 'x.parquet': parquet([prompts]).subarray(0, 30) })).rejects.toThrow(/cut short.*Parquet/);
    const long = parquet([{ name: 'text', type: 'BOOLEAN', data: Array(200_001).fill(true) }]);
    await expect(readFiles({ 'x.parquet': long })).rejects.toThrow(/more than 200,000 rows/);
  });
});

it('names the row or the column of a fault in 20 Questions, and takes an index column for none', async () => {
  const read = (text) => readFiles({ 'x.csv': text }, {}, 'table');
  await expect(read(`object,Big?\ncat,no\n${'x'.repeat(61)},yes`)).rejects.toThrow(
    /x.csv, row 3: the object .* too long/,
  );
  await expect(read('object,Big?,big?\ncat,no,no\ncow,yes,no')).rejects.toThrow(
    /column 3: the question "big\?" is there twice/,
  );
  await expect(read('Big?,Red?\nno,no\nyes,no')).rejects.toThrow(/no column of objects/);
  expect(await read(',animal,has fur\n0,cat,1\n1,eel,0')).toMatchObject({
    objects: ['cat', 'eel'],
    questions: ['has fur'],
  });
});

describe('limits', () => {
  it('stop the unpacking at the file that passes the total', async () => {
    const packed = gzipSync(Buffer.alloc(0.75 * 2 ** 20, 'a'));
    const read = vi.fn(() => packed);
    const files = range(20).map((i) => ({ name: `${i}.csv.gz`, size: packed.length, read }));
    await expect(openFiles(files, 2 ** 20)).rejects.toThrow(/^1.csv.gz, with the files before it, unpacked, is larger/);
    expect(read).toHaveBeenCalledTimes(2);
  });

  // Each ends in a fault that would be reported if the file were parsed to its end.
  it.each([
    ['x.csv', 'a,1\n', 300_000, /more than 200,000 rows/],
    ['x.csv', ',', 11e6, /more than 10,000,000 cells/],
    ['x.csv', '\n', 1.2e6, /more than 1,100,000 lines/],
    ['x.jsonl', '{}\n', 300_000, /more than 200,000 rows/],
    ['x.json', '{},', 300_000, /more than 200,000 rows/],
  ])('stop the reading of %s that repeats %j', async (name, piece, count, message) => {
    const start = { 'x.csv': 'prompt,answer\n', 'x.json': '[' }[name] ?? '';
    await expect(readFiles({ [name]: `${start}${piece.repeat(count)}"` })).rejects.toThrow(message);
  });

  it('hold for the files of a folder', () => {
    const paths = range(10_001).map((i) => `${i}.csv`);
    expect(() => chosenAmong('tasks', 'data', paths)).toThrow(/data has more than 10,000 files/);
  });
});

it.each([
  [Buffer.from([0xd0, 0xcf, 0x11, 0xe0]), /old Excel file/],
  ['version https://git-lfs.github.com/spec/v1\n', /Git LFS pointer/],
  ['ARROW1\0\0', /Arrow file/],
])('says what a file is that it does not read (%#)', async (contents, message) => {
  await expect(readFiles({ 'x.parquet': contents })).rejects.toThrow(message);
});

it('refuses any text file in Windows-1252, by its line', () => {
  expect(() => decodeText(Buffer.from('{\r\n"a": "Größe"}', 'latin1'), 'x.json')).toThrow(
    /x.json, line 2 .* not UTF-8/,
  );
});
