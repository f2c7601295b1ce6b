import fc from 'fast-check';
import { expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { alfworld } from '../../src/envs/alfworld/index.ts';
import { surveyedPieces, textView } from '../../src/envs/text-view.ts';
import { isPieceVocabulary, PieceTokenizer, tokenizerOf } from '../../src/models/piece-tokenizer.ts';
import { END, WordTokenizer } from '../../src/models/tokenizer.ts';
import { WordPrompter } from '../../src/prompting/word-prompter.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { vocabularyFor } from '../../src/training/policy.ts';

const PIECES = [' go', ' left', ' id', ' egg', ' eggplant', ' cabinet 1', ' cabinet 12', '猫'];
const tokenizer = PieceTokenizer.over(PIECES);
const fragment = fc.oneof(
  fc.constantFrom(...PIECES, ' ', '\n', '<act>', '</act>', '<unk>'),
  fc.string({ unit: 'grapheme' }),
);
const text = fc.array(fragment, { maxLength: 8 }).map((parts) => `x${parts.join('')}`);

it('reads and writes any text as it is, with no unknown or special token', () => {
  fc.assert(
    fc.property(text, (some) => {
      const ids = tokenizer.encode(some);
      expect(ids.filter((id) => id <= END)).toEqual([]);
      expect(tokenizer.decode(ids)).toBe(some);
    }),
  );
});

it('takes the longest piece, and gives a first word the token that it has later on', () => {
  const pieces = (some) => tokenizer.encode(some).map((id) => tokenizer.words[id]);
  expect(pieces('egg eggplant eggs cabinet 12 cabinet 13')).toEqual([
    'Ġegg',
    'Ġeggplant',
    'Ġegg',
    's',
    'ĠcabinetĠ12',
    'ĠcabinetĠ1',
    '3',
  ]);
  expect(pieces('')).toEqual([]);
});

it('lets a model choose each of any actions', () => {
  const prompter = new WordPrompter(textView({ pieces: PIECES }), tokenizer, { actions: 'constrained' });
  fc.assert(
    fc.property(
      fc.uniqueArray(text, { minLength: 1 }),
      (actions) => void expect(prompter.menu(actions).owners).toEqual([...actions.keys()]),
    ),
  );
});

it('tells a stored vocabulary of words from one of pieces, even if it has all the same tokens', () => {
  const asWords = WordTokenizer.over(tokenizer.words.slice(END + 1).toSorted()).words;
  expect([tokenizer.words, asWords].map(isPieceVocabulary)).toEqual([true, false]);
});

it('keeps the words and the common numbers of a survey, and the digits', () => {
  const episodes = range(4).map((i) => [`room 12, rare${'abcd'[i]}`, `id${i}${i}`]);
  const digits = range(10).map((digit) => ` ${digit}`);
  expect(
    surveyedPieces(episodes, [' yes'])
      .filter((piece) => !digits.includes(piece))
      .join('|'),
  ).toBe(' 12| id| rarea| rareb| rarec| rared| room| yes|,');
});

it('gives alfworld-zero-text every character of the game, and spells no word of it in bytes', () => {
  const config = presetConfig('alfworld-zero-text');
  const whole = tokenizerOf(vocabularyFor(config));
  const view = alfworld.view(config.env);
  const spelled = new Set();
  for (const seed of range(60)) {
    const [game, random] = [alfworld.create(config.env), new Random(seed)];
    const player = alfworld.scriptedPlayer(random, config.env);
    let seen = game.reset(alfworld.task(config.env, 'train', seed));
    for (let done = false, step = 0; !done && step < 30; step++) {
      const action = seed % 2 ? random.pick(seen.actions) : player(seen);
      for (const said of [view.observation(seen.text), ...view.actions([action])]) {
        const ids = whole.encode(said);
        expect(whole.decode(ids)).toBe(said);
        if (ids.some((id) => /^[a-zA-Z]$/.test(whole.words[id]))) spelled.add(said);
      }
      expect([view.observation(seen.text), view.actions([action])]).toEqual([seen.text, [action]]);
      ({ observation: seen, done } = game.step(action));
    }
  }
  expect([...spelled]).toEqual([]);
});
