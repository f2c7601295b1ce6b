import { BYTE_WORDS, HAS_UNSPACED } from '../core/words.ts';

/** Unknown word; start of an episode; the agent's turn; end of an action. */
export const SPECIAL_WORDS = ['<unk>', '<s>', '<act>', '</act>'];
export const [UNKNOWN, START, TURN, END] = SPECIAL_WORDS.keys();

/** Of a word in a script without spaces. */
const MAX_LETTERS = 24;
const SPACE = 0x20;

/** Of a tiny model. */
export interface Tokenizer {
  /** The whole vocabulary, special words first. */
  readonly words: readonly string[];
  encode(text: string): number[];
  /** For what the model reads, and need not write back. */
  encodePrompt(text: string): number[];
  decode(ids: readonly number[]): string;
}

/** A token per word, split at white space. */
export class WordTokenizer implements Tokenizer {
  readonly #ids: Map<string, number>;
  /** The id of each byte, if the vocabulary has them all. */
  readonly #bytes?: number[];

  constructor(readonly words: readonly string[]) {
    this.#ids = new Map(words.map((word, id) => [word, id]));
    if (BYTE_WORDS.every((byte) => this.#ids.has(byte))) this.#bytes = BYTE_WORDS.map((byte) => this.#ids.get(byte)!);
  }

  static over(words: readonly string[]): WordTokenizer {
    return new WordTokenizer([...new Set([...SPECIAL_WORDS, ...words])]);
  }

  encode(text: string): number[] {
    const ids: number[] = [];
    for (const word of text.match(/\S+/g) ?? []) {
      const id = this.#ids.get(word);
      if (id === undefined) for (const part of this.#spelled(word)) ids.push(part);
      else ids.push(id);
    }
    return ids;
  }

  /** A sentence without spaces is cut into the longest words that are known. */
  encodePrompt(text: string): number[] {
    if (!HAS_UNSPACED.test(text)) return this.encode(text);
    const runs = text.match(/\S+/g)!;
    return this.encode(
      runs.flatMap((run) => (this.#ids.has(run) || !HAS_UNSPACED.test(run) ? run : this.#cut(run))).join(' '),
    );
  }

  decode(ids: readonly number[]): string {
    if (!this.#bytes) return ids.map((id) => this.words[id]).join(' ');
    const bytes = ids.flatMap((id) => {
      const byte = this.#bytes!.indexOf(id);
      return byte >= 0 ? byte : [SPACE, ...new TextEncoder().encode(this.words[id])];
    });
    return new TextDecoder().decode(new Uint8Array(bytes)).trim();
  }

  #spelled(word: string): number[] {
    return this.#bytes ? [SPACE, ...new TextEncoder().encode(word)].map((byte) => this.#bytes![byte]) : [UNKNOWN];
  }

  /** It needs no dictionary, so a stored model reads the same words in every browser. */
  #cut(sentence: string): string[] {
    const words = [''];
    for (let at = 0; at < sentence.length;) {
      let end = Math.min(sentence.length, at + MAX_LETTERS);
      while (end > at && !this.#ids.has(sentence.slice(at, end))) end--;
      if (end > at) words.push(sentence.slice(at, end), '');
      else words[words.length - 1] += sentence[at];
      at = Math.max(end, at + 1);
    }
    return words;
  }
}
