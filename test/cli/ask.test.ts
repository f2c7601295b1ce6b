/** From rows to a model that answers: on the command line, and through the package. */
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Papa from 'papaparse';
import { beforeAll, describe, expect, it } from 'vitest';
import { range, sum } from '../../src/core/arrays.ts';
import { readGroups } from '../../src/training/files/episode-lines.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { modelFolder } from '../support/pretrained.ts';
import { copyOfRun, expectRefusal, fileWith, gymlet, gymletJson, PROGRAM } from '../support/program.ts';
import { COPYING_ROWS, LABELLED_ROWS, LABELS, trainOnRows } from '../support/rows.ts';

const LIBRARY = pathToFileURL(join(PROGRAM, '../library.js')).href;
const { load, train } = await import(/* @vite-ignore */ LIBRARY);

const newPath = (name) => join(scratchFolder(), name);
const ask = (run, text, ...flags) => gymletJson(['ask', run, '--text', text, '--json', ...flags]);

async function exported(folder, to) {
  const out = newPath('out.zip');
  expect((await gymlet(['export', folder, '--to', to, '--out', out])).code).toBe(0);
  return out;
}

async function evaluatedRows(folder, ...flags) {
  const out = newPath('rows.CSV');
  await gymletJson(['eval', folder, '--json', '--device', 'cpu', '--out', out, ...flags]);
  return Papa.parse(readFileSync(out, 'utf8').trim(), { header: true }).data;
}

async function expectSameAsEval(folder) {
  const rows = await evaluatedRows(folder);
  const input = `\ufeff${rows.map(({ prompt }) => prompt).join('\r\n\r\n')}`;
  const { stdout } = await gymlet(['ask', folder, '--device', 'cpu'], { input });
  expect(stdout.trimEnd().split('\n')).toEqual(rows.map(({ reply }) => reply));
}

describe('a tiny model of labels', () => {
  let folder, summary;
  beforeAll(async () => ({ folder, summary } = await trainOnRows(LABELLED_ROWS)));

  it('learns them by default, and says what each stage and baseline reached', () => {
    expect(Object.keys(summary.stages)).toEqual(['commonest', 'wordCounts', 'untrained', 'imitation', 'rl']);
    expect(summary.stages.commonest).toBeLessThan(0.4);
    expect(summary.after.success).toBeGreaterThan(0.95);
  });

  it('answers alike from its folder, from either zip and in the package', async () => {
    const text = 'I am LEAVING you, zebra';
    const answer = await ask(folder, text);
    expect(answer.reply).toBe('B-');
    expect(Object.keys(answer.probabilities).sort()).toEqual(LABELS.toSorted());
    expect(sum(Object.values(answer.probabilities))).toBeCloseTo(1, 5);
    for (const to of ['zip', 'model']) {
      const zip = await exported(folder, to);
      expect(await ask(zip, text)).toEqual(answer);
      const model = await load(readFileSync(zip));
      expect(await Promise.all([model.ask(text), model.ask(text)])).toEqual([answer, answer]);
      await model.close();
      await expect(model.ask(text)).rejects.toThrow('closed');
    }
    await expectSameAsEval(folder);
  });

  it('is exported without its rows and its optimiser, with a card', async () => {
    const bytes = readFileSync(await exported(folder, 'model'), 'latin1');
    expect(bytes).toMatch(/README\.md[^]*succeeded on \d+% of \d+ held-out tasks/);
    expect(bytes).not.toMatch(/my card is blocked|moment1/);
  });

  it('is loaded without the trainer', async () => {
    const hooks = `import { writeSync } from 'node:fs'; export const load = (url, context, next) => (writeSync(2, url), next(url, context));`;
    const script = `import { register } from 'node:module';
      import { readFileSync } from 'node:fs';
      register(${JSON.stringify(`data:text/javascript,${hooks}`)});
      const { load } = await import(${JSON.stringify(LIBRARY)});
      console.log((await (await load(readFileSync(process.argv[2]))).ask('I want a refund')).reply);`;
    const args = [fileWith(script, 'ask.mjs'), await exported(folder, 'zip')];
    const { stdout, stderr: loaded } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    expect(stdout).toBe('money back\n');
    const built = join(PROGRAM, '..');
    const trainers = readdirSync(built).filter((name) =>
      /\b(Driver|Validator) = class|class (Driver|Validator)\b/.test(readFileSync(join(built, name), 'utf8')),
    );
    expect(trainers).not.toEqual([]);
    expect(loaded).toContain('library.js');
    for (const name of trainers) expect(loaded).not.toContain(name);
  });

  it('writes its replies to a file, and names its confusions', async () => {
    const games = fileWith([
      { prompt: 'I want a refund', answer: 'B' },
      { prompt: '=close my account', answer: 'B-' },
    ]);
    const rows = await evaluatedRows(folder, '--games', games);
    expect(rows).toHaveLength(2);
    expect(rows).toContainEqual({ prompt: 'I want a refund', expected: 'B', reply: 'money back', success: 'false' });
    expect(rows).toContainEqual({ prompt: "'=close my account", expected: 'B-', reply: 'B-', success: 'true' });
    const out = newPath('episodes.jsonl');
    expect((await gymlet(['eval', folder, '--games', games, '--out', out])).stdout).toContain(
      '1  B taken for money back',
    );
    expect(
      readGroups(readFileSync(out, 'utf8'), out)
        .flat()
        .map(({ success }) => success)
        .sort(),
    ).toEqual([false, true]);
    await expectRefusal(['eval', folder, '--out', out], /exists already/);
    await expectRefusal(['eval', folder, '--out', newPath('rows.txt')], /neither a .csv nor a .jsonl/);
  });

  it('refuses what it cannot answer, with the reason', async () => {
    await expectRefusal(['ask', folder, '--text', ' '], /nothing to answer/);
    await expectRefusal(['ask', folder, '--text', 'zq '.repeat(5000)], /4096 tokens. Shorten/);
    await expectRefusal(['ask', fixture('run-format-1'), '--text', 'go'], /plays alfworld/);
    await expectRefusal(['ask', fileWith('text', 'a.zip'), '--text', 'go'], /is damaged/);
    await expectRefusal(['export', folder, '--to', 'gguf', '--out', newPath('gguf')], /--to model/);
    await expect(load('model.zip')).rejects.toThrow('bytes of a zip');
    await expect(load(new Uint8Array(), { devise: 'cpu' })).rejects.toThrow('options');
  });
});

