import { z } from 'zod';
import type { IterationResult } from '../algorithms/method.ts';
import { sum } from '../core/arrays.ts';
import type { Episode } from '../core/episode.ts';
import { outcomeOf, outcomeSchema } from './evaluation.ts';

/** A row of metrics.jsonl. It holds no timings, so that equal runs give equal files. */
export const metricsSchema = z.object({
  iteration: z.int(),
  ...outcomeSchema.pick({ success: true, byKind: true }).shape,
  episodes: z.int().optional(),
  envSteps: z.int(),
  zeroAdvantage: z.number().optional(),
  contradictoryActions: z.number().nullable().optional(),
  repeatedSteps: z.int().optional(),
  sampleUtilisation: z.number().optional(),
  loss: z.number(),
  entropy: z.number(),
  kl: z.number().optional(),
  valueLoss: z.number().optional(),
  stateLoss: z.number().optional(),
  inverseLoss: z.number().optional(),
  successorLoss: z.number().optional(),
  refinedShare: z.number().optional(),
  creditsParsed: z.number().optional(),
  calls: z.int().optional(),
  clipFraction: z.number(),
  gradNorm: z.number(),
  logprobGap: z.number(),
  tokens: z.int(),
  heldOut: outcomeSchema.optional(),
});
export type Metrics = z.infer<typeof metricsSchema>;

/** `played` is all that the policy played, kept or not. `spent` is what counts against the budget. */
export function metricsOf(
  iteration: number,
  { diagnostics, update }: IterationResult,
  played: readonly Episode[],
  spent: readonly Episode[],
): Metrics {
  return {
    iteration,
    ...outcomeOf(played),
    episodes: spent.length,
    envSteps: sum(spent.map(({ steps }) => steps.length)),
    ...diagnostics,
    ...update,
  };
}
