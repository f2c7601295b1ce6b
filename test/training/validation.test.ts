import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { withJoins, withoutJoins } from '../../src/core/joins.ts';
import { Random } from '../../src/core/random.ts';
import { baselinesOf } from '../../src/envs/own-task/baselines.ts';
import { ownTask } from '../../src/envs/own-task/index.ts';
import { divisionOf } from '../../src/envs/own-task/validation.ts';
import { rowView } from '../../src/envs/questions/row-pieces.ts';
import { WasmDevice } from '../../src/kernels/wasm/wasm-device.ts';
import { PieceTokenizer } from '../../src/models/piece-tokenizer.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { beats } from '../../src/training/files/saved-run.ts';
import { gainsOf, resultsOf } from '../../src/training/gains.ts';
import { attemptsCsv, confusionsIn, successByLabel } from '../../src/training/inspect/mistakes.ts';
import { withNoise } from '../../src/training/rollout/noise.ts';
import { bestOf, hasSettled } from '../../src/training/validation.ts';
import { finish, startRun } from '../support/runs.ts';

const device = await WasmDevice.open();

const rowsOf = (count, labels, first = 0) =>
  range(count).map((i) => ({
    row: first + i,
    kind: 'task',
    prompt: `note ${first + i} on w${i % labels}x`,
    answer: `label ${i % labels}`,
  }));
const setOf = (train, heldOut = rowsOf(8, 4, 9000)) => ({ source: 'rows', notes: [], train, heldOut });
const configOf = (changes = {}) =>
  parseConfig(
    withSettings(
      presetConfig('own-task'),
      Object.entries({
        iterations: 4,
        'evaluation.every': 2,
        'rollout.tasks': 4,
        'model.width': 16,
        'model.hidden': 16,
        ...changes,
      }),
    ),
    'test',
  );
const envOf = (train, changes) => configOf({ 'env.tasks': setOf(train), ...changes }).env;

describe('validation rows', () => {
  it('are a share of each label, up to 500, and are never trained on', () => {
    const env = envOf(rowsOf(770, 77));
    const { validation } = divisionOf(env);
    expect([validation.length, new Set(validation.map(({ answer }) => answer)).size]).toEqual([77, 77]);
    const pass = range(693).map((i) => ownTask.task(env, 'train', 693 + i));
    expect(new Set([...pass, ...validation]).size).toBe(770);
    expect(divisionOf(envOf(rowsOf(9000, 4))).validation).toHaveLength(500);
  });

  it('leave a rare label its rows, and take all the copies of a prompt', () => {
    const rare = rowsOf(2, 1, 500).map((row) => ({ ...row, answer: 'rare' }));
    const { learned, validation } = divisionOf(
      envOf([...rowsOf(100, 2), ...rowsOf(100, 2), ...rare], { 'env.validation': 0.5 }),
    );
    expect(learned).toEqual(expect.arrayContaining(rare));
    expect(learned.filter(({ prompt }) => validation.some((row) => row.prompt === prompt))).toEqual([]);
  });

  it('are the training rows themselves in a small file, which says so', () => {
    const env = envOf(rowsOf(12, 3));
    expect(divisionOf(env).learned).toHaveLength(12);
    expect(ownTask.describe(env)).toContain('too few rows to set any aside');
  });
});

describe('the warm start', () => {
  const checks = (scores, losses = []) =>
    scores.map((score, i) => ({ step: 10 * (i + 1), score, loss: losses[i] ?? 1 }));

  it('settles only when neither the score nor the loss has moved for long', () => {
    expect(hasSettled([])).toBe(false);
    expect(hasSettled(checks([0.2, 0.5, 0.5, 0.4, 0.5]))).toBe(false);
    expect(hasSettled(checks([0.2, 0.5, 0.5, 0.4, 0.5, 0.5]))).toBe(true);
    expect(hasSettled(checks([0, 0, 0, 0, 0, 0], [6, 5, 4, 3, 2, 1]))).toBe(false);
    expect(hasSettled(checks([...range(20), 0, 0, 0, 0, 0]))).toBe(false);
    expect(bestOf(checks([0.5, 0.9, 0.9, 0.8], [0, 2, 1, 0])).step).toBe(30);
  });

  it('ends by itself, and resumes from any step to the same weights', async () => {
    const config = configOf();
    const straight = startRun(device, config);
    await finish(straight);
    expect(straight.history.warmSteps).toBeLessThan(config.warmStart.steps / 4);
    expect(straight.history.before.success).toBeGreaterThan(0.9);
    let run = startRun(device, config);
    for (let steps = 1; run.phase !== 'finished'; steps++) {
      await run.advance();
      if (steps % 37 === 0 || run.phase !== 'warmStart') {
        run = startRun(device, config, decodeCheckpoint(encodeCheckpoint(await run.checkpoint()), 'test'));
      }
    }
    expect((await run.checkpoint()).weights).toEqual((await straight.checkpoint()).weights);
  });

  it('is not changed by the held-out rows, and nor is the best checkpoint', async () => {
    async function trained(heldOut) {
      const run = startRun(device, configOf({ 'env.tasks': setOf(rowsOf(120, 4), heldOut), 'warmStart.steps': 60 }));
      const chosen = [];
      while (run.phase !== 'finished') {
        await run.advance();
        chosen.push(beats(run.history, 1));
      }
      return { chosen, weights: (await run.checkpoint()).weights };
    }
    const first = await trained(rowsOf(8, 4, 9000));
    expect(first.chosen.at(-1)).toBe(true);
    expect(
      await trained(rowsOf(8, 4, 9000).map((row) => ({ ...row, prompt: 'other words', answer: 'label 1' }))),
    ).toEqual(first);
  });
});

