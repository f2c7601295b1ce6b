/** The shapes that public data sets have. All rows are made up. */
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { readAllQuestions } from '../../src/envs/questions/read.ts';
import { textOf } from '../../src/envs/questions/set.ts';
import { splitNamed } from '../../src/envs/questions/splits.ts';
import { readContent } from '../../src/envs/readers.ts';
import { inRowOrder, openFiles, readFiles } from '../support/task-files.ts';

async function readAll(contents, columns = {}, like = undefined) {
  const name = typeof contents === 'string' ? 'tasks.csv' : Array.isArray(contents) ? 'tasks.jsonl' : 'tasks.json';
  return readAllQuestions(await openFiles({ [name]: contents }), columns, like);
}
const seenAndKeys = (question) => [textOf(question), question.answer, ...(question.accepted ?? [])];
const first = async (...given) => seenAndKeys((await readAll(...given)).questions[0]);
const answersOf = async (...given) => (await readAll(...given)).questions.map(({ answer }) => answer);
const chat = (...texts) => texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content }));

describe('multiple choice', () => {
  const question = 'Which floats?';
  const OPTIONS = ['anvil', 'brick', 'cork'];
  const ASKED = ['Which floats?\nA. anvil\nB. brick\nC. cork', 'C', 'cork', 'C. cork'];
  const [A, B, C] = OPTIONS;

  it.each([
    ['MMLU', { question, choices: OPTIONS, answer: 2 }],
    ['MMLU-Pro', { question, options: OPTIONS, answer: 'C', answer_index: 2, cot_content: 'It is light.' }],
    ['ARC', { question, choices: { text: OPTIONS, label: ['A', 'B', 'C'] }, answerKey: 'C' }],
    ['ARC with numbers', { question, choices: { text: OPTIONS, label: ['1', '2', '3'] }, answerKey: '3' }],
    [
      'ARC as published',
      { question: { stem: question, choices: OPTIONS.map((text, i) => ({ text, label: 'ABC'[i] })) }, answerKey: 'C' },
    ],
    ['OpenBookQA', { question_stem: question, choices: { text: OPTIONS, label: ['A', 'B', 'C'] }, answerKey: 'C' }],
    ['HellaSwag', { ctx_a: 'Which', ctx: question, endings: OPTIONS, label: '2', split: 'val' }],
    ['AQuA', { question, options: ['A)anvil', 'B)brick', 'C)cork'], rationale: 'It is light.', correct: 'C' }],
    ['MathQA', { Problem: question, options: 'a ) anvil , b ) brick , c ) cork', correct: 'c' }],
    ['MedQA', { question, options: { A, B, C }, answer: 'Cork' }],
    ['MedMCQA', { question, opa: A, opb: B, opc: C, cop: 3 }],
    ['Social IQa', { question, answerA: A, answerB: B, answerC: C, label: '3' }],
    ['Cosmos QA', { question, answer0: A, answer1: B, answer2: C, label: 2 }],
    ['a worked solution beside the key', { question, choices: OPTIONS, solution: 'It is light.', correct: '(c)' }],
  ])('is read in the form of %s, as JSON and as CSV', async (_, record) => {
    expect(await first([record])).toEqual(ASKED);
    const cells = Object.values(record).map((value) => (typeof value === 'object' ? JSON.stringify(value) : value));
    expect(await first(Papa.unparse([Object.keys(record), cells]))).toEqual(ASKED);
  });

  it.each([
    'Question,A,B,C,D,Answer\nWhich floats?,anvil,brick,cork,,c',
    'Question;Option 1;Option 2;Option 3;Correct answer\nWhich floats?;anvil;brick;cork;Option 3',
    'question,choice_a,choice_b,choice_c,answer\nWhich floats?,anvil,brick,cork,C. cork',
    'question,A,B,C,answer\nWhich floats?,anvil,brick,cork,3E+00',
    'question,options,answer\nWhich floats?,anvil | brick | cork,cork',
    `question,choices,answer\nWhich floats?,"['anvil', 'brick', 'cork']",2`,
    `question,choices,answer\nWhich floats?,['anvil' 'brick' 'cork'],2`,
  ])('is read from the spreadsheet %j', async (text) => expect(await first(text)).toEqual(ASKED));

  it('is read from a file without names, and never lists the options twice', async () => {
    const columns = { header: 0, prompt: 1, options: [2, 3, 4], answer: 5 };
    expect(await first('Which floats?,anvil,brick,cork,C', columns)).toEqual(ASKED);
    expect(await first([{ question: ASKED[0], choices: OPTIONS, answer: 2 }])).toEqual(ASKED);
  });

  it('lets all rows say how a number names an option', async () => {
    const keyed = (keys, choices = OPTIONS) => keys.map((answer, i) => ({ question: `Q${i}`, choices, answer }));
    expect(await answersOf(keyed([1, 0]))).toEqual(['B', 'A']);
    expect(await answersOf(keyed([1, 3]))).toEqual(['A', 'C']);
    expect(await answersOf(keyed([1, 2]), { key: 'from1' })).toEqual(['A', 'B']);
    expect(await answersOf(keyed([1, 2], ['2', '1', '7']))).toEqual(['B', 'C']);
    expect(await answersOf(keyed(['1', '2'], ['2', '1', '7']))).toEqual(['B', 'A']);
    expect(await answersOf(keyed([2, 7], ['2', '1', '7']))).toEqual(['A', 'C']);
    await expect(readAll(keyed(['D']))).rejects.toThrow(/row 1: the answer "D" names no single one of the 3 options/);
  });

  it('does not accept an option’s text that is another option’s letter', async () => {
    const [, ...keys] = await first([{ question: 'Which group?', choices: ['O', 'AB', 'B'], answer: 2 }]);
    expect(keys).toEqual(['C', 'C. B']);
  });

  it.each([
    ['SciQ', { correct_answer: C, distractor1: A, distractor2: B }],
    ['GPQA', { 'Correct Answer': C, 'Incorrect Answer 1': A, 'Incorrect Answer 2': B }],
    ['BIG-bench', { target_scores: { cork: 1, anvil: 0, brick: 0 } }],
    ['TruthfulQA', { mc1_targets: { choices: [C, A, B], labels: [1, 0, 0] } }],
  ])('moves the right option about where the file always has it first, as in %s', async (_, record) => {
    const { questions } = await readAll(range(30).map((i) => ({ question: `Which floats (${i})?`, ...record })));
    expect(new Set(questions.map(({ answer }) => answer))).toEqual(new Set('ABC'));
    for (const some of questions) expect(textOf(some)).toContain(`\n${some.answer}. cork`);
  });

  it('does not take the terms of a sum for options', async () => {
    const { questions, notes } = await readAll(
      'question,a,b,answer\nAdd 1 and 0.,1,0,1\nAdd 2 and 5.,2,5,7\nAdd 4 and 4.,4,4,8',
    );
    expect([questions.map(seenAndKeys)[1], notes]).toEqual([['Add 2 and 5.', '7'], ['Columns not used: "a", "b".']]);
  });
});

