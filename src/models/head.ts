/** The matrix that gives logits. Of a large frozen one, only the rows of the tokens that are allowed are computed. */
import { renumber } from '../core/arrays.ts';
import type { Arena } from '../kernels/device.ts';
import { dense, type Model, type Projection } from './model.ts';
import { embed } from './operations.ts';

export const LOGIT_BYTES = 32 * 2 ** 20;
/** Past this, the rows that are picked out might not fit a binding. */
const MAX_PICKED_TOKENS = 4096;

/** Logits exist for this many positions at a time. */
export const logitRows = (columns: number): number => Math.max(1, Math.floor(LOGIT_BYTES / (4 * columns)));

interface Head {
  head: Projection;
  /** The lists as columns of the logits, where those are not the tokens themselves. */
  columns?: number[][];
}

/** `lists` has every token whose logit will be read. Without it, all are. */
export function headFor(arena: Arena, { head }: Model, lists?: readonly (readonly number[])[]): Head {
  if (!lists || head.pieces[0].gradient) return { head };
  const columnOf = new Map<number, number>();
  const columns = lists.map((list) => renumber(list, columnOf));
  if (columnOf.size > MAX_PICKED_TOKENS) return { head };
  return { head: dense({ values: embed(arena, head, arena.ints([...columnOf.keys()])) }, head.inputs), columns };
}
