/**
 * DPO's logistic loss (arXiv 2305.18290) on every two episodes of a group, of which the one
 * with the larger advantage is preferred. The reference is the policy that played them.
 */
import { groupBy, mean } from '../../core/arrays.ts';
import type { Action } from '../loss.ts';
import { stack, type Vector } from '../vectors.ts';

export const settings = { beta: 0.1 };

export function loss(actions: Action[], { beta }: typeof settings): Vector | number {
  const episodes = [...groupBy(actions, ({ episode }) => episode).values()].map((own) => ({
    group: own[0].group,
    advantage: mean(own.map(({ advantage }) => advantage)),
    logRatio: stack(own.map((one) => one.logprobs.sub(one.oldLogprobs).sum())).sum(),
  }));
  const margins = episodes.flatMap((better) =>
    episodes
      .filter(({ group }) => group === better.group)
      .filter(({ advantage }) => advantage < better.advantage - 1e-6)
      .map((worse) => better.logRatio.sub(worse.logRatio)),
  );
  if (margins.length === 0) return 0;
  return stack(margins).mul(-beta).exp().add(1).log().mean();
}
