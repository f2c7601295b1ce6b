/** Files in the shapes of public data sets, through the program. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { withContent } from '../../src/cli/content.ts';
import { range } from '../../src/core/arrays.ts';
import { webshop } from '../../src/envs/webshop/index.ts';
import { readGroups } from '../../src/training/files/episode-lines.ts';
import { scratchFolder } from '../support/available.ts';
import { expectRefusal, fileWith, gymlet } from '../support/program.ts';
import { envOf, playThrough } from '../support/worlds.ts';

const fixture = (name) => join(import.meta.dirname, '../fixtures/task-files', name);

it.each([
  ['own-task', 'choices.jsonl', 'cork', { reward: 1, seen: /A. anvil\nB. brick\nC. cork\nD. coin$/ }],
  ['maths', 'body.jsonl', '19', { reward: 1, seen: /31 cars.*stay aboard/s }],
  ['own-task', 'answer-list.jsonl', 'wolfram', { reward: 1 }],
  ['maths', 'final-answer.jsonl', '\\boxed{20}', { reward: 1, notes: /not used: "solution"/ }],
  ['maths', 'nested-key.jsonl', '\\boxed{17}', { reward: 1, seen: /^What is 20 - 3\?$/ }],
  ['maths', 'columnar.parquet', '\\boxed{17}', { reward: 1, seen: /^What is 20 - 3\?$/ }],
  ['own-task', 'wrapped-list.json', 'yes', { reward: 1, notes: /not used: "note"/ }],
  ['own-task', 'rejected-replies.jsonl', 'Toronto', { reward: 0, seen: /Spain|Italy/, notes: /as good: row 3/ }],
  ['own-task', 'mixed-chats.json', 'x', { reward: 0, notes: /2 tasks to train on, and 1 held out/ }],
  ['own-task', 'split-names', 'x', { reward: 0, seen: /radio/, notes: /20 tasks to train on, and 2 held out/ }],
  ['own-task', 'skipped-files', 'x', { reward: 0, notes: /january.csv, latest.csv: 13 tasks to train on, and 2/ }],
  ['own-task', 'hidden-labels', '-1', { reward: 0, notes: /hidden label "-1": rows 1-8. No held-out row is left/ }],
  ['own-task', 'chat-markers.jsonl', 'honey', { reward: 1, seen: /^What do bees make\?$/, notes: /markers: 2/ }],
  ['own-task', 'span-answers.jsonl', 'the cellar', { reward: 1 }],
  ['own-task', 'json-numbers.jsonl', '7.0', { reward: 1 }],
])('plays %s with %s', async (env, name, reply, { reward, seen = /./, notes = /held out/ }) => {
  const { code, stdout, stderr } = await gymlet(['play', env, '--game', fixture(name), '--json'], {
    input: `${reply}\n`,
  });
  expect([code, stderr]).toEqual([0, expect.stringMatching(notes)]);
  const [opening, end] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([opening.observation, end.reward]).toEqual([expect.stringMatching(seen), reward]);
});

it('refuses Countdown, whose target is no answer', async () => {
  await expectRefusal(['play', 'maths', '--game', fixture('countdown.jsonl')], /Countdown/, { input: '37\n' });
});

it('names the files of a folder that it does not read, and the columns of 20 Questions', async () => {
  const folder = scratchFolder();
  const files = { 'train.csv': 'prompt,answer\na,1\nb,2', 'extra.csv': '"', 'README.md': '', '.hidden.csv': '"' };
  for (const [name, text] of Object.entries(files)) fileWith(text, name, folder);
  expect((await gymlet(['play', 'own-task', '--game', folder])).stderr).toMatch(
    /Files not read: "README.md", "extra.csv"\. /,
  );
  const table = fileWith('object,Can it fly?,Remarks\nduck,yes,a bird\ncat,no,', 'animals.csv');
  expect((await gymlet(['play', 'twenty-questions', '--game', table])).stderr).toMatch(/not used: "Remarks"/);
});

it.each(['--config', '--plugin', '--policies'])('refuses a file in Windows-1252 as %s', async (flag) => {
  const file = fileWith(Buffer.from('"Größe"', 'latin1'), flag === '--plugin' ? 'plugin.ts' : 'file.json');
  const preset = flag === '--config' ? [] : ['--preset', 'own-task'];
  await expectRefusal(['train', ...preset, flag, file, '--out', scratchFolder()], /line 1 .* not UTF-8/);
});

it('has WebShop’s scripted player buy the right product where an instruction has words that no page shows', async () => {
  const settings = envOf((await withContent({ env: { name: 'webshop', catalogue: fixture('shop') } })).env);
  for (const goal of webshop.everyTask(settings)) expect((await playThrough(settings, goal)).last.success).toBe(true);
  const heldOut = webshop.heldOutTasks(settings).map(({ product }) => product);
  const trained = range(50).map((seed) => webshop.task(settings, 'train', seed).product);
  expect([...new Set(trained), ...heldOut].sort()).toEqual(settings.catalogue.products.map(({ id }) => id));
});

it('groups a trainer’s dump of scored replies by prompt and step', () => {
  const text = readFileSync(fixture('rollouts.jsonl'), 'utf8');
  const groups = readGroups(text, 'rollouts.jsonl');
  expect(
    groups.map((group) => group.map(({ steps }) => steps.map(({ action, reward }) => `${action}: ${reward}`))),
  ).toEqual([
    [['11: 1'], ['12: 0']],
    [['7: 1'], ['6: 0'], ['7: 1']],
  ]);
  const steps = range(2).map((step) => text.replaceAll('"step": 3', `"step": ${step}`));
  expect(readGroups(steps.join(''), 'rollouts.jsonl').map(({ length }) => length)).toEqual([2, 3, 2, 3]);
  expect(() => readGroups(text.replace('"score"', '"x"'), 'f')).toThrow(/f, line 1 needs .*"reward"/);
});

it('stores a column that it does not use in no file of a run, unless a plugin’s reward can read it', async () => {
  const rows = range(10).map((i) => `Ticket ${i},${i % 2},ada${i}@example.com`);
  const tasks = fileWith(`prompt,answer,Email\n${rows.join('\n')}`, 'tickets.csv');
  const config = fileWith({ env: { name: 'own-task', tasks }, iterations: 1, warmStart: { steps: 1 } });
  const plugin = fileWith('export const reward = ({ task }) => task.columns.Email.length;', 'plugin.ts');
  async function storesEmails(...flags) {
    const out = scratchFolder();
    const { code, stderr } = await gymlet(['train', '--config', config, '--device', 'cpu', '--out', out, ...flags]);
    expect(code, stderr).toBe(0);
    const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return files.some(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes('@example.com'));
  }
  expect([await storesEmails(), await storesEmails('--plugin', plugin)]).toEqual([false, true]);
});
