/** What a lesson shows of its experiment. A recording and a live run are made by the same code. */
import type { Revision } from '../algorithms/instructions/revision.ts';
import type { ShownReview } from '../algorithms/method.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { contendersOf, unitOf, type FinishedRun, type ScriptedOutcomes } from '../training/comparison/contenders.ts';
import { planRuns, type PlannedRun } from '../training/comparison/plan.ts';
import type { BudgetUnit, Contender } from '../training/comparison/results.ts';
import { changedConfig } from '../training/comparison/sweep.ts';
import type { Change } from '../training/config/edits.ts';
import { presetConfig } from '../training/config/presets.ts';
import { latestOutcome } from '../training/history.ts';
import type { CreditedEpisode } from '../training/inspect/sample-group.ts';
import type { Lesson } from './lessons.ts';

/** From an iteration of the first method's first run. */
export interface Sample {
  iteration: number;
  group: CreditedEpisode[];
  reviews?: ShownReview[];
}

export interface Results {
  unit: BudgetUnit;
  contenders: Contender[];
  sample?: Sample;
  revisions?: Revision[];
  /** Each method's probabilities, on the first seed. */
  policies: { label: string; policy: number[] }[];
}

export interface Recording extends Results {
  command: string;
  /** The device, and any chat model. */
  madeWith: string;
}

/** `further` names a chat model, for a lesson that needs one. */
export function lessonRuns({ experiment }: Lesson, seeds: number[], further: Change[] = []): PlannedRun[] {
  const methods = experiment.algorithms.map((name) => ({
    label: algorithmNamed(name).title,
    base: changedConfig(presetConfig(experiment.preset, name), [
      ...Object.entries(experiment.changes ?? {}),
      ...further,
    ]),
    changes: [],
  }));
  return planRuns(methods, seeds, {}, changedConfig);
}

/** Without a measure of interest, the latest. */
export function betterSample({ interest }: Lesson, kept: Sample | undefined, next: Sample): Sample {
  if (!kept || !interest) return next;
  return interest(next.group, next.iteration) > interest(kept.group, kept.iteration) ? next : kept;
}

export function resultsOf(runs: readonly FinishedRun[], scripted?: ScriptedOutcomes, sample?: Sample): Results {
  const [{ config, history }] = runs;
  const policies = runs.flatMap(({ label, config: { seed }, history: own }) => {
    const policy = latestOutcome(own)?.policy;
    return policy && seed === config.seed ? { label, policy } : [];
  });
  const unit = unitOf(config);
  return { unit, contenders: contendersOf(runs, unit, scripted), sample, revisions: history.revisions, policies };
}
