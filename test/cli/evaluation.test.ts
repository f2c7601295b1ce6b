/** What is checked of a person's rows before training, and how they are counted afterwards. */
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { scratchFolder } from '../support/available.ts';
import { modelFolder } from '../support/pretrained.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';

const FIXTURES = join(import.meta.dirname, '../fixtures');
const csv = (rows, header = 'prompt,answer') =>
  fileWith([header, ...rows.map((row) => row.join(','))].join('\n'), 'rows.csv');
const flagsFor = (file, out, ...settings) => [
  ...['train', '--preset', 'own-task', '--device', 'cpu', '--out', out],
  ...[`env.tasks=${file}`, 'iterations=0', ...settings].flatMap((setting) => ['--set', setting]),
];

async function trained(file, ...settings) {
  const out = scratchFolder();
  const { code, stdout, stderr } = await gymlet(flagsFor(file, out, ...settings));
  expect(code, stderr).toBe(0);
  return { out, stderr, summary: JSON.parse(stdout) };
}
const evaluated = (out, ...flags) => gymlet(['eval', out, '--device', 'cpu', ...flags]);
const lettersOf = (i) => [...i.toString(26)].map((digit) => String.fromCharCode(97 + parseInt(digit, 26))).join('');

describe('a run on 60 tickets with 4 labels', () => {
  const TOPICS = { invoice: 'billing', parcel: 'delivery', password: 'account', crash: 'software' };
  const ROWS = range(60).map((i) => [
    `Ticket ${i} is about a ${Object.keys(TOPICS)[i % 4]}`,
    Object.values(TOPICS)[i % 4],
  ]);
  const file = csv(ROWS, 'Body,Team');
  let out, summary, tasks;
  beforeAll(async () => {
    ({ out, summary } = await trained(
      file,
      'env.columns.prompt=Body',
      'env.columns.answer=Team',
      'warmStart.steps=60',
    ));
    ({ tasks } = readJson(out, 'config.json').env);
  });

  it('plays each held-out row once', async () => {
    const count = tasks.heldOut.length;
    expect(summary.tasks).toBe(count);
    expect((await evaluated(out)).stdout).toContain(`Success on ${count} held-out tasks: 100%`);
  });

  it.each([(path) => ['--games', path], (path) => ['--set', `env.tasks=${path}`]])(
    'keeps its labels and columns for a few other rows (%#)',
    async (flagsTo) => {
      const { stdout, stderr } = await evaluated(
        out,
        '--json',
        ...flagsTo(csv([...ROWS.slice(0, 7), ['A new parcel', 'legal']], 'Body,Team')),
      );
      expect(JSON.parse(stdout)).toMatchObject({ episodes: 8, success: 7 / 8 });
      expect(stderr).toMatch(/no training row has their label \("legal"\): 1/);
    },
  );

  it('makes room for a longer row, and names one that no context holds', async () => {
    const longer = (words) => csv([[`${'a '.repeat(words)}parcel`, 'delivery']], 'Body,Team');
    expect((await evaluated(out, '--games', longer(200))).stdout).toContain('Success on 1 games');
    await expectRefusal(['eval', out, '--games', longer(5000)], /rows.csv, row 2 needs 5005 tokens/);
  });

  it('reports the rows that it was trained on apart', async () => {
    const [seen, unseen] = [tasks.train.length, tasks.heldOut.length];
    const { stdout } = await evaluated(out, '--games', file);
    expect(stdout.match(/Success on .*(?=:)/g)).toEqual([
      `Success on ${unseen} games that it was not trained on`,
      `Success on ${seen} games that it was trained on`,
    ]);
    expect(JSON.parse((await evaluated(out, '--games', file, '--json')).stdout)).toMatchObject({
      seen: { episodes: seen },
      unseen: { episodes: unseen },
    });
  });
});

