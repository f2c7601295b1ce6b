/** The files that a finished comparison leaves. */
import { groupBy } from '../../core/arrays.ts';
import { markdownTable } from '../../core/format.ts';
import { stallOf } from '../stalls.ts';
import { curvesSvg } from './chart.ts';
import { unitOf, type FinishedRun } from './contenders.ts';
import { configDifferences } from './differences.ts';
import { rowLabel, type PlannedRun } from './plan.ts';
import type { Contender } from './results.ts';
import { curvesCsv, metricsCsv, resultsCsv, resultsTable } from './tables.ts';

export const REPORT_FILES = ['results.md', 'results.csv', 'curves.csv', 'curves.svg', 'metrics.csv'] as const;

/** A setting may hold any text. */
const asCell = (text: string): string => text.replace(/\p{Cc}+/gu, ' ').replace(/[\\|<`[]/g, '\\$&');

function differencesTable(runs: readonly PlannedRun[]): string {
  const { labels, rows } = configDifferences(runs);
  if (rows.length === 0) return '';
  const cells = rows.map(({ path, values }) => [path, ...values].map(asCell));
  return `\nThe methods differ in these settings, and in no other.\n\n${markdownTable(['Setting', ...labels], cells)}`;
}

/** One for each method that had a run which ended without learning. */
function stallNotes(runs: readonly FinishedRun[]): string {
  const notes = [...groupBy(runs, rowLabel)].flatMap(([label, own]) => {
    const stalls = own.flatMap(({ config, history }) => stallOf(config, history.metrics, true) ?? []);
    return stalls.length > 0
      ? `\n${asCell(label)}, in ${stalls.length} of ${own.length} runs. ${stalls[0].message}\n`
      : [];
  });
  return notes.join('');
}

export function reportOf(
  runs: readonly FinishedRun[],
  contenders: readonly Contender[],
): Record<(typeof REPORT_FILES)[number], string> {
  const [{ config }] = runs;
  const unit = unitOf(config);
  const caption = `Held-out results after ${config.budget[unit].toLocaleString('en')} ${unit}. ± is a 95% confidence interval over seeds.`;
  return {
    'results.md': `${resultsTable(contenders)}\n${caption}\n${stallNotes(runs)}${differencesTable(runs)}`,
    'results.csv': resultsCsv(contenders),
    'curves.csv': curvesCsv(contenders, unit),
    'curves.svg': curvesSvg(contenders, unit),
    'metrics.csv': metricsCsv(runs),
  };
}
