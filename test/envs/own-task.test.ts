import { describe, expect, it } from 'vitest';
import { openVmSandbox } from '../../src/cli/sandbox.ts';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { ownTask } from '../../src/envs/own-task/index.ts';
import { PieceTokenizer } from '../../src/models/piece-tokenizer.ts';
import { runnerFor } from '../../src/training/rollout/script-runner.ts';
import { scriptedChat, textOf } from '../support/chat.ts';
import { contentOf, envOf, playThrough } from '../support/worlds.ts';

const jsonl = (records) => records.map((record) => JSON.stringify(record)).join('\n');
const taskWith = (records, changes) =>
  envOf({ name: 'own-task', tasks: contentOf('tasks', { 'tasks.jsonl': jsonl(records) }), ...changes });

async function scored(changes, fields, reply, chat) {
  const env = taskWith(
    ['First', 'Second'].map((prompt) => ({ prompt, ...fields })),
    changes,
  );
  const question = ownTask.task(env, 'train', 0);
  return (await playThrough(env, question, [reply], chat, runnerFor({ env }, openVmSandbox))).last;
}

describe('a reward', () => {
  it.each([
    [
      'exact',
      {},
      'The Eiffel Tower',
      { 'eiffel tower.': 1, 'It is tall.\nAnswer: Eiffel Tower': 1, 'Eiffel Tower, Paris': 0, '': 0 },
    ],
    ['exact', {}, '-1.5', { '-1.5': 1, 1.5: 0, '-1 5': 0 }],
    ['exact', {}, 'A', { a: 1, the: 0, '': 0 }],
    ['exact', {}, 'C++', { 'c++': 1, C: 0 }],
    ['numeric', {}, 'Half of 7.\n#### 3.5', { 'About 7/2 cups': 1, 7: 0 }],
    ['contains', {}, 'art', { 'Modern ART, mostly': 1, party: 0 }],
    ['overlap', {}, 'Barack Hussein Obama', { 'Barack Obama': 0.8, nobody: 0 }],
    ['pattern', { pattern: '(?i)^id-\\d{3}$' }, 'x', { 'ID-123': 1, 'ID-1234': 0 }],
    [
      'json',
      { shape: { name: '', tags: [0] } },
      'x',
      {
        '```json\n{"name": "a", "tags": [1], "more": 1}\n```': 1,
        '{"name": "a", "tags": ["1"]}': 0,
        '{"name": "a"}': 0,
        '{name: 1}': 0,
      },
    ],
    ['json', {}, { age: 3 }, { '{"age": 3}': 1, '{"age": 9}': 0, '{"age": "9"}': 0 }],
    ['json', {}, 'x', { '{}': 1, 7: 0 }],
    ['length', { minWords: 2, maxWords: 3 }, 'x', { one: 0, 'one two three': 1, 'a b c d': 0 }],
  ])('%s %j, for the answer %j', async (name, changes, answer, expected) => {
    for (const [reply, paid] of Object.entries(expected)) {
      expect((await scored({ rewards: name, ...changes }, { answer }, reply)).reward, reply).toBeCloseTo(paid, 9);
    }
  });

  it('keeps several apart for ROSA, with their weights, and succeeds only by all', async () => {
    const changes = { rewards: 'contains, length', weights: [3, 1], maxWords: 2 };
    expect(await scored(changes, { answer: 'Paris' }, 'It is surely Paris')).toMatchObject({
      rewards: [1, 0],
      reward: 0.75,
      success: false,
    });
    expect((await scored(changes, { answer: 'Paris' }, 'Surely Paris')).success).toBe(true);
  });

  it('gets through a pattern that would run away, and names one that it cannot use', async () => {
    expect(
      (await scored({ rewards: 'pattern', pattern: '^(a+)+$' }, { answer: 'x' }, `${'a'.repeat(19_000)}!`)).reward,
    ).toBe(0);
    await expect(scored({ rewards: 'pattern', pattern: '(a)\\1' }, { answer: 'x' }, 'aa')).rejects.toThrow(
      /pattern .* cannot be used .* without lookarounds and backreferences/,
    );
  });

  it('can be a chat model’s score', async () => {
    const chat = scriptedChat(({ choices }) => choices[7]);
    expect(await scored({ rewards: 'judge', criterion: 'It rhymes.' }, { answer: 'cat' }, 'hat', chat)).toMatchObject({
      reward: 0.7,
      success: true,
    });
    expect(textOf(chat.requests[0])).toMatch(/Reference answer: cat\n\nReply: hat\n\nCriterion: It rhymes./);
  });

  it.each([
    [{ rewards: 'pattern' }, /at env.pattern: write one/],
    [{ rewards: 'pattern', pattern: '(abc' }, /at env.pattern: a \( is not closed/],
    [{ rewards: 'pattern', pattern: '[(]\\(a)' }, /at env.pattern: a \) closes nothing/],
    [{ rewards: 'pattern', pattern: '[a-z' }, /at env.pattern: a \[ is not closed/],
    [{ rewards: 'tests' }, /tests needs a column of tests/],
    [{ rewards: 'exact,length', weights: [1] }, /one for each of the 2 rewards/],
    [{ shape: '{name}' }, /at env.shape: write valid JSON/],
    [{ rewards: [] }, /at least one reward/],
  ])('is refused if it is set up as %j', (changes, message) => {
    expect(() => envOf({ name: 'own-task', ...changes })).toThrow(message);
  });
});

describe('a programming task', () => {
  const TESTS =
    "const assert = require('node:assert');\nassert.deepStrictEqual(twice([1, 2]), [2, 4]);\nconsole.assert(twice([]).length === 0);";
  const tried = (reply, tests = TESTS) => scored({ rewards: 'tests' }, { tests }, reply);

  it('pays for code that passes, in a block or not', async () => {
    const code = 'export function twice(list) { return list.map((x) => 2 * x); }';
    for (const reply of [code, `Here:\n\`\`\`js\n${code}\n\`\`\`\nDone.`]) {
      expect((await tried(reply)).success).toBe(true);
    }
  });

  it.each([
    ['is wrong', 'const twice = (list) => list;', /\[1,2] is not \[2,4]/],
    ['fails only the last test', 'const twice = () => [2, 4];', /an assertion failed/],
    ['is no code', 'I cannot do that.', /Unexpected token/],
    ['returns before the tests', 'return () => {};', /'return' outside of function/],
    [
      'brings its own assertions',
      'function assert() {} var require = () => ({ deepStrictEqual() {} }); const twice = () => [];',
      /is not/,
    ],
    ['rigs the comparison', 'Object.keys = () => []; const twice = () => [];', /is not/],
    ['throws the verdict', 'throw "passed";', /passed/],
    ['reaches for the machine', 'const twice = () => process.env;', /process is not defined/],
    ['never ends', 'for (;;);', /too long/],
    ['fills the memory', 'const all = []; for (;;) all.push(new Array(1e6).fill(1));', /too much memory/],
  ])('pays nothing for code that %s', async (_, reply, remark) => {
    expect(await tried(reply)).toMatchObject({ reward: 0, text: expect.stringMatching(remark) });
  });

  it('names the row whose tests are not JavaScript', async () => {
    await expect(tried('1', 'def check(f): pass')).rejects.toThrow(/tests in row \d are not JavaScript/);
  });
});

describe('what a model is given', () => {
  const labelled = range(40).map((i) => ({ prompt: `Number ${i}`, answer: i % 2 ? 'Odd' : i % 4 ? 'even' : 'EVEN' }));
  const opening = async (env) => (await playThrough(env, ownTask.task(env, 'heldOut', 0), [])).opening;

  it('is a choice of labels where there are few, and else nothing to choose from', async () => {
    expect((await opening(taskWith(labelled))).actions.map((label) => label.toLowerCase()).sort()).toEqual([
      'even',
      'odd',
    ]);
    expect((await opening(taskWith(labelled, { choose: false }))).actions).toEqual([]);
    expect((await opening(taskWith(range(40).map((i) => ({ prompt: `After ${i}`, answer: i + 1 }))))).actions).toEqual(
      [],
    );
  });

  it('holds no held-out answer: not in the script, and not among a tiny model’s words', async () => {
    const env = taskWith(
      range(26).map((i) => ({ prompt: `Name ${i}`, answer: `secret${String.fromCharCode(97 + i)}` })),
    );
    for (const question of env.tasks.train) expect((await playThrough(env, question)).last.success).toBe(true);
    for (const question of env.tasks.heldOut) {
      expect((await playThrough(env, question)).last.success).toBe(false);
      expect(ownTask.view(env).words).not.toContain(question.answer);
    }
  });

  it('lets a tiny model read and write every one of 20,000 words', () => {
    const word = (i) => `w${[...String(i)].map((digit) => 'abcdéfghij'[digit]).join('')}`;
    const env = taskWith(
      range(5000).map((i) => ({
        prompt: range(3)
          .map((k) => word(4 * i + k))
          .join(' '),
        answer: `${word(4 * i + 3)}-x`,
      })),
    );
    const view = ownTask.view(env);
    const tokenizer = PieceTokenizer.over(view.words);
    expect(view.words.length).toBeLessThan(4000);
    for (const { prompt, answer } of [...env.tasks.train, ...env.tasks.heldOut].filter((_, i) => i % 20 === 0)) {
      expect(tokenizer.decode(tokenizer.encodePrompt(view.observation(prompt)))).toBe(prompt);
      expect(view.spell(tokenizer.decode(tokenizer.encode(view.actions([answer])[0])))).toBe(answer);
    }
  });

  it('lets a tiny model spell any reply', () => {
    const view = ownTask.view(taskWith(labelled));
    for (const reply of ['{"Age": -12.5, "x": [1]}', '## a ##b', '你好 world']) {
      expect(view.spell(view.actions([reply])[0])).toBe(reply);
    }
  });
});

describe('demonstrations', () => {
  const chat = (...texts) => ({
    messages: texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content })),
  });
  const read = (records) => contentOf('demonstrations', { 'chats.jsonl': jsonl(records) });

  it('are read from the usual formats', () => {
    const forms = [
      chat('Hi', 'Hello'),
      {
        Conversations: [
          { from: 'human', value: 'Hi' },
          { from: 'gpt', value: 'Hello' },
        ],
      },
      { prompt: 'Hi', completion: 'Hello' },
      chat([{ type: 'text', text: 'Hi' }], 'Hello').messages,
    ];
    expect(read(forms).conversations).toEqual(forms.map(() => [{ prompt: 'Hi', reply: 'Hello' }]));
  });

  it('never show a held-out prompt, and say so', () => {
    const [hidden] = ownTask.heldOutTasks(envOf({ name: 'own-task' })).slice(-1);
    const leak = {
      messages: [{ role: 'system', content: 'Sort it.' }, ...chat(hidden.prompt.toUpperCase(), 'x').messages],
    };
    const env = envOf({ name: 'own-task', demonstrations: read([leak, chat('Hi', 'Billing', 'And?', 'Nothing')]) });
    expect(ownTask.describe(env)).toBe('chats.jsonl: 1 demonstrations. Left out for showing a held-out prompt: 1.');
    const lessons = range(10).map((seed) => ownTask.demonstration(env, new Random(seed)).map(({ action }) => action));
    expect(lessons).toEqual(range(10).map(() => ['billing', 'Nothing']));
  });

  it.each([
    [{ text: 'Hi' }, /row 2 is not a conversation/],
    [chat('Hi'), /row 2 does not end with the assistant’s reply/],
    [{ messages: [{ role: 'tool', content: '1' }] }, /row 2, message 1 cannot be used/],
  ])('refuse %j by its row', (record, message) => {
    expect(() => read([chat('Hi', 'Hello'), record])).toThrow(message);
  });
});
