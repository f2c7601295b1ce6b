import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { BUILT_IN } from '../../src/envs/twenty-questions/built-in.ts';
import { quizOf, twentyQuestions } from '../../src/envs/twenty-questions/index.ts';
import { readTable } from '../../src/envs/twenty-questions/table-file.ts';
import { agreement, tableSchema } from '../../src/envs/twenty-questions/table.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { playScript } from '../../src/training/rollout/teacher.ts';
import { available } from '../support/available.ts';

const settingsWith = (changes) => twentyQuestions.settings.parse({ name: 'twenty-questions', ...changes });

function play(secret, questions, settings = settingsWith()) {
  const env = twentyQuestions.create(settings);
  const opening = env.reset({ object: (settings.table ?? BUILT_IN).objects.indexOf(secret) });
  return { opening, results: questions.map((question) => env.step(question)) };
}

async function scriptedWins(settings, count) {
  const tasks = range(count).map((seed) => twentyQuestions.task(settings, 'heldOut', seed));
  const assignments = tasks.map((task) => ({ task, group: '', random: new Random(1) }));
  return (await playScript({ envs: new LocalEnvBatch(), settings }, assignments)).filter(({ success }) => success)
    .length;
}

describe('the built-in table', () => {
  it('has 150 objects or more by 60 questions, tells all objects apart, and has no idle question', () => {
    const { objects, questions, answers } = tableSchema.parse(BUILT_IN);
    expect(objects.length).toBeGreaterThanOrEqual(150);
    expect(questions).toHaveLength(60);
    expect(objects.filter((_, i) => answers.indexOf(answers[i]) < i)).toEqual([]);
    expect(questions.filter((_, j) => new Set(answers.map((row) => row[j])).size < 2)).toEqual([]);
  });

  it('lets the scripted player find every object', async () => {
    expect(await scriptedWins(settingsWith(), BUILT_IN.objects.length)).toBe(BUILT_IN.objects.length);
  });
});

it('keeps the questions that best tell the objects apart', () => {
  const table = {
    objects: ['a', 'b', 'c', 'd'],
    questions: ['Rare?', 'Half?', 'Same?', 'Cross?'],
    answers: ['1111', '0110', '0001', '0000'],
  };
  expect(quizOf(settingsWith({ table, questions: 2 })).table).toMatchObject({
    questions: ['Half?', 'Cross?'],
    answers: ['11', '10', '01', '00'],
  });
  expect(quizOf(settingsWith({ table, questions: 9 })).table).toEqual(table);
});

describe('the rules', () => {
  it('reveal the secret after a loss, and no sooner', () => {
    const settings = settingsWith({ maxSteps: 2 });
    const textsOf = (questions) => play('cat', questions, settings).results.map(({ observation }) => observation.text);
    const [lost, won] = [textsOf(['Can it fly?', 'Is it the dog?']), textsOf(['Can it fly?', 'Is it the cat?'])];
    expect([lost, won[1]]).toEqual([['Can it fly? No.', 'Is it the dog? No.\nIt was the cat.'], 'Is it the cat? Yes.']);
    expect([lost[1], won[1]].map(twentyQuestions.view(settings).observation)).toEqual([
      'is_it_the_dog:no is_it_the_cat',
      'is_it_the_cat',
    ]);
  });

  it('charge 1 for every question but the right guess', () => {
    const { opening, results } = play('cat', ['Is it an animal?', 'is it a DOG', 'Is it purple?', ' Is it a cat?! ']);
    expect(opening.text).toBe('Questions:\n');
    expect(results.map(({ observation, reward, valid, done }) => [observation.text, reward, valid, done])).toEqual([
      ['Is it an animal? Yes.', -1, true, false],
      ['is it a DOG No.', -1, true, false],
      ['Is it purple? No.', -1, false, false],
      ['Is it a cat?! Yes.', 0, true, true],
    ]);
  });

  it('end at the twentieth question, which can still win', () => {
    const stalling = Array(19).fill('Is it red?');
    const [lost, won] = ['Is it red?', 'Is it the cat?'].map((last) => play('cat', [...stalling, last]).results);
    expect([lost.at(-2).truncated, lost.at(-1).truncated, sum(lost.map(({ reward }) => reward))]).toEqual([
      false,
      true,
      -20,
    ]);
    expect(won.at(-1)).toMatchObject({ done: true, truncated: false, success: true });
  });

  it('do not let one guess name two objects', () => {
    expect(play('cat', ['Is it a dog or a cat?']).results[0].success).toBe(false);
  });

  it('mark a milestone when the candidates halve, and not again for the same question', () => {
    const { results } = play('owl', ['Is it a bird?', 'Is it a bird?', 'Is it the owl?']);
    expect(results.map(({ milestone }) => milestone)).toEqual(['8 left', undefined, 'guessed']);
  });

  it('tell a question from a guess with the same noun', () => {
    const table = { objects: ['fruit', 'pear'], questions: ['Is it a fruit?'], answers: ['1', '1'] };
    const { results } = play('fruit', ['Is it a fruit?', 'Is it the fruit?'], settingsWith({ table }));
    expect(results.map(({ success }) => success)).toEqual([false, true]);
  });

  it('show a policy nothing but its question and the answer, in known words', () => {
    const settings = settingsWith();
    const view = twentyQuestions.view(settings);
    const { actions } = play('cat', []).opening;
    fc.assert(
      fc.property(fc.constantFrom(...BUILT_IN.objects), fc.array(fc.constantFrom(...actions)), (secret, asked) => {
        play(secret, asked, settings).results.forEach(({ observation, done }, t) => {
          expect([`${asked[t]} Yes.`, `${asked[t]} No.`]).toContain(observation.text);
          expect(observation.actions).toEqual(actions);
          if (!done) expect(view.words).toContain(view.observation(observation.text));
        });
      }),
    );
    expect(new Set(view.actions(actions)).size).toBe(actions.length);
  });
});

