import { z } from 'zod';
import type { IterationResult } from '../algorithms/types.ts';
import { groupBy, mean, sum } from '../core/arrays.ts';
import type { Episode } from '../core/episode.ts';

export const outcomeSchema = z.object({ success: z.number(), byKind: z.record(z.string(), z.number()) });
export type Outcome = z.infer<typeof outcomeSchema>;

/** A row of metrics.jsonl. It holds no timings, so that equal runs give equal files. */
export const metricsSchema = z.object({
  iteration: z.int(),
  ...outcomeSchema.shape,
  envSteps: z.int(),
  zeroAdvantage: z.number().optional(),
  loss: z.number(),
  entropy: z.number(),
  kl: z.number().optional(),
  clipFraction: z.number(),
  gradNorm: z.number(),
  logprobGap: z.number(),
  tokens: z.int(),
  heldOut: outcomeSchema.optional(),
});
export type Metrics = z.infer<typeof metricsSchema>;

export function outcomeOf(episodes: readonly Episode[]): Outcome {
  const rate = (some: readonly Episode[]): number => mean(some.map(({ success }) => Number(success)));
  const kinds = [...groupBy(episodes, ({ task }) => task.kind)].sort(([a], [b]) => (a < b ? -1 : 1));
  return { success: rate(episodes), byKind: Object.fromEntries(kinds.map(([kind, some]) => [kind, rate(some)])) };
}

export function metricsOf(iteration: number, { episodes, credit, update }: IterationResult): Metrics {
  return {
    iteration,
    ...outcomeOf(episodes),
    envSteps: sum(episodes.map(({ steps }) => steps.length)),
    zeroAdvantage: credit && mean(credit.advantages.flat().map((advantage) => Number(Math.abs(advantage) < 1e-6))),
    ...update,
  };
}