it.each([
  [
    'BoolQ',
    { question: 'is it wet', answer: true, passage: 'It rains.' },
    ['It rains.\n\nQuestion: is it wet', 'true'],
  ],
  [
    'SVAMP',
    { Body: '3 of 5 go.', Question: 'Left?', Equation: '5 - 3', Answer: 2 },
    ['3 of 5 go.\n\nQuestion: Left?', '2'],
  ],
  ['SNLI', { premise: 'Rain.', hypothesis: 'Wet.', label: 0 }, ['premise: Rain.\nhypothesis: Wet.', '0']],
  ['MRPC', { sentence1: 'Hi.', sentence2: 'Hello.', label: 1 }, ['sentence1: Hi.\nsentence2: Hello.', '1']],
  ['QNLI', { question: 'Who?', sentence: 'Ada did.', label: 0 }, ['Ada did.\n\nQuestion: Who?', '0']],
  ['Alpaca', { instruction: 'Add.', input: '1, 2', output: '3', text: 'Add. 1, 2 3' }, ['1, 2\n\nQuestion: Add.', '3']],
  ['Alpaca without inputs', { instruction: 'Count.', output: '1', text: 'Task: Count. Reply: 1' }, ['Count.', '1']],
  ['Dolly', { instruction: 'Who?', context: '', response: 'Ada', category: 'open_qa' }, ['Who?', 'Ada']],
  ['OpenOrca', { system_prompt: 'Be brief.', question: 'Who?', response: 'Ada' }, ['Be brief.\n\nWho?', 'Ada']],
  ['CNN/DailyMail', { article: 'Long.', highlights: 'Short.' }, ['Long.', 'Short.']],
  ['TriviaQA', { question: 'Who?', answer: { aliases: ['Ada L', 'Ada'], value: 'Ada' } }, ['Who?', 'Ada', 'Ada L']],
  ['DROP', { question: 'Who?', answers: { spans: ['Ada'], types: ['span'] } }, ['Who?', 'Ada']],
  ['PopQA', { question: 'Who?', answer: 'Ada', possible_answers: '["Ada", "AL"]' }, ['Who?', 'Ada', 'AL']],
  [
    'MuSiQue',
    { question: 'Who?', paragraphs: [{ title: 'A', paragraph_text: 'Ada.' }], answer: 'Ada', answer_aliases: [] },
    ['A: Ada.\n\nQuestion: Who?', 'Ada'],
  ],
  [
    'Search-R1',
    { prompt: chat('Who?'), reward_model: { ground_truth: { target: ['Ada', 'AL'] } } },
    ['Who?', 'Ada', 'AL'],
  ],
  ['the Hub’s rows', { row_idx: 0, row: { question: 'Who?', answer: 'Ada' } }, ['Who?', 'Ada']],
  ['posts', { user: 'ada7', tweet: 'Rain again.', sentiment: 'sad' }, ['Rain again.', 'sad']],
  ['two speakers', { user: 'Who?', assistant: 'Ada', text: 'Who? Ada' }, ['Who?', 'Ada']],
  ['DPO', { prompt: 'Who?', chosen: 'Ada', rejected: 'Ben' }, ['Who?', 'Ada']],
  ['DPO chats', { chosen: chat('Who?', 'Ada'), rejected: chat('Who?', 'Ben') }, ['Who?', 'Ada']],
  ['DPO replies', { prompt: chat('Who?'), chosen: chat('', 'Ada').slice(1), rejected: 'Ben' }, ['Who?', 'Ada']],
  ['HH-RLHF', { chosen: '\n\nHuman: Who?\n\nAssistant: Ada', rejected: '' }, ['Who?', 'Ada']],
  [
    'UltraChat',
    { prompt: 'Hi', messages: chat('Hi', 'Hello', 'Who?', 'Ada'), category: 'chat' },
    ['User: Hi\n\nAssistant: Hello\n\nUser: Who?', 'Ada'],
  ],
  ['a chat beside its key', { messages: chat('Who?', 'I think Ada.'), answer: 'Ada' }, ['Who?', 'Ada']],
  ['extracted fields', { text: 'Ada, 7', output: { name: 'Ada', age: 7 } }, ['Ada, 7', '{"name":"Ada","age":7}']],
  ['a list to extract', { text: 'Ada and Ben', answer: ['Ada', 'Ben'] }, ['Ada and Ben', '["Ada","Ben"]']],
  ['a list to sort', { prompt: 'Sort 2 1', answer: [1, 2] }, ['Sort 2 1', '[1,2]']],
  ['an interval', { problem: 'Where?', answer: '[1, 2]' }, ['Where?', '[1, 2]']],
])('shows the model what it needs of %s, and no more', async (_, record, expected) => {
  expect(await first([record])).toEqual(expected);
});

