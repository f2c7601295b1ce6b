/** Unknown word; start of an episode; the agent's turn; end of an action. */
const SPECIAL_WORDS = ['<unk>', '<s>', '<act>', '</act>'];
export const [UNKNOWN, START, TURN, END] = SPECIAL_WORDS.keys();

/** A token per word, split at white space. */
export class WordTokenizer {
  readonly #ids: Map<string, number>;

  /** `words` is the whole vocabulary, special words first. */
  constructor(readonly words: readonly string[]) {
    this.#ids = new Map(words.map((word, id) => [word, id]));
  }

  static over(words: readonly string[]): WordTokenizer {
    return new WordTokenizer([...new Set([...SPECIAL_WORDS, ...words])]);
  }

  encode(text: string): number[] {
    return (text.match(/\S+/g) ?? []).map((word) => this.#ids.get(word) ?? UNKNOWN);
  }

  decode(ids: readonly number[]): string {
    return ids.map((id) => this.words[id]).join(' ');
  }
}
