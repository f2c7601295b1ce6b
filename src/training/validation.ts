/** What the validation rows say: when the warm start has settled, and which weights to keep. */
import { z } from 'zod';
import { environmentNamed } from '../envs/registry.ts';
import type { Config } from './config/config.ts';
import { policyKind } from './config/roles.ts';

/** The mean reward, unless only a judge or tests could give one, and the cross-entropy of the rows' answers, if they have any. */
const checkSchema = z.object({ step: z.int(), score: z.number().optional(), loss: z.number().optional() });
export type Check = z.infer<typeof checkSchema>;

export const validationSchema = z.object({
  warmStart: z.array(checkSchema),
  /** A step is an iteration here, and 0 is the warm start's weights. */
  learning: z.array(checkSchema),
  /** Where the run has ended with the weights of an earlier iteration. */
  wentBackTo: z.int().optional(),
});
export type Validation = z.infer<typeof validationSchema>;

/** A check costs about a sixth of the steps between two. */
const ROWS_BETWEEN_CHECKS = 5;
/** A tiny model's steps are cheap, and it goes on learning from the noise after its validation rows are all right. */
const FEWEST_STEPS_BETWEEN_CHECKS = { tiny: 50, pretrained: 10 };
/** The warm start ends after so many checks without progress, and after half as many steps again as the progress took. */
const PATIENCE = { checks: 4, share: 0.5 };
const LEAST_FALL_IN_LOSS = 0.005;

/** A chat policy has a validation of its own. */
export function validationTasksOf(config: Config): readonly { kind: string }[] {
  const { env } = config;
  return policyKind(config) === 'chat' ? [] : (environmentNamed(env.name).validationTasks?.(env) ?? []);
}

export function stepsBetweenChecks(config: Config): number {
  const steps = (ROWS_BETWEEN_CHECKS * validationTasksOf(config).length) / config.warmStart.episodes;
  return Math.max(FEWEST_STEPS_BETWEEN_CHECKS[config.pretrained.model ? 'pretrained' : 'tiny'], Math.ceil(steps));
}

const lead = (a: Check, b: Check): number => (a.score ?? 0) - (b.score ?? 0) || (b.loss ?? 0) - (a.loss ?? 0);

/** By score, and then by loss. Of equal ones it is the latest. */
export const bestOf = (checks: readonly Check[]): Check | undefined =>
  checks.reduce<Check | undefined>((best, next) => (best && lead(next, best) < 0 ? best : next), undefined);

export function hasSettled(checks: readonly Check[] = []): boolean {
  const record = { score: -Infinity, loss: Infinity, index: 0 };
  checks.forEach(({ score = 0, loss = 0 }, index) => {
    if (score > record.score) Object.assign(record, { score, index });
    if (loss < record.loss - LEAST_FALL_IN_LOSS) Object.assign(record, { loss, index });
  });
  const idle = checks.length - 1 - record.index;
  return idle >= PATIENCE.checks && checks.at(-1)!.step >= (1 + PATIENCE.share) * checks[record.index].step;
}
