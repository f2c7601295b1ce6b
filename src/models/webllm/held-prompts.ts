/** Which tokens a paged KV cache holds: one sequence for each speaker, so that speakers who take turns keep theirs. */
import { sum } from '../../core/arrays.ts';
import { commonPrefix } from '../passes.ts';

/** WebLLM fixes this size. */
const PAGE_TOKENS = 16;

export interface PagedCache {
  /** The tokens that all sequences share. */
  capacity: number;
  add(id: number): void;
  remove(id: number): void;
  pop(id: number, count: number): void;
}

interface Sequence {
  id: number;
  tokens: number[];
}

const pagesFor = (tokens: number): number => Math.ceil(tokens / PAGE_TOKENS);

export class HeldPrompts {
  /** The least recently used comes first. */
  readonly #sequences = new Map<string, Sequence>();
  /** WebLLM has made sequence 0 itself. */
  #nextId = 1;
  #current!: Sequence;

  constructor(private readonly cache: PagedCache) {}

  get currentId(): number {
    return this.#current.id;
  }

  /** Takes the speaker's sequence back to where the prompt leaves it, and returns how many tokens remain. */
  rewind(speaker: string, prompt: readonly number[]): number {
    this.#current = this.#sequences.get(speaker) ?? this.#add();
    this.#sequences.delete(speaker);
    this.#sequences.set(speaker, this.#current);
    // The last token is always read, for its logits.
    const kept = Math.min(commonPrefix(this.#current.tokens, prompt), prompt.length - 1);
    this.#cut(this.#current, kept);
    return kept;
  }

  /** Call before the tokens go through the model. The others give up only as many pages as are lacking. */
  append(tokens: readonly number[]): void {
    this.#current.tokens.push(...tokens);
    const used = sum([...this.#sequences.values()].map((sequence) => pagesFor(sequence.tokens.length)));
    let lacking = used - pagesFor(this.cache.capacity);
    for (const [speaker, sequence] of this.#sequences) {
      if (lacking <= 0) break;
      const pages = pagesFor(sequence.tokens.length);
      if (pages > lacking) {
        this.#cut(sequence, (pages - lacking) * PAGE_TOKENS);
      } else {
        this.cache.remove(sequence.id);
        this.#sequences.delete(speaker);
      }
      lacking -= pages;
    }
  }

  #add(): Sequence {
    this.cache.add(this.#nextId);
    return { id: this.#nextId++, tokens: [] };
  }

  #cut({ id, tokens }: Sequence, length: number): void {
    this.cache.pop(id, tokens.splice(length).length);
  }
}
