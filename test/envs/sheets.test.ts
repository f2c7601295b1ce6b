/** Files of prompts and answers, as people save them. */
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { readFiles } from '../support/task-files.ts';

const read = (contents, name = 'tasks.csv', columns = {}) => readFiles({ [name]: contents }, columns);
const inOrder = ({ train, heldOut }) => [...train, ...heldOut].sort((a, b) => a.row - b.row);
const pairs = (set) => inOrder(set).map(({ prompt, answer }) => [prompt, answer]);
const splits = ({ train, heldOut }) =>
  [train, heldOut].map((some) => some.map(({ prompt, answer }) => [prompt, answer]));

const ROWS = [
  ['Half of 7, please; quickly', '3.5'],
  ['Größe of "1/8"?', '0.125'],
  ['Two lines:\n1234 + 0.5', '1234.5'],
  ['=SUM(A1)', 'none'],
];
const table = (delimiter, { header = ['prompt', 'answer'], rows = ROWS, newline = '\n' } = {}) =>
  Papa.unparse([header, ...rows], { delimiter, newline });
const CLEAN = table(',');
const COMMAS = ROWS.map(([prompt, answer]) => [prompt, answer.replace('.', ',')]);
const RECORDS = ROWS.map(([prompt, answer]) => ({ prompt, answer }));
const lines = (records) => records.map((record) => JSON.stringify(record)).join('\n');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

it.each([
  ['semicolons and decimal commas', table(';', { rows: COMMAS })],
  ['a point for thousands', table(';', { rows: COMMAS }).replace('1234,5', '1.234,5')],
  ['Excel’s separator line', `sep=;\r\n${table(';')}`],
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}\r\n`],
  ['accents apart from their letters', CLEAN.normalize('NFD')],
  ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
  ['tabs in UTF-16', utf16(table('\t'))],
  ['big-endian UTF-16', utf16(CLEAN).swap16()],
  ['a title', `Week 3\n\n${CLEAN}`],
  ['a title with the separator, and a padded one', `Quiz, week 3, all groups\nBy Ada,\n,\n${CLEAN}`],
  ['a title that is a known name', `Question\n${CLEAN}`],
  ['blank rows', `\n\n${CLEAN.replace('\n"Größe', '\n\n,\n \n"Größe')}\n\n,\n`],
  ['capitals and spaces in the names', table(',', { header: [' QUESTION ', 'Answer:'] })],
  ['German names', table(';', { header: ['Frage', 'Antwort'] })],
  [
    'other columns, in another order',
    table(',', { header: ['', 'answer', 'notes', 'prompt', ''], rows: ROWS.map(([a, b], i) => [i, b, 'x', a, '']) }),
  ],
  ['JSON Lines', `${lines(RECORDS).replaceAll('\n', '\r\n\r\n')}\n`, 'tasks.jsonl'],
  [
    'JSON Lines with numbers and mixed case',
    lines(ROWS.map(([Prompt, answer], i) => ({ Prompt, [i % 2 ? 'ANSWER' : 'answer']: Number(answer) || answer }))),
    'tasks.txt',
  ],
  ['a JSON list', JSON.stringify(RECORDS, null, 2), 'tasks.json'],
  [
    'chat messages',
    lines(
      ROWS.map(([a, b]) => ({
        messages: [
          { role: 'user', content: a },
          { role: 'assistant', content: b },
        ],
      })),
    ),
    'tasks.jsonl',
  ],
  ['a fenced block of CSV', `\`\`\`csv\n${CLEAN}\n\`\`\`\n`],
  ['a fenced block of JSON', `\`\`\`json\n${lines(RECORDS)}\n\`\`\``, 'tasks.jsonl'],
  ['gzip', gzipSync(lines(RECORDS)), 'tasks.jsonl.gz'],
])('reads %s like the clean file', async (_, contents, name) => {
  expect(pairs(await read(contents, name))).toEqual(ROWS);
  expect(splits(await read(contents, name))).toEqual(splits(await read(CLEAN)));
});

it('reads back any table, whatever its cells hold', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab ,;\t|"\n\'é'), minLength: 1 }).map((text) => `x${text}x`);
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 2 }).map((some) => some.map(([a, b], i) => [a + i, b]));
  await fc.assert(
    fc.asyncProperty(
      rows,
      fc.constantFrom(',', ';', '\t'),
      async (some, separator) => void expect(pairs(await read(table(separator, { rows: some })))).toEqual(some),
    ),
  );
});

it('says what it skipped or changed', async () => {
  expect(
    (
      await read(
        `Week 3\n${table(';', { header: ['prompt', 'answer', 'id'], rows: COMMAS.map((row) => [...row, 1]) })}`,
      )
    ).notes,
  ).toEqual(['Read as a title: row 1 ("Week 3").', 'Answers read with a decimal comma: 3.', 'Columns not used: "id".']);
});

it('takes columns by name or number, a file without names, a TSV without quoting, and prompts alone', async () => {
  expect(pairs(await read('Title\nIn;Out\na;1\nb;2', 'x.csv', { prompt: 'in', answer: 2 }))).toEqual([
    ['a', '1'],
    ['b', '2'],
  ]);
  expect(pairs(await read('a,1\nb,2', 'x.csv', { header: 0, prompt: 1, answer: 2 }))).toEqual([
    ['a', '1'],
    ['b', '2'],
  ]);
  expect(pairs(await read('prompt\tanswer\n"Hi" she said\t1\nb\t2'))[0]).toEqual(['"Hi" she said', '1']);
  expect(pairs(await read('prompt\nHello, you\nBye, then'))).toEqual([
    ['Hello, you', ''],
    ['Bye, then', ''],
  ]);
});

