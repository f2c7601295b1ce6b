import fc from 'fast-check';
import { expect, it } from 'vitest';
import { environmentNamed } from '../../src/envs/registry.ts';
import { WordTokenizer } from '../../src/models/tokenizer.ts';
import { WordPrompter } from '../../src/prompting/word-prompter.ts';
import { minimalConfig } from '../support/runs.ts';

const WORDS = ['go', 'left', 'id', 'take'];
const CHARACTERS = [...new Set(`0123456789${WORDS.join('')}`)];
/** As a stored model has them. */
const SPELLING = [...WORDS, ...CHARACTERS.flatMap((character) => [character, `##${character}`]), '<also>'];

function prompterFor(name, words) {
  const { env, rollout } = minimalConfig({ env: { name, described: { words } } });
  const view = environmentNamed(name).view(env);
  return new WordPrompter(view, WordTokenizer.over(view.words), rollout);
}

const fragment = fc.constantFrom(
  ...WORDS,
  ' ',
  '  ',
  '\t',
  '24',
  '9',
  '猫',
  '🙂',
  '##',
  '</act>',
  '<also>',
  '<unk>',
  'x'.repeat(9),
);
const action = fc.array(fragment, { minLength: 1, maxLength: 5 }).map((parts) => parts.join(''));
const actions = fc.uniqueArray(
  action.filter((text) => /\S/.test(text)),
  { minLength: 1, maxLength: 30 },
);

it.each(['plugin', 'openenv'])('lets a tiny model choose each of any actions in %s, whatever their order', (name) => {
  const prompter = prompterFor(name, SPELLING);
  fc.assert(
    fc.property(actions, (listed) => {
      const { choices, owners } = prompter.menu(listed);
      expect(owners).toEqual([...listed.keys()]);
      expect(new Set(choices.map(String)).size).toBe(listed.length);
      expect(prompter.menu(listed.toReversed()).choices).toEqual(choices.toReversed());
    }),
    { examples: [[['id2468', 'id2469']], [['go left', 'go  left']]] },
  );
});

it('spells a word alike where it is read and where it is chosen, within a bound', () => {
  const { view } = prompterFor('plugin', SPELLING);
  expect(view.observation('take id2468')).toBe('take id ##2 ##4 ##6 ##8');
  expect(view.actions(['id2468', 'go left', 'go  left'])).toEqual([
    'id ##2 ##4 ##6 ##8',
    'go left <also> 1',
    'go left',
  ]);
  expect(view.observation('0123456789'.repeat(9))).toBe('0 ##1 ##2 ##3 ##6 ##7 ##8 ##9');
  expect(view.observation('id2468 '.repeat(100)).split(' ')).toHaveLength(132);
});

it('leaves a stored vocabulary to read as it did', () => {
  const prompter = prompterFor('plugin', WORDS);
  expect(prompter.view.words).toEqual(WORDS);
  expect(prompter.menu(['id2468', 'id2469', 'go left'])).toEqual({ choices: [[0], [4, 5]], owners: [0, 2] });
});
