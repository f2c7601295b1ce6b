/**
 * GSPO (arXiv 2507.18071): an action has one ratio, the geometric mean of its tokens', and
 * is clipped as a whole. The bounds are the paper's.
 */
import { mean } from '../../core/arrays.ts';
import type { Action } from '../loss.ts';
import { stack, type Vector } from '../vectors.ts';

export const settings = { clipLow: 3e-4, clipHigh: 4e-4 };

export function loss(
  actions: Action[],
  { clipLow, clipHigh }: typeof settings,
): { loss: Vector; metrics: Record<string, number> } {
  const clipped: number[] = [];
  const gains = actions.map(({ logprobs, oldLogprobs, advantage }) => {
    const ratio = logprobs.sub(oldLogprobs).mean().exp();
    const gain = ratio.mul(advantage);
    const bounded = ratio.clip(1 - clipLow, 1 + clipHigh).mul(advantage);
    clipped.push(Number(bounded.values[0] < gain.values[0]));
    return gain.min(bounded);
  });
  return { loss: stack(gains).mean().neg(), metrics: { clippedActions: mean(clipped) } };
}
