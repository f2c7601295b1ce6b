import { sum } from '../core/arrays.ts';
import type { Config } from './config/config.ts';
import type { Outcome } from './evaluation.ts';
import type { History } from './files/checkpoint.ts';
import type { Metrics } from './metrics.ts';

type Spent = Record<'episodes' | 'steps', number>;

function spentIn(metrics: readonly Metrics[]): Spent {
  return {
    episodes: sum(metrics.map(({ episodes = 0 }) => episodes)),
    steps: sum(metrics.map(({ envSteps }) => envSteps)),
  };
}

/** From 0 to 1, by the iterations or by the budget, whichever is nearer its end. */
export function progressOf(
  { iterations, budget }: Config,
  metrics: readonly Metrics[],
  spent = spentIn(metrics),
): number {
  const shares = (['episodes', 'steps'] as const).map((unit) => (budget[unit] ? spent[unit] / budget[unit] : 0));
  return Math.min(1, Math.max(iterations ? metrics.length / iterations : 1, ...shares));
}

export function latestOutcome({ before, metrics, after }: History): Outcome | undefined {
  return after ?? metrics.findLast(({ heldOut }) => heldOut)?.heldOut ?? before;
}