describe('chats', () => {
  it.each([
    '<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nWho?<|im_end|>\n<|im_start|>assistant\nAda<|im_end|>\n',
    '<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nBe brief.<|eot_id|><|start_header_id|>user<|end_header_id|>\n\nWho?<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\nAda<|eot_id|>',
    '<bos><start_of_turn>user\nBe brief.\n\nWho?<end_of_turn>\n<start_of_turn>model\nAda<end_of_turn>',
    '<|system|>\nBe brief.</s>\n<|user|>\nWho?</s>\n<|assistant|>\nAda</s>',
    '<s>[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\nWho? [/INST] Ada </s>',
    '### System: Be brief.### Human: Who?### Assistant: Ada',
  ])('lose the markers of their template (%#)', async (text) => {
    expect(await first([{ text }])).toEqual(['Be brief.\n\nWho?', 'Ada']);
  });

  it.each([
    ['What does <|im_start|>user do?', '<s>nothing</s>'],
    ['System: the printer is down', 'hardware'],
    ['Write a dialogue.', 'Human: Hi\n\nAssistant: Hello'],
    ['<b>Bold</b> or not?', 'bold'],
  ])('are not seen in %j', async (prompt, answer) =>
    expect(await first([{ prompt, answer }])).toEqual([prompt, answer]),
  );

  it('show their tools, calls and results', async () => {
    const call = {
      role: 'assistant',
      content: null,
      tool_calls: [{ function: { name: 'hours', arguments: '{"day": 1}' } }],
    };
    const messages = [
      ...chat('Open?'),
      call,
      { role: 'tool', content: '9 to 5' },
      { role: 'assistant', content: 'Yes.' },
    ];
    const tools = [{ name: 'hours' }];
    const { questions } = await readAll([
      { messages, tools },
      { messages: messages.slice(0, 2), tools },
    ]);
    const [offer, called] = ['Tools: [{"name":"hours"}]\n\n', '{"name":"hours","arguments":{"day":1}}'];
    expect(questions.map(seenAndKeys)).toEqual([
      [`${offer}User: Open?\n\nAssistant: ${called}\n\nTool: 9 to 5`, 'Yes.'],
      [`${offer}Open?`, called],
    ]);
  });

  it('are refused by their message where it is an image', async () => {
    const messages = chat([{ type: 'image_url', image_url: {} }], 'A cat.');
    await expect(readAll([{ messages }])).rejects.toThrow(/row 1, message 1 cannot be used/);
  });

  it('are imitated without their rejected replies and markers, in any mix of forms', async () => {
    const records = [
      { prompt: 'One?', completion: '1<|im_end|>', label: true },
      { prompt: 'Two?', completion: '3', label: false },
      { messages: chat('Four?', '5'), label: false },
      { conversations: ['human', 'function_call', 'observation', 'gpt'].map((from, i) => ({ from, value: `m${i}` })) },
    ];
    records[3].label = true;
    const { conversations, notes } = await readFiles({ 'chats.jsonl': records }, {}, 'demonstrations');
    expect(conversations).toEqual([
      [{ prompt: 'One?', reply: '1' }],
      [
        { prompt: 'm0', reply: 'm1' },
        { prompt: 'm2', reply: 'm3' },
      ],
    ]);
    expect(notes.join(' ')).toMatch(/as good: row 2.*as good: row 3/);
  });
});