describe('a person’s table', () => {
  const CLEAN = {
    objects: ['cat', 'Crème brûlée'],
    questions: ['Is it alive?', 'Is it sweet, or sour?'],
    answers: ['10', '01'],
  };
  const HEADER = 'object,Is it alive?,"Is it sweet, or sour?"';

  it.each([
    ['plain CSV', `${HEADER}\ncat,yes,no\nCrème brûlée,no,yes\n`],
    ['CRLF, blank rows and any case', `\r\n${HEADER}\r\n,,\r\n cat , YES,N\r\n\r\nCrème  brûlée,False,TRUE\r\n\r\n`],
    ['semicolons under a title', 'My table\n;Is it alive?;Is it sweet, or sour?;\ncat;1,0;0;\nCrème brûlée;0;1;'],
    ['tabs and ratings', 'x\tIs it alive?\tIs it sweet, or sour?\rcat\t5\t3\rCrème brûlée\t1\t4'],
    ['a name column that is not first', ',Is it alive?,Name,"Is it sweet, or sour?"\n,1,cat,0\n,0,Crème brûlée,1'],
    ['a JSON grid', JSON.stringify({ ...CLEAN, answers: [[true, 'no'], '01'] })],
    ['JSON ratings', JSON.stringify({ Objects: CLEAN.objects, Questions: CLEAN.questions, Ratings: ['41', '35'] })],
    [
      'JSON by name',
      '{"cat": {"Is it alive?": true, "Is it sweet, or sour?": false}, "Crème brûlée": {"Is it sweet, or sour?": 1, "Is it alive?": 0}}',
    ],
    [
      'JSON records',
      '[{"Is it alive?": 1, "name": "cat", "Is it sweet, or sour?": 0}, {"name": "Crème brûlée", "Is it alive?": 0, "Is it sweet, or sour?": 1}]',
    ],
  ])('reads from %s', (_, text) => expect(readTable({ name: 'file', text })).toMatchObject(CLEAN));

  it.each([
    ['', /is empty/],
    ['cat\ndog\ncow', /has no columns/],
    ['cat,yes,no\ndog,no,no\ncow,no,no', /starts with answers/],
    [
      `${HEADER}\ncat,yes,maybe\ndog,no,no`,
      /row 2 \("cat"\) has "maybe" for "Is it sweet, or sour\?". Write yes or no/,
    ],
    [`${HEADER}\ncat,yes,no\n\ndog,,no`, /row 4 \("dog"\) has no answer for "Is it alive\?"/],
    [`${HEADER}\ncat,5,4\ndog,0,1`, /has "0" .* a rating from 1 to 5/],
    [`${HEADER}\ncat,1,0\ndog,0,2`, /has "2" .* yes or no/],
    [`${HEADER}\ncat,1,0,1\ndog,0,1`, /row 2 has 4 cells, and there are 3 columns/],
    ['{"objects": ["a", "b"], "questions": ["q"], "answers": ["1", "10"]}', /row 2 has more answers/],
    [`${HEADER}\ncat,1,0\n,0,1`, /row 3 has no object/],
    [`${HEADER}\ncat,1,0\nCat,0,1`, /row 3: the object "Cat" is there twice/],
    [`${HEADER}\n"cat,1,0\ndog,0,1`, /quotation mark is not closed/],
    [`${HEADER}\ncat,1,0`, /give at least 2/],
    [`${HEADER}\ncat\u001b[2J,1,0\ndog,0,1`, /one line of text/],
    [`${HEADER}\n${'cat,1,0\n'.repeat(1501)}`, /1501 objects.*Keep it to 1500/],
    ['{"objects": ["a", "b"], "questions": ["q"], "answers": ["1"]}', /2 objects and 1 rows/],
    ['[{"object": "cat"}, 2]', /row 2 is not an object/],
    ['{"cat": ', /not valid JSON/],
  ])('refuses bad file %#', (text, message) => expect(() => readTable({ name: 'file', text })).toThrow(message));

  it('is compared with another only where both have the object and the question', () => {
    const other = { objects: ['dog', 'CAT'], questions: ['is it alive', 'Is it big?'], answers: ['11', '01'] };
    expect(agreement(CLEAN, other)).toEqual({
      objects: 1,
      questions: 1,
      cells: { '11': 0, '10': 1, '01': 0, '00': 0 },
    });
  });

  it.runIf(available.data)('can be the 1,000 × 218 human ratings, which the scripted player mostly wins', async () => {
    const table = readTable({
      name: 'ratings',
      text: readFileSync(join(available.data.root, 'twentyq-ratings/ratings.json'), 'utf8'),
    });
    expect([table.objects.length, table.questions.length, new Set(table.answers).size]).toEqual([1000, 218, 1000]);
    expect(table.answers.join('').replaceAll('0', '')).toHaveLength(15225 + 26235);
    expect(await scriptedWins(settingsWith({ table }), 20)).toBeGreaterThanOrEqual(19);
  });
});
