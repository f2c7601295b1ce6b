import { z } from 'zod';
import { Kept } from '../state/kept.svelte.ts';

const schema = z.object({ key: z.string(), seed: z.int().min(0), seat: z.int(), actions: z.array(z.string()) });
type Progress = z.infer<typeof schema>;

/** The same for everybody, so that a class can play one task together. */
const FIRST_SEED = 2;

/** A game under way, which survives a reload. Moves that were made under another key are not its own. */
export class Moves {
  readonly #fresh: Progress;

  constructor(
    private readonly kept: Kept<Progress | null>,
    key: string,
    seat: number,
  ) {
    this.#fresh = { key, seed: FIRST_SEED, seat, actions: [] };
  }

  /** Of the held-out task. */
  get seed(): number {
    return this.#progress.seed;
  }

  /** Which agent of a team makes these moves, while the script plays the others. -1 is all of them. */
  get seat(): number {
    return this.#progress.seat;
  }

  get actions(): string[] {
    return this.#progress.actions;
  }

  add(action: string): void {
    this.#change({ actions: [...this.actions, action] });
  }

  undo(): void {
    this.#change({ actions: this.actions.slice(0, -1) });
  }

  restart(seat = this.seat): void {
    this.#change({ seat, actions: [] });
  }

  nextTask(): void {
    this.#change({ seed: Math.floor(Math.random() * 1e6), actions: [] });
  }

  get #progress(): Progress {
    const { current } = this.kept;
    return current?.key === this.#fresh.key ? current : this.#fresh;
  }

  #change(change: Partial<Progress>): void {
    this.kept.current = { ...this.#progress, ...change };
  }
}

const byHand = new Kept<Progress | null>('moves by hand', schema.nullable(), null, { perTab: true });
const asked = new Kept<Progress | null>('moves of an agent', schema.nullable(), null, { perTab: true });

export const handMoves = (key: string): Moves => new Moves(byHand, key, 0);

export const askedMoves = (runId: string): Moves => new Moves(asked, runId, -1);