describe('wrapped rows', () => {
  const ROWS = [
    { question: 'One?', answer: '1' },
    { question: 'Two?', answer: '2' },
  ];

  it.each([
    { version: 1, anything: ROWS },
    { result: { page: 1, hits: ROWS } },
    { a1: ROWS[0], a2: ROWS[1] },
    { question: ['One?', 'Two?'], answer: [1, 2] },
    { question: { 0: 'One?', 1: 'Two?' }, answer: { 0: 1, 1: 2 } },
    { columns: ['question', 'answer'], data: ROWS.map(Object.values) },
  ])('are found in %j', async (json) =>
    expect((await readAll(json)).questions).toMatchObject([
      { prompt: 'One?', answer: '1' },
      { prompt: 'Two?', answer: '2' },
    ]),
  );

  it('take the passage that holds them, as in SQuAD', async () => {
    const qas = [
      {
        question: 'Who?',
        answers: [
          { text: 'Ada', answer_start: 0 },
          { text: 'Ada L', answer_start: 0 },
        ],
      },
      { question: 'Why?', answers: [] },
    ];
    const { questions, notes } = await readAll({ data: [{ paragraphs: [{ context: 'Ada L came.', qas }] }] });
    expect(questions.map(seenAndKeys)).toEqual([['Ada L came.\n\nQuestion: Who?', 'Ada', 'Ada L']]);
    expect(notes).toContain('Left out for an empty list of answers: row 2.');
  });

  it('are split by the names of their lists', async () => {
    const { train, heldOut } = await readFiles({ 'all.json': { test: [ROWS[0]], train: [ROWS[1]] } });
    expect([train, heldOut]).toMatchObject([[{ prompt: 'Two?' }], [{ prompt: 'One?' }]]);
  });
});

