/** Any text for a tiny model: a token for each word, digit and mark. "##" joins a reply's token to the one before. */
import type { CompactView } from '../../core/env.ts';
import { BYTE_WORDS, wordsOf } from '../../core/words.ts';

const MAX_WORDS = 4000;
/** A Chinese or Japanese character says as much as a short word. */
const PIECE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}]+|\S/gu;

const promptPieces = (text: string): string => text.toLowerCase().match(PIECE)?.join(' ') ?? '';

const replyPieces = (text: string): string =>
  (text.match(/\S+/g) ?? []).map((word) => word.match(PIECE)!.join(' ##')).join(' ');

/** The tokenizer finds these words again in a Thai sentence, which is one piece. */
export const promptWords = (text: string): string[] =>
  (text.toLowerCase().match(PIECE) ?? []).flatMap((piece) => (piece.length > 2 ? wordsOf(piece) : piece));

const replyWords = (text: string): string[] => replyPieces(text).split(' ');

function commonest(texts: readonly string[], cut: (text: string) => string[]): string[] {
  const counts = new Map<string, number>();
  for (const text of texts) for (const word of cut(text)) counts.set(word, (counts.get(word) ?? 0) + 1);
  counts.delete('');
  return [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word);
}

/** Where there are too many words, the rarest are spelled in bytes, so that all of them can be read and written. */
function vocabularyOf(prompts: readonly string[], replies: readonly string[], choices: readonly string[]): string[] {
  const written = [...new Set([...commonest(choices, replyWords), ...commonest(replies, replyWords)])];
  const read = commonest(prompts, promptWords);
  const all = new Set([...written, ...read]);
  if (all.size <= MAX_WORDS) return [...all];
  return [...new Set([...BYTE_WORDS, ...written.slice(0, MAX_WORDS / 2), ...read, ...written])].slice(0, MAX_WORDS);
}

/** Its words are the commonest of these texts, which must come from training alone. */
export function pieceView(
  prompts: readonly string[],
  replies: readonly string[],
  choices: readonly string[] = [],
): CompactView {
  let words: string[] | undefined;
  return {
    // Only a new model asks for them.
    get words() {
      return (words ??= vocabularyOf(prompts, replies, choices));
    },
    observation: promptPieces,
    actions: (listed) => listed.map(replyPieces),
    spell: (pieces) => pieces.replace(/(^| )##/g, ''),
  };
}