it('lets the other cells, the separator or the person say what 1,234 is', async () => {
  const first = async (separator, other, columns) =>
    pairs(
      await read(
        table(separator, {
          rows: [
            ['a', '1,234'],
            ['b', other],
          ],
        }),
        'x.csv',
        columns,
      ),
    )[0][1];
  expect([
    await first(',', '7'),
    await first(';', '7'),
    await first('\t', '2,5'),
    await first(';', '2.5'),
    await first('\t', '7', { decimal: 'comma' }),
  ]).toEqual(['1,234', '1.234', '1.234', '1,234', '1.234']);
  await expect(first('\t', '7')).rejects.toThrow(/row 2: the comma in "1,234" may mark decimals or thousands/);
});

it('puts HotpotQA’s passages before the question, in both of its forms', async () => {
  const contexts = [
    [
      ['Ada', ['She wrote.', ' She rode.']],
      ['Ben', ['He sang.']],
    ],
    { title: ['Ada', 'Ben'], sentences: [['She wrote.', ' She rode.'], ['He sang.']] },
  ];
  const set = await read(
    JSON.stringify(contexts.map((context, i) => ({ question: `Q${i}`, answer: 'Ada', type: 'bridge', context }))),
    'hotpot.json',
  );
  expect(inOrder(set).map(({ kind, context }) => [kind, context])).toEqual(
    range(2).map(() => ['bridge', 'Ada: She wrote. She rode.\nBen: He sang.']),
  );
});

describe('the splits', () => {
  it('hold out about a fifth, with every copy of a prompt on one side', async () => {
    const { train, heldOut } = await read(
      table(',', { rows: range(2000).map((i) => [`${i % 2 ? 'Add' : 'ADD '} ${i >> 1}`, i]) }),
    );
    expect(heldOut.length / 2000).toBeCloseTo(0.2, 1);
    const trained = new Set(train.map(({ answer }) => answer >> 1));
    expect(heldOut.filter(({ answer }) => trained.has(answer >> 1))).toEqual([]);
  });

  it('follow a column or the files’ names', async () => {
    const byColumn = await read('prompt,answer,split\na,1,Train\nb,2,test\nA,3,dev');
    expect([splits(byColumn)[1], byColumn.notes]).toEqual([
      [['b', '2']],
      ['Test rows that repeat a training prompt, and so are trained on: 1.'],
    ]);
    const files = { 'test.csv': 'prompt,answer\na,1', 'train.csv': 'prompt,answer\nb,2' };
    expect(splits(await readFiles(files))).toEqual([[['b', '2']], [['a', '1']]]);
  });
});

it('reads 100,000 rows', async () => {
  const set = await read(
    `prompt,answer\n${range(100_000)
      .map((i) => `What follows ${i}?,${i + 1}`)
      .join('\n')}`,
  );
  expect(set.train.length + set.heldOut.length).toBe(100_000);
});

it.each(
  [
    ['prompt,answer\na,1\nb,\nc,3', /row 3 has no answer in the column "answer"/],
    ['prompt,answer\na,1\n\n,2', /row 4 has no prompt/],
    ['prompt,answer\na,1\nb, and c,2', /row 3 has 3 cells, and there are 2 columns/],
    ['prompt,answer\na,1\n"b,2\nc,3', /row 3: a quotation mark is not closed/],
    ['prompt,answer\n"a" ,""\n"b"c,2\n"d",3', /row 3: a quotation mark is not closed/],
    ['Cat,1\nDog,2\nEel,3', /no column that is plainly the prompt. Choose one .* of: "Cat", "1"/],
    ['prompt,colour\na,1\nb,2', /no column that is plainly the answer/],
    ['prompt,answer,answer\na,1,2\nb,3,4', /two columns named "answer"/],
    ['prompt,answer,split\na,1,x\nb,2,test', /row 2 has the split "x"/],
    ['prompt,answer\na,1\nA,2', /only one prompt/],
    ['prompt,answer\na,x\nb,#DIV/0!', /row 3 has "#DIV\/0!" in place of an answer/],
    ['prompt,answer\na,1\nb,NaN', /row 3 has "NaN" in place of an answer/],
    ['prompt,answer\n', /no rows of tasks/],
    [' \n', /is empty/],
    [Buffer.from('prompt,answer\na,1\nGröße,2', 'latin1'), /line 3 has a character that is not UTF-8/],
    ['PK\x03\x04xl/', /cut short or damaged \(xlsx/],
    ['\0\0\0\x01', /no text file/],
    ['{"prompt": "a", "answer": 1}\n{"prompt": "b", "answer": }', /row 2 is not valid JSON/],
    ['{"prompt": "a", "answer": 1}\n[2]', /row 2 is not an object/],
    [`[{"prompt": ${'['.repeat(9000)}${']'.repeat(9000)}}]`, /row 1 has over 32 levels/],
    [`prompt,answer\na,1\n${'b'.repeat(50_001)},2`, /row 3: the prompt has over 50,000 characters/],
    [`prompt,answer\n${'a,1\n'.repeat(2_000_000)}`, /more than 200,000 rows/],
    [gzipSync(Buffer.alloc(65 * 2 ** 20, 'a')), /unpacked, is larger than the limit of 64 MB/],
    [gzipSync(CLEAN).subarray(0, 40), /cut short or damaged/],
  ].map(([contents, message]) => [message, contents]),
)('refuses with %s', async (message, contents) => {
  await expect(read(contents)).rejects.toThrow(message);
});
