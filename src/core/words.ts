/** What a word is, in scripts with spaces and without. */
import { range } from './arrays.ts';

/** Chinese, Japanese, Thai, Lao, Khmer and Burmese put no spaces between words. This goes in a character class. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
export const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, 'u');

/** A vocabulary that has these spells every other word in UTF-8, as SentencePiece's byte fallback does. */
export const BYTE_WORDS = range(256).map((byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);

let segmenter: Intl.Segmenter | undefined;

/** Text between spaces, cut further by a dictionary where its script has no spaces. */
export function wordsOf(text: string): string[] {
  return (text.match(/\S+/g) ?? []).flatMap((run) => {
    if (!HAS_UNSPACED.test(run)) return run;
    segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
    return [...segmenter.segment(run)].flatMap(({ segment, isWordLike }) => (isWordLike ? segment : []));
  });
}

/** The different runs of letters and digits in a text, in lower case and without its punctuation. */
export const termsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