it('keeps numbers as they were written, and reads Python’s NaN as empty', async () => {
  const text =
    '{"prompt": "a 1.0", "answer": 18446744073709551617, "context": NaN}\n{"prompt": "b", "answer": {"x": 7.50}}';
  expect(inRowOrder(await readFiles({ 'x.jsonl': text })).map(seenAndKeys)).toEqual([
    ['a 1.0', '18446744073709551617'],
    ['b', '{"x":7.50}'],
  ]);
});

it('reaches nested keys by dotted names, and keeps the other columns from the model', async () => {
  const record = { q1: 'Who?', meta: { key: { name: 'Ada' }, tags: ['x'] }, id: 7 };
  const { questions, notes } = await readAll([record], { prompt: 'q1', answer: 'meta.key.name' });
  expect(questions).toEqual([
    { row: 1, kind: 'task', prompt: 'Who?', answer: 'Ada', columns: { id: '7', 'meta.tags': '["x"]' } },
  ]);
  expect(notes).toEqual(['Columns not used: "id", "meta.tags".']);
});

it('refuses rows that only a rule can score, and hands their columns on when asked', async () => {
  const countdown = [{ prompt: 'Make 6.', nums: [2, 3], target: 6 }];
  await expect(readAll(countdown)).rejects.toThrow(/Countdown.*plugin/);
  await expect(readAll([{ prompt: 'Rhyme.', reward_model: { ground_truth: { lines: 2 } } }])).rejects.toThrow(/a rule/);
  expect((await readAll(countdown, { answer: '' })).questions).toMatchObject([
    { answer: '', columns: { nums: '[2,3]', target: '6' } },
  ]);
});

