import type { Sequence } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import type { Reply } from '../core/learner.ts';
import { START, TURN } from '../models/tokenizer.ts';

/** The tokens that a transcript adds itself: before all else, and before each reply. */
interface Framing {
  start: readonly number[];
  cue: readonly number[];
  /** The setting to raise when a step does not fit. */
  contextSetting: string;
}

const WORD_FRAMING: Framing = { start: [START], cue: [TURN], contextSetting: 'model.context' };

/**
 * An episode as tokens: `start task cue action observation cue action …`. The sampler's prompts and the trainer's rows
 * are the same arrays, and sampled ids are appended as they are, never decoded and encoded again.
 */
export class Transcript {
  readonly sequences: Sequence[] = [];
  #opening: number[] = [];
  /** Each is `cue action observation`. */
  readonly #turns: number[][] = [];

  constructor(
    private readonly context: number,
    private readonly framing = WORD_FRAMING,
  ) {}

  /** Undefined before the first prompt. */
  get lastToken(): number | undefined {
    return this.sequences.at(-1)?.tokens.at(-1);
  }

  /** Adds an observation, and returns the prompt for the next action, with room for `replyTokens` after it. */
  prompt(observation: readonly number[], replyTokens: number): readonly number[] {
    const room = this.context - replyTokens - this.framing.cue.length;
    if (this.sequences.length === 0) {
      this.#opening = [...this.framing.start, ...observation];
      this.#startSequence(room);
    } else {
      this.#turns[this.#turns.length - 1].push(...observation);
      if (this.#current.tokens.length + observation.length > room) this.#startSequence(room);
      else this.#current.tokens.push(...observation);
    }
    this.#current.tokens.push(...this.framing.cue);
    return this.#current.tokens;
  }

  /** In a team, `step` counts the others' steps too. */
  answer({ tokens, targets }: Reply, step = this.#turns.length): void {
    const start = this.#current.tokens.length;
    const end = this.#current.tokens.push(...tokens);
    this.#current.replies.push({ step, start, end, targets });
    this.#turns.push([...this.framing.cue, ...tokens]);
  }

  get #current(): Sequence {
    return this.sequences[this.sequences.length - 1];
  }

  /** Keeps the task and the latest turns. It fills only half the room, so that cuts stay rare. */
  #startSequence(room: number): void {
    let first = Math.max(0, this.#turns.length - 1);
    let length = this.#opening.length + (this.#turns[first]?.length ?? 0);
    if (length > room) {
      const needed = this.context + length - room;
      throw new InputError(
        `One step needs ${needed} tokens, and ${this.framing.contextSetting} is ${this.context}. Train with a larger context.`,
      );
    }
    while (first > 0 && length + this.#turns[first - 1].length <= room / 2) length += this.#turns[--first].length;
    this.sequences.push({ tokens: [...this.#opening, ...this.#turns.slice(first).flat()], replies: [] });
  }
}
