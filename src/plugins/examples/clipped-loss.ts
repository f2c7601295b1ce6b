/**
 * Gymlet's own loss: PPO's clip with the dual clip, as a mean over tokens. Once a token's
 * ratio has moved far enough with its advantage, the token gets no more gradient.
 */
import { sum } from '../../core/arrays.ts';
import type { Action } from '../loss.ts';
import { stack, type Vector } from '../vectors.ts';

export const settings = { clipLow: 0.2, clipHigh: 0.2, dualClip: 3 };

export function loss(
  actions: Action[],
  { clipLow, clipHigh, dualClip }: typeof settings,
): Vector {
  const gains = actions.map(({ logprobs, oldLogprobs, advantage }) => {
    const ratio = logprobs.sub(oldLogprobs).exp();
    const bounded =
      advantage >= 0 ? ratio.clip(0, 1 + clipHigh) : ratio.clip(1 - clipLow, dualClip);
    return bounded.mul(advantage).sum();
  });
  const count = sum(actions.map(({ tokens }) => tokens.length));
  return stack(gains).sum().div(-count);
}
