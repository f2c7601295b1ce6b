import { z } from 'zod';
import { revisionSchema } from '../algorithms/instructions/revision.ts';
import { sum } from '../core/arrays.ts';
import type { Config } from './config/config.ts';
import { outcomeSchema, type Outcome } from './evaluation.ts';
import { metricsSchema, type Metrics } from './metrics.ts';
import { validationSchema } from './validation.ts';

export const historySchema = z.object({
  warmSteps: z.int(),
  /** The name of the run whose weights it began with. */
  startedFrom: z.string().optional(),
  /** Of a chat model or a trained agent as the teacher. */
  teacherWins: z.int().optional(),
  /** These three are of a run with validation rows. Held-out success stands for the first and the last. */
  untrained: z.number().optional(),
  validation: validationSchema.optional(),
  baselines: z.object({ commonest: z.number(), wordCounts: z.number() }).optional(),
  before: outcomeSchema.optional(),
  metrics: z.array(metricsSchema),
  /** One for each iteration of a method that rewrites policies. */
  revisions: z.array(revisionSchema).optional(),
  after: outcomeSchema.optional(),
  seconds: z.number(),
});
/** What has happened so far, which also says what comes next. */
export type History = z.infer<typeof historySchema>;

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

/** The iteration of `latestOutcome`. */
export function latestMeasuredAt({ metrics, after }: History): number {
  return after ? metrics.length : (metrics.findLast(({ heldOut }) => heldOut)?.iteration ?? 0);
}
