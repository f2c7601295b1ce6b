import Papa from 'papaparse';
import { mean } from '../../core/arrays.ts';
import { percent } from '../../core/format.ts';
import { ALL_METHOD_METRICS } from '../metrics.ts';
import type { FinishedRun } from './contenders.ts';
import type { PairedDifference } from './paired.ts';
import { rowLabel } from './plan.ts';
import type { BudgetUnit, Contender } from './results.ts';
import { estimate } from './statistics.ts';

interface Column {
  title: string;
  cell(values: number[]): string;
}

function withInterval(format: (value: number) => string): Column['cell'] {
  return (values) => {
    const { mean, margin } = estimate(values);
    return margin === undefined ? format(mean) : `${format(mean)} ± ${format(margin).replace('%', '')}`;
  };
}

export const rateWithInterval = withInterval(percent);
const numberWithInterval = withInterval((value) => value.toFixed(2));
const meanCount: Column['cell'] = (values) => Math.round(estimate(values).mean).toLocaleString('en');

const COLUMNS: Record<string, Column> = {
  score: { title: 'Score', cell: numberWithInterval },
  longestThird: { title: 'Longest third', cell: rateWithInterval },
  'pass@k': { title: 'pass@k', cell: rateWithInterval },
  modesCovered: { title: 'Modes covered', cell: numberWithInterval },
  answerEntropy: { title: 'Entropy', cell: numberWithInterval },
  ...Object.fromEntries(
    Object.entries(ALL_METHOD_METRICS)
      .filter(([, { inTable }]) => inTable !== false)
      .map(([name, { title, format }]) => [name, { title, cell: (values: number[]) => format(mean(values)) }]),
  ),
  rewritesKept: { title: 'Rewrites kept', cell: (values) => estimate(values).mean.toFixed(1) },
  iterations: { title: 'Iterations', cell: meanCount },
};

function measureNames(contenders: readonly Contender[]): string[] {
  const lists = contenders.flatMap(({ runs }) => runs.map(({ measures }) => Object.keys(measures)));
  return [...new Set(lists.toSorted((a, b) => b.length - a.length).flat())];
}

/** It shows pass@k for the largest k, and leaves the rest to the CSV. */
export function resultRows(contenders: readonly Contender[]): { header: string[]; rows: string[][] } {
  const names = measureNames(contenders);
  const lastPass = names.findLast((name) => name.startsWith('pass@'));
  const shown = Object.keys(COLUMNS)
    .map((name) => (name === 'pass@k' ? (lastPass ?? name) : name))
    .filter((name) => names.includes(name));
  const columnOf = (name: string): Column => COLUMNS[name] ?? { ...COLUMNS['pass@k'], title: name };
  return {
    header: ['', 'Success', 'By seed', ...shown.map((name) => columnOf(name).title)],
    rows: contenders.map(({ label, runs }) => {
      const valuesOf = (name: string): number[] => runs.flatMap(({ measures }) => measures[name] ?? []);
      const cells = shown.map((name) => (valuesOf(name).length ? columnOf(name).cell(valuesOf(name)) : '–'));
      return [label, rateWithInterval(valuesOf('success')), valuesOf('success').map(percent).join(', '), ...cells];
    }),
  };
}

const csv = (fields: string[], data: unknown[][]): string =>
  `${Papa.unparse([fields, ...data], { newline: '\n', escapeFormulae: true })}\n`;

/** A row per method and seed. */
export function resultsCsv(contenders: readonly Contender[]): string {
  const names = measureNames(contenders);
  return csv(
    ['method', 'seed', ...names],
    contenders.flatMap(({ label, runs }) =>
      runs.map(({ seed, measures }) => [label, seed, ...names.map((name) => measures[name])]),
    ),
  );
}

/** A row per method. The columns without a prefix are of final success. */
export function differencesCsv(differences: readonly PairedDifference[]): string {
  const numbers = ({ difference, low, high, p }: PairedDifference['final']): unknown[] => [difference, low, high, p];
  return csv(
    ['method', 'baseline', 'difference', 'low', 'high', 'p', 'areaDifference', 'areaLow', 'areaHigh', 'areaP', 'seeds'],
    differences.map(({ method, baseline, final, area }) => [
      ...[method, baseline],
      ...[final, area].flatMap(numbers),
      final.pairs,
    ]),
  );
}

/** A row per evaluation. */
export function curvesCsv(contenders: readonly Contender[], unit: BudgetUnit): string {
  return csv(
    ['method', 'seed', 'iteration', unit, 'success'],
    contenders.flatMap(({ label, runs }) =>
      runs.flatMap(({ seed, curve = [] }) => curve.map(({ iteration, x, y }) => [label, seed, iteration, x, y])),
    ),
  );
}

/** A row per number of each run's metrics.jsonl. */
export function metricsCsv(runs: readonly FinishedRun[]): string {
  return csv(
    ['method', 'seed', 'iteration', 'metric', 'value'],
    runs.flatMap((run) =>
      run.history.metrics.flatMap(({ iteration, ...row }) =>
        Object.entries(row)
          .filter(([, value]) => Number.isFinite(value))
          .map(([name, value]) => [rowLabel(run), run.config.seed, iteration, name, value]),
      ),
    ),
  );
}
