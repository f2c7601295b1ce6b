/**
 * The clipped loss on only those tokens of a minibatch where the policy is least sure
 * (arXiv 2506.01939).
 */
import type { Action } from '../loss.ts';
import { stack, type Vector } from '../vectors.ts';

export const settings = { share: 0.2, clip: 0.2 };

export function loss(
  actions: Action[],
  { share, clip }: typeof settings,
): { loss: Vector; metrics: Record<string, number> } {
  const all = actions.flatMap(({ entropies }) => entropies.values).sort((a, b) => b - a);
  const threshold = all[Math.ceil(share * all.length) - 1];
  const gains = actions.map(({ logprobs, oldLogprobs, entropies, advantage }) => {
    const ratio = logprobs.sub(oldLogprobs).exp();
    const gain = ratio.mul(advantage).min(ratio.clip(1 - clip, 1 + clip).mul(advantage));
    return gain.mul(entropies.values.map((entropy) => Number(entropy >= threshold))).sum();
  });
  const kept = all.filter((entropy) => entropy >= threshold).length;
  return { loss: stack(gains).sum().div(-kept), metrics: { threshold } };
}
