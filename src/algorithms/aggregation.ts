import { sum } from '../core/arrays.ts';
import type { LossSettings } from './settings.ts';

/**
 * The weight of each token in the loss, per reply. `lengths` counts the tokens that are trained on, for all replies of an
 * optimiser step. A reply with none stays out of every divisor.
 */
export function tokenWeights(
  lengths: readonly number[],
  aggregation: LossSettings['aggregation'],
  maxReplyTokens: number,
): number[] {
  const tokens = sum(lengths);
  const replies = lengths.filter((length) => length > 0).length;
  const divisors = {
    'token-mean': () => tokens,
    'seq-mean-token-mean': (length: number) => replies * length,
    'seq-mean-token-sum': () => replies,
    'seq-mean-token-sum-norm': () => replies * maxReplyTokens,
  };
  return lengths.map((length) => (length > 0 ? 1 / divisors[aggregation](length) : 0));
}
