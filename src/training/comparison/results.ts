/** What a comparison reads from its finished runs. */
import { mean, sum } from '../../core/arrays.ts';
import type { Config } from '../config/config.ts';
import type { Outcome } from '../evaluation.ts';
import { latestOutcome, type History } from '../history.ts';
import { methodMetrics, ownMetrics, rolloutMetrics, seriesOf, type Metrics } from '../metrics.ts';
import type { Point } from './statistics.ts';

export type BudgetUnit = 'steps' | 'episodes';

/** By name, in the order to show them. */
export type Measures = Record<string, number>;

/** A row of the table: a method, the warm start or the scripted player. */
export interface Contender {
  label: string;
  runs: { seed: number; measures: Measures; curve?: (Point & { iteration: number })[] }[];
}

function measured(measures: Record<string, number | undefined>): Measures {
  return Object.fromEntries(
    Object.entries(measures).filter((entry): entry is [string, number] => entry[1] !== undefined),
  );
}

export function outcomeMeasures({
  success,
  score,
  byLength,
  passAtK = {},
  modesCovered,
  answerEntropy,
}: Outcome): Measures {
  const passes = Object.entries(passAtK).filter(([k]) => k !== '1');
  return measured({
    success,
    score,
    longestThird: byLength?.long,
    ...Object.fromEntries(passes.map(([k, rate]) => [`pass@${k}`, rate])),
    modesCovered,
    answerEntropy,
  });
}

const spentOn = (metrics: Metrics, unit: BudgetUnit): number =>
  unit === 'steps' ? metrics.envSteps : metrics.episodes!;

/** Metrics are means over the whole run. One that is under way counts with its latest evaluation. */
export function runMeasures(config: Config, history: History): Measures {
  const { metrics, seconds, revisions } = history;
  const meansOf = (names: string[]): Measures =>
    Object.fromEntries(
      names.flatMap((name) => {
        const values = seriesOf(metrics, name);
        return values.length ? [[name, mean(values)]] : [];
      }),
    );
  const declared = methodMetrics(config);
  const tabled = Object.keys(declared).filter((name) => declared[name].inTable !== false);
  return measured({
    ...outcomeMeasures(latestOutcome(history)!),
    ...meansOf(tabled),
    rewritesKept: revisions?.filter(({ kept }) => kept).length,
    iterations: metrics.length,
    episodes: sum(metrics.map((row) => spentOn(row, 'episodes'))),
    steps: sum(metrics.map((row) => spentOn(row, 'steps'))),
    seconds,
    ...meansOf(Object.keys({ ...declared, ...rolloutMetrics(config), ...ownMetrics(config, metrics) })),
  });
}

/** Held-out success against the budget spent. */
export function learningCurve(
  { before, metrics, after }: Partial<Record<'before' | 'after', Pick<Outcome, 'success'>>> & Pick<History, 'metrics'>,
  unit: BudgetUnit,
): (Point & { iteration: number })[] {
  let x = 0;
  const points = metrics.flatMap((row) => {
    x += spentOn(row, unit);
    const outcome = (row === metrics.at(-1) && after) || row.heldOut;
    return outcome ? { iteration: row.iteration, x, y: outcome.success } : [];
  });
  return [{ iteration: 0, x: 0, y: before!.success }, ...points];
}
