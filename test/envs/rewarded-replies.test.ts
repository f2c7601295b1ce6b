/** Files whose replies were once paid wrongly, read and scored under the default settings. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { environmentNamed } from '../../src/envs/registry.ts';
import { contentOf, envOf, playThrough } from '../support/worlds.ts';

const r = String.raw;

async function played(name, text, reply, changes) {
  const [setting] = environmentNamed(name).content;
  const env = envOf({ name, [setting]: contentOf(setting, { 'rows.jsonl': text }), ...changes });
  return playThrough(env, env[setting].heldOut[0], [reply]);
}
const fixture = (name) => readFileSync(join(import.meta.dirname, `../fixtures/answers/${name}.jsonl`), 'utf8');
const jsonl = (records) => records.map((record) => JSON.stringify(record)).join('\n');

it.each([
  ['unit-power', r`\boxed{95 \text{ cm}^{2}}`, 0],
  ['unit-power', r`\boxed{28}`, 1],
  ['several-parts', r`\boxed{x < 2 \text{ or } x > 4}`, 0],
  ['negated', 'The answer is 45, not 54.', 0],
  ['negated', r`\boxed{53 \text{ or possibly } 54}`, 0],
  ['changed-number', 'Answer: negative 8', 0],
  ['changed-number', r`\boxed{8!}`, 0],
  ['changed-number', r`\boxed{n <= 8}`, 0],
  ['swapped-names', r`\boxed{x=2, y=7}`, 0],
  ['sentence-after', 'The answer is 39. I checked it twice.', 1],
  ['several-boxes', r`The roots are \boxed{-4} and \boxed{5}.`, 1],
  ['named-key', r`\boxed{(6, 4)}`, 1],
  ['same-relation', r`\boxed{x >= 7}`, 1],
  ['same-relation', r`\boxed{x \ge 7}`, 1],
  ['other-script', '答案是 17。', 1],
  ['other-script', r`\boxed{17个}`, 1],
  ['think-block', r`<think>Perhaps \boxed{48}. No.</think> The answer is 42.`, 0],
  ['think-block', r`<think>Perhaps \boxed{42}. No.</think> The answer is 48.`, 1],
  ['long-integer', r`\boxed{18446744073709551615}`, 0],
  ['worked-key', '28', 1],
  ['worked-key', '12', 0],
  ['exact-letter-a', '<answer>A, B</answer>', 0],
  ['exact-letter-a', '<answer>B</answer>', 1],
  ['exact-signs', 'n > 10', 0],
  ['grouped-number', '3000', 1],
])('in %s, both environments pay %j the reward %d', async (file, reply, reward) => {
  for (const name of ['maths', 'own-task']) {
    expect((await played(name, fixture(file), reply)).last.reward, name).toBe(reward);
  }
});

it.each([
  ['exact-signs', 'exact', 'n > 10', 0],
  ['grouped-number', 'exact', '3000', 1],
  ['worked-key', 'exact', '28', 1],
  ['number-part', 'contains', 'There are 2,500.', 0],
  ['unspaced-words', 'contains', '它是大熊猫。', 1],
  ['unspaced-words', 'overlap', '它是大熊猫。', 0.75],
  ['unspaced-words', 'length', '这种动物住在山里每天都要吃很多很多竹子'.repeat(6), 0],
  ['unspaced-words', 'length', '它是大熊猫。', 1],
])('in %s, %s pays %j the reward %d', async (file, rewards, reply, reward) => {
  expect((await played('own-task', fixture(file), reply, { rewards })).last.reward).toBeCloseTo(reward, 9);
});

describe('the default reward', () => {
  const paid = async (fields, reply, changes) =>
    (await played('own-task', jsonl(range(2).map((i) => ({ prompt: `Row ${'ab'[i]}`, ...fields }))), reply, changes))
      .last;
  const TRIP = { answer: { from: 'Oslo', to: 'Rome' } };
  const SENTENCE = { answer: 'Bees make honey from the nectar that they gather in spring.' };

  it.each([
    [{ answer: '1,250.75' }, 'It comes to 1250.750 in all.', 'numeric: 1.'],
    [{ answer: true }, 'Yes.', 'exact: 1.'],
    [{ answer: true }, 'No.', 'exact: 0.'],
    [{ answer: '$5' }, '€5', 'numeric: 0.'],
    [{ answer: 'Vitamin A' }, 'Vitamin', 'exact: 0.'],
    [{ answer: '2024-01-05' }, '2018', 'exact: 0.'],
    [TRIP, '{"to": "Rome", "from": "Oslo"}', 'exact: 1.'],
    [TRIP, '{"to": "Bern", "from": "Oslo"}', 'exact: 0 (wrong: "to").'],
    [SENTENCE, 'Bees make honey from nectar.', 'overlap: 0.67.'],
  ])('follows from the answer %j, for the reply %j', async (fields, reply, text) => {
    expect((await paid(fields, reply)).text).toBe(text);
  });

  it('leaves no other reward that pays for swapped fields', async () => {
    const { rewards } = await paid(TRIP, '{"from": "Rome", "to": "Oslo"}', { rewards: 'json,overlap,contains' });
    expect(rewards).toEqual([0, 0, 0]);
    expect(await paid(TRIP, '{"from": "Oslo", "to": "Bern"}', { rewards: 'json' })).toMatchObject({
      reward: 0.5,
      success: false,
    });
  });
});

describe.each([
  ['<=50K', '>50K'],
  ['B', 'B-'],
  ['spam', 'not spam'],
  ['card_lost', 'card-lost'],
  ['3.1', '3.10'],
])('the labels %j and %j', (...labels) => {
  const rows = jsonl(range(40).map((i) => ({ prompt: `Row ${i}`, answer: labels[i % 2] })));

  it.each(['auto', 'exact', 'numeric', 'contains', 'overlap', 'exact,length'])(
    'are offered, and only the right one earns %s',
    async (rewards) => {
      const env = envOf({ name: 'own-task', tasks: contentOf('tasks', { 'rows.jsonl': rows }), rewards });
      for (const question of env.tasks.heldOut) {
        for (const label of labels) {
          const { opening, last } = await playThrough(env, question, [label]);
          expect([opening.actions.length, last.rewards[0]]).toEqual([2, Number(label === question.answer)]);
        }
      }
    },
  );
});