it('undoes RL that harms the validation rows, and an extended run goes on from the last iteration', async () => {
  const harmful = { 'optimizer.learningRate': 0.5, 'optimizer.schedule': 'constant', 'loss.entropy': 5 };
  const run = startRun(device, configOf(harmful));
  await finish(run);
  const ended = await run.checkpoint();
  expect(run.history.metrics.at(-1).heldOut.success).toBeLessThan(0.7);
  expect(ended.weights).toEqual(ended.copies.reference);
  expect(gainsOf(resultsOf(run.history)).at(-1)).toMatchObject({
    name: 'rl',
    gain: 0,
    remark: expect.stringContaining('undone'),
  });

  const longer = configOf({ ...harmful, iterations: 6 });
  const [extended, straight] = [startRun(device, longer, ended), startRun(device, longer)];
  for (const some of [extended, straight]) await finish(some);
  expect(extended.history.metrics).toEqual(straight.history.metrics);
});

describe('labels', () => {
  it('may number 1,000, and only a short list of them is in the prompt', () => {
    const many = envOf(rowsOf(3000, 1000));
    expect(ownTask.asking(many).choices).toHaveLength(1000);
    expect(ownTask.briefing(many)).toBe('Answer with the right label.');
    expect(ownTask.briefing(envOf(rowsOf(40, 2)))).toBe('Answer with one of: label 0, label 1.');
    expect(ownTask.asking(envOf(rowsOf(3003, 1001))).choices).toEqual([]);
  });

  it('are as they were for a stored run', () => {
    const stored = (train) => parseConfig({ env: { name: 'own-task', format: 2, tasks: setOf(train) } }, 'test').env;
    expect(stored(rowsOf(300, 30)).validation).toBe(0);
    expect(ownTask.briefing(stored(rowsOf(300, 30)))).toContain('label 29');
    expect(ownTask.asking(stored(rowsOf(303, 101)))).toMatchObject({ form: 'words', choices: [] });
  });
});

describe('the pieces of rows', () => {
  const rows = range(4).map(() => ({ prompt: 'a table for seven, 東京で สวัสดีครับ', reply: '{"people": "seven"}' }));
  const view = rowView(rows, []);
  const tokenizer = PieceTokenizer.over(view.words);

  it('give back any reply', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'grapheme' }), (text) => {
        expect(withoutJoins(withJoins(text))).toBe(text);
        expect(view.spell(tokenizer.decode(tokenizer.encode(view.actions([text.trim()])[0])))).toBe(text.trim());
      }),
      { seed: 1 },
    );
  });

  it('make a word in quotes the same token as in a sentence, and know the words of any script', () => {
    const [seven] = tokenizer.encode('seven');
    expect(tokenizer.encode(view.actions(['{"people": "seven"}'])[0])).toContain(seven);
    expect(view.words).toEqual(expect.arrayContaining(['東', '京', 'สวัสดี', 'ครับ']));
  });

  it('are replaced alike in a prompt and its reply, unless some reply writes them by itself', () => {
    const [KEY, WORD] = [10, 11];
    const sequence = (prompt) => ({
      tokens: [1, ...prompt, 2, KEY, WORD, 3],
      replies: [{ step: 0, start: prompt.length + 2, end: prompt.length + 5, targets: [] }],
    });
    const noise = { rate: 0.5, hasLabels: false, tokenizer, context: 99 };
    const [, ...varied] = withNoise(
      [sequence([WORD]), ...range(50).map(() => sequence([KEY, WORD]))],
      noise,
      new Random(1),
    );
    const replies = varied.map(({ tokens, replies: [{ start }] }) => {
      expect(tokens.slice(start, -1)).toEqual(tokens.slice(1, start - 1));
      return tokens.slice(start);
    });
    expect(replies.every(([first]) => first === KEY)).toBe(true);
    expect(replies.filter((reply) => !reply.includes(WORD)).length).toBeGreaterThan(5);
  });
});

it('has baselines that choose by the words, in any script', () => {
  const rows = [
    ['猫が好き', 'cat'],
    ['犬と散歩', 'dog'],
    ['猫の写真', 'cat'],
    ['犬の餌', 'dog'],
    ['the cat', 'cat'],
  ].map(([prompt, answer]) => ({ prompt, answer }));
  for (const labels of [['cat', 'dog'], []]) {
    const { commonest, wordCounts } = baselinesOf(rows, labels);
    expect([commonest('犬'), wordCounts('大きい犬'), wordCounts('黒い猫')]).toEqual(['cat', 'dog', 'cat']);
  }
});

it('counts mistakes by label, and writes them as text', () => {
  const attempts = [
    ['a', 'a'],
    ['a', 'b'],
    ['A', 'b'],
    ['b', 'b'],
    ['b', '=1+1'],
    ['-5', '-5'],
  ].map(([expected, reply]) => ({ prompt: 'x, "y"', expected, reply, success: expected === reply }));
  expect(successByLabel(attempts).slice(0, 2)).toEqual([
    { label: 'a', rows: 3, success: 1 / 3 },
    { label: 'b', rows: 2, success: 0.5 },
  ]);
  expect(confusionsIn(attempts)).toEqual([
    { expected: 'a', reply: 'b', rows: 2 },
    { expected: 'b', reply: '=1+1', rows: 1 },
  ]);
  expect(attemptsCsv(attempts.slice(-2))).toBe(
    'prompt,expected,reply,success\n"x, ""y""",b,"\'=1+1",false\n"x, ""y""",-5,-5,true\n',
  );
});

it('lets a model of labels read a no-break space as a space', () => {
  const view = rowView([{ prompt: 'top up', reply: 'a' }], ['a', 'b']);
  expect(view.observation('Top\u00a0up\u202fnow')).toBe('top up now');
});
