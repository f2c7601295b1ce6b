/** Any text for a tiny model: a token for each word, digit and mark. "##" joins a reply's token to the one before. */
import { groupBy } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { spreadOver } from './set.ts';

const MAX_WORDS = 4000;
const COUNTED_TEXTS = 10_000;
/** Chinese and Japanese are written without spaces. */
const PIECE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}]+|\S/gu;

const promptPieces = (text: string): string => text.toLowerCase().match(PIECE)?.join(' ') ?? '';

const replyPieces = (text: string): string =>
  (text.match(/\S+/g) ?? []).map((word) => word.match(PIECE)!.join(' ##')).join(' ');

function commonest(texts: readonly string[], cut: (text: string) => string): string[] {
  const pieces = spreadOver(texts, COUNTED_TEXTS).flatMap((text) => cut(text).split(' '));
  return [...groupBy(pieces, (piece) => piece).values()].sort((a, b) => b.length - a.length).map(([piece]) => piece);
}

/** Its words are the commonest of these texts, which must come from training alone. */
export function pieceView(
  prompts: readonly string[],
  replies: readonly string[],
  choices: readonly string[] = [],
): CompactView {
  return {
    // Only a new model asks for them.
    get words() {
      const written = [...commonest(choices, replyPieces), ...commonest(replies, replyPieces)].slice(0, MAX_WORDS / 2);
      return [...new Set([...written, ...commonest(prompts, promptPieces)])].filter(Boolean).slice(0, MAX_WORDS);
    },
    observation: promptPieces,
    actions: (listed) => listed.map(replyPieces),
    spell: (pieces) => pieces.replace(/(^| )##/g, ''),
  };
}
