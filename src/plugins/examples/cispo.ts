/**
 * CISPO (arXiv 2506.13585): the ratio is a capped weight with no gradient of its own, so
 * no token is ever dropped from an update.
 */
import { sum } from '../../core/arrays.ts';
import type { Action } from '../loss.ts';
import { stack, type Vector } from '../vectors.ts';

export const settings = { maxRatio: 5 };

export function loss(actions: Action[], { maxRatio }: typeof settings): Vector {
  const gains = actions.map(({ logprobs, oldLogprobs, advantage }) => {
    const weights = logprobs.sub(oldLogprobs).exp().min(maxRatio).detach();
    return logprobs.mul(weights).mul(advantage).sum();
  });
  const count = sum(actions.map(({ tokens }) => tokens.length));
  return stack(gains).sum().div(-count);
}