it('gives an untrained model about half of two random labels, on all of 600 held-out rows or on a named sample', async () => {
  const random = new Random('labels');
  const { out, summary } = await trained(
    csv(range(3000).map((i) => [`Person ${i}`, random.pick(['<=50K', '>50K'])])),
    'warmStart.steps=0',
  );
  const count = readJson(out, 'config.json').env.tasks.heldOut.length;
  expect([count > 500, summary.tasks, Math.abs(summary.after.success - 0.5) < 0.08]).toEqual([true, count, true]);
  const { stdout, stderr } = await evaluated(out, '--set', 'evaluation.episodes=50');
  expect(stdout).toContain(`Success on 50 of ${count} held-out tasks`);
  expect(stderr).toContain(`a seeded sample of 50 of the ${count}`);
});

it('learns from Thai prompts, which have no spaces', async () => {
  const { summary } = await trained(join(FIXTURES, 'answers/unspaced-prompts.csv'), 'iterations=10');
  expect(summary.after.success).toBeGreaterThanOrEqual(0.8);
});

it('says so when the held-out prompts are words that it never saw', async () => {
  const { stderr } = await trained(csv(range(60).map((i) => [`x${lettersOf(i)}`, i % 2])), 'warmStart.steps=0');
  expect(stderr).toMatch(/100% of the held-out prompts’ words .* unknown words/);
});

it('reads the model that it wrote for 5,000 prompts of 300 letters', async () => {
  const rows = range(5000).map((i) => [lettersOf(i).padStart(300, 'é'.repeat(i % 2) + 'q'), i % 2]);
  const small = ['warmStart.steps=0', 'evaluation.episodes=2', 'model.width=8'];
  expect((await evaluated((await trained(csv(rows), ...small)).out)).stdout).toContain('Success on 2 of');
});

describe('before training', () => {
  const SHORT = range(30).map((i) => [`Row ${i}`, i % 2 ? 'odd' : 'even']);

  it.each([
    [[...SHORT, ['a '.repeat(5700), 'odd']], [], /rows.csv, row 32 needs 5\d{3} tokens .* shorten the row/],
    [[...SHORT, ['a '.repeat(60), 'odd']], ['model.context=16'], /row 32 needs 64 tokens .* Set model.context=64/],
    [
      [...SHORT, ['ก '.repeat(300), 'odd']],
      [`pretrained.model=${modelFolder()}`, 'pretrained.context=200'],
      /row 32 needs \d+ tokens .* pretrained.context is 200/,
    ],
    [
      SHORT,
      ['env.rewards=exact,pattern', 'env.pattern=^<think>'],
      /row 2: the answer "even" does not earn the reward pattern.*env.choose=false/,
    ],
    [
      [...range(9).map((i) => [i, `n${i}`]), ['Long', 'word '.repeat(25)]],
      ['env.rewards=exact,length'],
      /row 11: .* does not earn the reward length. Change env.minWords/,
    ],
  ])('a row that cannot be won is named, and nothing is written (%#)', async (rows, settings, message) => {
    const out = scratchFolder();
    await expectRefusal(flagsFor(csv(rows), out, ...settings), message);
    expect(existsSync(join(out, 'config.json'))).toBe(false);
  });

  it('answers that a reply must improve on are named', async () => {
    const rows = range(9).map((i) => [i, `n${i} and so on`]);
    const { stderr } = await trained(
      csv(rows),
      'env.rewards=pattern',
      'env.pattern=^So',
      'warmStart.steps=0',
      'rollout.maxReplyTokens=3',
    );
    expect(stderr).toMatch(
      /does not earn the reward pattern, nor do 8 others[^]*longer than rollout.maxReplyTokens \(3\)/,
    );
  });
});

it('lets a stored run that wrote its labels go on writing them', async () => {
  const out = scratchFolder();
  cpSync(join(FIXTURES, 'written-labels-format-1'), out, { recursive: true });
  const stored = readJson(out, 'summary.json').after.success;
  expect([stored > 0.5, JSON.parse((await evaluated(out, '--json')).stdout).success]).toEqual([true, stored]);
  await gymletJson(['train', '--resume', out, '--iterations', 3]);
  expect(readJson(out, 'config.json').env).toMatchObject({ format: 2, choose: false, rewards: ['exact', 'length'] });
});
