/** A tiny model's tokenizer for any text. hugging-face.ts stores it as byte-level WordPiece, which gives the same ids. */
import { range } from '../core/arrays.ts';
import { SPECIAL_WORDS, WordTokenizer, type Tokenizer } from './tokenizer.ts';

const isPrintable = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
const UNPRINTABLE = range(256).filter((byte) => !isPrintable(byte));
/** GPT-2's character for each byte, as Hugging Face's byte-level files write them. */
const BYTES = range(256).map((byte) => String.fromCharCode(isPrintable(byte) ? byte : 256 + UNPRINTABLE.indexOf(byte)));
const BYTE_OF = new Map(BYTES.map((character, byte) => [character, byte]));

const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);

const spelled = (piece: string): string => Array.from(bytesOf(piece), (byte) => BYTES[byte]).join('');

/** A trie of bytes. */
interface Node {
  id?: number;
  next: Map<number, Node>;
}

/** Takes the longest known piece each time. Every byte is a piece, so nothing is unknown. */
export class PieceTokenizer implements Tokenizer {
  readonly #root: Node = { next: new Map() };
  readonly #bytes: number[][];

  /** `words` is the whole vocabulary: the special words, the bytes, and then longer pieces. */
  constructor(readonly words: readonly string[]) {
    this.#bytes = words.map((word) => [...word].map((character) => BYTE_OF.get(character)!));
    for (let id = SPECIAL_WORDS.length; id < words.length; id++) {
      let node = this.#root;
      for (const byte of this.#bytes[id]) {
        if (!node.next.has(byte)) node.next.set(byte, { next: new Map() });
        node = node.next.get(byte)!;
      }
      node.id = id;
    }
  }

  /** A piece that begins a word includes the space before it. */
  static over(pieces: readonly string[]): PieceTokenizer {
    return new PieceTokenizer([...new Set([...SPECIAL_WORDS, ...BYTES, ...pieces.map(spelled)])]);
  }

  /** Of pieces that it has. */
  idsOf(pieces: readonly string[]): number[] {
    const ids = new Map(this.words.map((word, id) => [word, id]));
    return pieces.map((piece) => ids.get(spelled(piece))!);
  }

  /** A text gets a space in front, so that its first word is the same piece as anywhere else. */
  encode(text: string): number[] {
    const bytes = bytesOf(text === '' || text.startsWith(' ') ? text : ` ${text}`);
    const ids: number[] = [];
    for (let end = 0; end < bytes.length;) {
      let id = 0;
      let node: Node | undefined = this.#root;
      for (let at = end; (node = node.next.get(bytes[at++]));) {
        if (node.id === undefined) continue;
        id = node.id;
        end = at;
      }
      ids.push(id);
    }
    return ids;
  }

  encodePrompt(text: string): number[] {
    return this.encode(text);
  }

  decode(ids: readonly number[]): string {
    return new TextDecoder().decode(new Uint8Array(ids.flatMap((id) => this.#bytes[id]))).replace(/^ /, '');
  }
}

/** No vocabulary of words has the bytes in this place and order. */
export const isPieceVocabulary = (words: readonly string[]): boolean =>
  BYTES.every((byte, i) => words[SPECIAL_WORDS.length + i] === byte);

export const tokenizerOf = (words: readonly string[]): Tokenizer =>
  isPieceVocabulary(words) ? new PieceTokenizer(words) : new WordTokenizer(words);