describe('labels', () => {
  const labelled = (labels, from = 0, name = 'label') =>
    labels.map((label, i) => ({ text: `Text ${from + i}`, [name]: label }));
  const cycle = (values, count) => range(count).map((i) => values[i % values.length]);

  it.each([
    ['−1', labelled([-1, -1], 50)],
    ['nothing', labelled(['', null], 50)],
    ['no column', [{ text: 'One' }, { text: 'Two', id: 2 }]],
  ])('are hidden in a test file that has %s for them', async (_, test) => {
    const set = await readFiles({ 'train.jsonl': labelled(cycle([0, 1], 20)), 'test.jsonl': test });
    expect(inRowOrder(set).map(({ answer }) => answer)).toEqual(cycle(['0', '1'], 20));
    expect(set.notes.join(' ')).toMatch(/test.jsonl: Left out for .*hidden .*rows 1-2.*No held-out row is left/);
  });

  it('may be −1 where that is a class or a result, but not where a few rows lack one', async () => {
    const classes = await readFiles({
      'train.jsonl': labelled(cycle([-1, 0, 1], 20)),
      'test.jsonl': labelled([-1], 50),
    });
    expect([classes.heldOut, classes.notes]).toMatchObject([[{ answer: '-1' }], []]);
    const results = await readAll(labelled([...range(99), -1], 0, 'answer'));
    expect(results.questions).toHaveLength(100);
    const { notes } = await readAll(labelled([...cycle([0, 1, 2], 99), -1]));
    expect(notes).toEqual(['Left out for the hidden label "-1": row 100.']);
  });

  it('keep only the replies that they call good', async () => {
    const rows = [true, false, null].map((label, i) => ({ prompt: `Q${i}`, completion: `A${i}`, label }));
    expect(await answersOf(rows)).toEqual(['A0']);
  });

  it('that only repeat the answer reject no row', async () => {
    const rows = range(6).map((i) => ({ question: `Is ${i} odd?`, answer: i % 2 ? 'yes' : 'no', label: i % 2 }));
    expect(await answersOf(rows)).toEqual(cycle(['no', 'yes'], 6));
  });
});

describe('splits', () => {
  it.each([
    [
      'train',
      ['device_train.csv', 'dev_tools_train.csv', 'TrainingSet.xlsx', 'train-00000-of-00002.parquet', 'train/0.csv'],
    ],
    ['heldOut', ['test2.csv', 'myTest.csv', 'train_data_dev.tsv', 'validation_matched', 'hold-out.csv', 'val/0.csv']],
    [undefined, ['latest.csv', 'device.csv', 'medieval.csv', 'contest.csv', 'restraint.csv', 'invalid.csv']],
  ])('are %s for %j', (split, names) => expect(names.map(splitNamed)).toEqual(names.map(() => split)));

  it('follow the folders that differ, and name the files of a folder that hold something else', async () => {
    const files = {
      '/test/data/january.csv': 'prompt,answer\na,1',
      '/test/data/labels.json': '["x", "y"]',
      '/test/data/replies.csv': 'prompt,output\nb,7',
      '/test/data/test/0.csv': 'prompt,answer\nb,2',
    };
    expect(readContent('tasks', await openFiles(files, 'tasks', ['README.md']))).toMatchObject({
      train: [{ prompt: 'a' }],
      heldOut: [{ prompt: 'b' }],
      notes: [
        'Files not read: "README.md".',
        'Not read, for having no prompts: labels.json.',
        'Not read, for having other columns: replies.csv.',
      ],
    });
  });

  it('do not hide a broken file among sound ones', async () => {
    const sound = { 'a.csv': 'prompt,answer\na,1\nb,2' };
    await expect(readFiles({ ...sound, 'b.csv': 'prompt,answer\nc,3,4' })).rejects.toThrow(/b.csv, row 2 has 3 cells/);
    await expect(readFiles({ ...sound, 'test.csv': 'x,y\nc,3' })).rejects.toThrow(/test.csv has no column/);
  });
});

it('reads a later file with the columns, decimal mark and option numbers of the first', async () => {
  const like = await readFiles({ 'x.csv': 'Title\nIn;Out\na;1,5\nb;2' }, { prompt: 1, answer: 'out', header: 2 });
  expect(await first('Out\tIn\n1,234\tc', {}, like)).toEqual(['c', '1.234']);
  expect(await first('prompt,answer\nc,1.234', {}, like)).toEqual(['c', '1.234']);
  const keyed = (answer) => ({ question: `Q${answer}`, choices: ['x', 'y', 'z'], answer });
  expect(await answersOf([keyed(1)], {}, await readFiles({ 'x.jsonl': [keyed(1), keyed(3)] }))).toEqual(['A']);
});
