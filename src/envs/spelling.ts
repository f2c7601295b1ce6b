/** For a tiny model in an environment whose words are known only from a sample of its episodes. */
import { groupBy } from '../core/arrays.ts';
import type { CompactView } from '../core/env.ts';

/** Comes before the number of an action that looks like another. A vocabulary without it is not spelled. */
const ALSO = '<also>';
const UNKNOWN = '<unk>';
/** A tokenizer gives these a meaning of its own. */
const RESERVED = /^<(unk|s|\/?act|also)>$/;
const JOINED = '##';
const PIECE = /[\p{L}\p{M}]+|./gsu;
/** Of one word. A longer one keeps both ends, so that a hash does not fill the context. */
const MAX_PIECES = 8;
/** What spelling may add to one observation, for the same reason. */
const MAX_EXTRA_TOKENS = 32;
const MAX_CHARACTERS = 500;
/** A word with digits that fewer episodes hold is taken for one of many, such as an order's number. */
const FEWEST_EPISODES = 4;

const wordsIn = (text: string): string[] => text.match(/\S+/g) ?? [];

/** Runs of letters and single other characters. Each but the word's first starts with "##". */
function piecesOf(word: string, pattern = PIECE): string[] {
  const isJoined = word.startsWith(JOINED) && word !== JOINED;
  const pieces = word.slice(isJoined ? JOINED.length : 0).match(pattern) ?? [];
  return pieces.map((piece, i) => (isJoined || i > 0 ? JOINED + piece : piece));
}

const lettersOf = (piece: string): string[] => piecesOf(piece, /./gsu);

/** The words of these episodes, given as their texts. Rare numbers are cut up, so that training teaches their pieces. */
export function surveyedWords(episodes: readonly (readonly string[])[]): string[] {
  const holders = groupBy(
    episodes.flatMap((texts) => [...new Set([...new Set(texts)].flatMap(wordsIn))]),
    (word) => word,
  );
  return [...holders].flatMap(([word, { length }]) =>
    length < FEWEST_EPISODES && /\d/.test(word) ? piecesOf(word) : word,
  );
}

/** The words, and what `spelledView` needs to spell others with their characters. */
export function withSpelling(words: readonly string[]): string[] {
  const characters = [...new Set(`0123456789${words.join('')}`)].slice(0, MAX_CHARACTERS);
  const letters = characters.flatMap((character) => [character, JOINED + character]);
  return [...new Set([...words, ...letters, ALSO])].sort();
}

/** Spells unknown words, and numbers the actions that would still look alike, so that each can be chosen. */
export function spelledView(view: CompactView): CompactView {
  if (!view.words.includes(ALSO)) return view;
  const known = new Set(view.words.filter((word) => !RESERVED.test(word)));

  function spelled(word: string): string[] {
    if (known.has(word)) return [word];
    const pieces = piecesOf(word).flatMap((piece) => (known.has(piece) ? piece : lettersOf(piece)));
    const kept = pieces.toSpliced(MAX_PIECES / 2, Math.max(0, pieces.length - MAX_PIECES));
    return kept.map((piece) => (known.has(piece) ? piece : UNKNOWN));
  }

  function spelledText(text: string, spareTokens = Infinity): string {
    const tokens = wordsIn(text).flatMap((word) => {
      const pieces = spelled(word);
      if (pieces.length - 1 > spareTokens) return UNKNOWN;
      spareTokens -= pieces.length - 1;
      return pieces;
    });
    return tokens.join(' ');
  }

  return {
    ...view,
    observation: (text) => spelledText(view.observation(text), MAX_EXTRA_TOKENS),
    actions(actions) {
      const forms = view.actions(actions).map((form) => spelledText(form));
      if (new Set(forms).size === forms.length) return forms;
      const alike = groupBy(actions.keys(), (i) => forms[i]);
      return forms.map((form, i) => {
        // By their text, so that the order of the list does not change which is which.
        const place = alike.get(form)!.filter((other) => actions[other] < actions[i]).length;
        return place === 0 ? form : [form, ALSO, ...String(place)].join(' ');
      });
    },
  };
}
