/** Where a run is in its curriculum. It follows from the metrics alone, so a resumed run is where it was. */
import { groupBy, mean, sum } from '../core/arrays.ts';
import type { RunState } from '../core/env.ts';
import type { Config } from './config/config.ts';
import { writeChange } from './config/edits.ts';
import { RECENT_ITERATIONS, type StageSettings } from './config/stage-settings.ts';
import type { Metrics } from './metrics.ts';

/** Those of the stage that the last row belongs to. */
export function rowsOfLastStage(metrics: readonly Metrics[]): Metrics[] {
  return metrics.slice(metrics.findLastIndex(({ stage }) => stage !== metrics.at(-1)!.stage) + 1);
}

function isOver({ steps, success }: StageSettings, rows: readonly Metrics[]): boolean {
  if (steps > 0 && sum(rows.map(({ envSteps }) => envSteps)) >= steps) return true;
  const recent = rows.slice(-RECENT_ITERATIONS).map((row) => row.success);
  return success > 0 && recent.length === RECENT_ITERATIONS && mean(recent) >= success;
}

/** Of the next iteration, from 1. One more than the curriculum lists stands for the config's own settings. */
export function nextStage({ curriculum }: Config, metrics: readonly Metrics[]): number {
  const stage = metrics.at(-1)?.stage ?? 1;
  return stage <= curriculum.length && isOver(curriculum[stage - 1], rowsOfLastStage(metrics)) ? stage + 1 : stage;
}

export function runStateOf(metrics: readonly Metrics[], progress: number): RunState {
  const rates = metrics.slice(-RECENT_ITERATIONS).flatMap(({ byKind }) => Object.entries(byKind));
  const kinds = [...groupBy(rates, ([kind]) => kind)];
  return {
    progress,
    success: Object.fromEntries(kinds.map(([kind, own]) => [kind, mean(own.map(([, rate]) => rate))])),
  };
}

/** The first row of each stage after the first. */
export function stageStarts(metrics: readonly Metrics[]): Metrics[] {
  return metrics.filter(({ stage }, i) => i > 0 && stage !== metrics[i - 1].stage);
}

export function describeStage({ curriculum }: Config, stage: number): string {
  const changes = Object.entries(curriculum[stage - 1]?.set ?? {}).map(writeChange);
  return `Stage ${stage} of ${curriculum.length + 1}: ${changes.join(', ') || 'the run’s own settings'}`;
}