it('copies a word that it never saw into a field', async () => {
  const { folder, summary } = await trainOnRows(COPYING_ROWS, { 'warmStart.steps': 700, iterations: 0 });
  expect(summary.stages.wordCounts).toBeLessThan(0.4);
  expect(summary.after.success).toBeGreaterThan(0.7);
  expect(await ask(folder, 'My name is velmidor.')).toEqual({ reply: '{"name": "velmidor"}' });
});

it('learns a thousand labels', async () => {
  const word = (i) => [...String(i)].map((digit) => 'bcdfghjklm'[digit]).join('a');
  const rows = range(6000).map((i) => ({
    prompt: `${['buy', 'sell', 'find', 'get', 'see', 'ship'][i % 6]} ${word(Math.floor(i / 6))}`,
    answer: `item ${Math.floor(i / 6)}`,
  }));
  const { folder, summary } = await trainOnRows(rows, { 'warmStart.steps': 900, iterations: 2 });
  expect(summary.after.success).toBeGreaterThan(0.8);
  expect(Object.keys((await ask(folder, 'buy cad')).probabilities)).toHaveLength(1000);
});

it('asks an adapter as it was trained, also when its base model has moved', async () => {
  const settings = {
    'pretrained.model': modelFolder(),
    'warmStart.steps': 20,
    iterations: 0,
    'evaluation.episodes': 6,
  };
  const { folder } = await trainOnRows(LABELLED_ROWS, settings, 'own-task-smollm');
  await expectSameAsEval(folder);
  const answer = await ask(folder, 'I want a refund');
  const zip = await exported(folder, 'model');
  await expectRefusal(['ask', zip, '--text', 'Hi'], /--model/);
  expect(await ask(zip, 'I want a refund', '--model', modelFolder())).toEqual(answer);
  const model = await load(readFileSync(zip), { baseModel: modelFolder() });
  expect(await model.ask('I want a refund')).toEqual(answer);
  await model.close();
});

it.each(['own-task-format-1', 'written-labels-format-1', 'problems-format-1', 'maths-format-1'])(
  'asks the stored run %s',
  async (name) => {
    const [{ prompt, reply }] = await evaluatedRows(fixture(name), '--set', 'evaluation.temperature=0');
    const answer = await ask(fixture(name), prompt);
    if (answer.probabilities) expect(answer.reply).toBe(reply);
    expect(await (await load(readFileSync(await exported(fixture(name), 'zip')))).ask(prompt)).toEqual(answer);
  },
);

it('opens a stored model of format 1, and resumes a stored run with validation rows', async () => {
  const folder = copyOfRun(fixture('own-task-format-3'));
  const answer = await ask(fixture('model-format-1.zip'), 'my parcel has not come');
  expect(answer.reply).toBe('delivery');
  expect(await ask(folder, 'my parcel has not come')).toEqual(answer);
  const { stages } = await gymletJson(['train', '--resume', folder, '--iterations', 3]);
  expect(stages).toMatchObject({ imitation: 1, rl: 1 });
});

it('trains on rows in the package', async () => {
  const rows = LABELLED_ROWS.map(({ prompt, answer }) => ({ Message: prompt, Team: answer }));
  const set = { 'env.columns': { prompt: 'Message', answer: 'Team' }, iterations: 0 };
  const { stages, model } = await train({ rows, set, device: 'cpu' });
  expect(stages.imitation).toBeGreaterThan(0.95);
  expect((await (await load(model)).ask('the card was stolen')).reply).toBe('Card/PIN');
  await expect(train({ rows: 'a,b' })).rejects.toThrow('list of objects');
  await expect(train({ rows, preset: 'alfworld-quick' })).rejects.toThrow('takes no rows');
});
