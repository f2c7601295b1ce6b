/** How a stored model that has a vocabulary of words reads a plugin's or a server's text. New models use text-view.ts. */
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

const wordsIn = (text: string): string[] => text.match(/\S+/g) ?? [];

/** Runs of letters and single other characters. Each but the word's first starts with "##". */
function piecesOf(word: string, pattern = PIECE): string[] {
  const isJoined = word.startsWith(JOINED) && word !== JOINED;
  const pieces = word.slice(isJoined ? JOINED.length : 0).match(pattern) ?? [];
  return pieces.map((piece, i) => (isJoined || i > 0 ? JOINED + piece : piece));
}

const lettersOf = (piece: string): string[] => piecesOf(piece, /./gsu);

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
