/** The files that a finished comparison leaves. */
import { groupBy } from '../../core/arrays.ts';
import { markdownTable } from '../../core/format.ts';
import { zipOf } from '../../core/zip.ts';
import { withoutLocalPaths } from '../config/local-paths.ts';
import { unitRatioNote } from '../config/own-loss.ts';
import { testsOf } from '../rollout/script-runner.ts';
import { stallOf } from '../stalls.ts';
import { curvesSvg, type Band } from './chart.ts';
import { unitOf, type FinishedRun } from './contenders.ts';
import { configDifferences } from './differences.ts';
import { differenceRows, differencesCaption, pairedDifferences, verdictOf } from './paired.ts';
import { rowLabel } from './plan.ts';
import type { Contender } from './results.ts';
import { curvesCsv, differencesCsv, metricsCsv, resultRows, resultsCsv } from './tables.ts';
import { trialRows, TRIALS_CAPTION } from './tuning.ts';

const TEXT_FILES = [
  'results.md',
  'results.tex',
  'results.csv',
  'differences.csv',
  'curves.csv',
  'curves.svg',
  'metrics.csv',
] as const;
export const BUNDLE_FILE = 'report.zip';
export const REPORT_FILES = [...TEXT_FILES, BUNDLE_FILE];

export interface Comparison {
  runs: readonly FinishedRun[];
  contenders: readonly Contender[];
  /** By default the first method. */
  baseline?: string;
  band?: Band;
  tuning?: { path: string; trials: readonly FinishedRun[] };
  /** Those that were added once the others' results were known. */
  addedSeeds?: readonly number[];
}

interface Table {
  header: string[];
  rows: string[][];
  caption: string;
}

const oneLine = (text: string): string => text.replace(/\p{Cc}+/gu, ' ');
/** A label or a setting may hold any text. */
const asMarkdown = (text: string): string => oneLine(text).replace(/[\\|`[]|<(?! )/g, '\\$&');

const LATEX_SIGNS: Record<string, string> = {
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '|': '\\textbar{}',
  '[': '{[}',
  '*': '{*}',
  '<': '$<$',
  '>': '$>$',
  '±': '$\\pm$',
  '−': '$-$',
  '–': '--',
  '’': "'",
};
const asLatex = (text: string): string =>
  oneLine(text).replace(/[\\~^|[*<>±−–’&%$#_{}]/g, (sign) => LATEX_SIGNS[sign] ?? `\\${sign}`);

function markdownOf({ header, rows }: Omit<Table, 'caption'>): string {
  return markdownTable(
    header.map(asMarkdown),
    rows.map((row) => row.map(asMarkdown)),
  );
}

function latexOf({ header, rows, caption }: Table): string {
  const line = (cells: string[]): string => `    ${cells.map(asLatex).join(' & ')} \\\\`;
  return [
    '\\begin{table}',
    '  \\centering',
    `  \\caption{${asLatex(caption)}}`,
    `  \\begin{tabular}{l${'r'.repeat(header.length - 1)}}`,
    '    \\toprule',
    line(header),
    '    \\midrule',
    ...rows.map(line),
    '    \\bottomrule',
    '  \\end{tabular}',
    '\\end{table}\n',
  ].join('\n');
}

export const addedSeedsNote = (seeds: readonly number[]): string =>
  `${seeds.length === 1 ? `Seed ${seeds} was` : `Seeds ${seeds.join(', ')} were`} added after a first look at the results, which the p does not allow for.`;

/** One for each method that had a run which ended without learning. */
function stallNotes(runs: readonly FinishedRun[]): string[] {
  return [...groupBy(runs, rowLabel)].flatMap(([label, own]) => {
    const stalls = own.flatMap(({ config, history }) => stallOf(config, history.metrics, true) ?? []);
    return stalls.length > 0 ? `${label}, in ${stalls.length} of ${own.length} runs. ${stalls[0].message}` : [];
  });
}

function settingsBlocks(runs: readonly FinishedRun[]): string[] {
  const { labels, rows } = configDifferences(runs);
  if (rows.length === 0) return [];
  const table = markdownOf({ header: ['Setting', ...labels], rows: rows.map(({ path, values }) => [path, ...values]) });
  return ['The methods differ in these settings, and in no other.\n', table];
}

export function reportOf(comparison: Comparison): Record<(typeof TEXT_FILES)[number], string> {
  const { runs, contenders, baseline, band, tuning, addedSeeds = [] } = comparison;
  const [{ config }] = runs;
  const unit = unitOf(config);
  const differences = pairedDifferences(contenders, baseline);
  const length = config.budget[unit]
    ? `${config.budget[unit].toLocaleString('en')} ${unit}`
    : `${config.iterations} iterations`;
  const results = {
    ...resultRows(contenders),
    caption: `Held-out results after ${length}. ± is a 95% confidence interval over seeds.`,
  };
  const late = addedSeeds.length > 0 ? ` ${addedSeedsNote(addedSeeds)}` : '';
  const paired =
    differences.length > 0 ? [{ ...differenceRows(differences), caption: differencesCaption(differences) + late }] : [];
  const trials = tuning ? [{ ...trialRows(tuning.trials, tuning.path), caption: TRIALS_CAPTION }] : [];
  const notes = [
    ...differences.map(verdictOf),
    ...new Set(runs.flatMap((run) => unitRatioNote(run.config) ?? [])),
    ...stallNotes(runs),
  ];
  const blocksOf = (table: Table): string[] => [markdownOf(table), `${table.caption}\n`];
  return {
    'results.md': [
      ...[results, ...paired].flatMap(blocksOf),
      ...notes.map((note) => `${asMarkdown(note)}\n`),
      ...trials.flatMap(blocksOf),
      ...settingsBlocks(runs),
    ].join('\n'),
    'results.tex': ['% Needs \\usepackage{booktabs}\n', ...[results, ...paired, ...trials].map(latexOf)].join('\n'),
    'results.csv': resultsCsv(contenders),
    'differences.csv': differencesCsv(differences),
    'curves.csv': curvesCsv(contenders, unit),
    'curves.svg': curvesSvg(contenders, unit, band),
    'metrics.csv': metricsCsv(runs),
  };
}

/** A name for a file or a folder that needs no quotes in a command, and that is not yet `taken` in any letter case. */
export function plainName(text: string, taken: Iterable<string> = []): string {
  const stem =
    text
      .replace(/\.[jt]s\b/g, '')
      .replace(/\s*\+\s*/g, '+')
      .replace(/[^\w.+-]+/g, '-')
      .slice(0, 36)
      .replace(/^[\W_]+|\W+$/g, '') || 'own';
  const used = new Set([...taken].map((name) => name.toLowerCase()));
  let name = stem;
  for (let number = 2; used.has(name.toLowerCase()); number++) name = `${stem}-${number}`;
  return name;
}

/** Each method's config and code, and the command that trains them again. The baseline comes first. */
function repeatingFiles({ runs, baseline }: Comparison): Record<string, string> {
  const methods = [...groupBy(runs, rowLabel)].sort(([a], [b]) => Number(b === baseline) - Number(a === baseline));
  const configs = new Map<string, string>();
  const code = new Map<string, string>();
  for (const [, [{ label, config }]] of methods) {
    configs.set(plainName(label, configs.keys()), `${JSON.stringify(withoutLocalPaths(config), null, 2)}\n`);
    const { plugin } = config;
    if (plugin && ![...code.values()].includes(plugin.code)) code.set(plainName(plugin.name, code.keys()), plugin.code);
  }
  const inFolder = (files: Map<string, string>, folder: string, ending: string): Record<string, string> =>
    Object.fromEntries([...files].map(([name, text]) => [`${folder}/${name}.${ending}`, text]));
  const configFiles = inFolder(configs, 'configs', 'json');
  const codeFiles = inFolder(code, 'code', 'ts');
  const command = [
    'npx gymlet compare',
    ...Object.keys(configFiles).map((path) => `--method ${path}`),
    ...Object.keys(codeFiles).map((path) => `--plugin ${path}`),
    ...(runs.some(({ config }) => testsOf(config)) ? ['--allow-tests'] : []),
    `--seeds ${[...new Set(runs.map(({ config }) => config.seed))]}`,
    '--out repeated',
  ];
  return { ...configFiles, ...codeFiles, 'command.txt': `${command.join(' ')}\n` };
}

/** All that a reader needs to check a comparison and to repeat it. */
export function reportBundle(comparison: Comparison, report = reportOf(comparison)): Promise<Blob> {
  const texts = Object.entries({ ...report, ...repeatingFiles(comparison) });
  return zipOf(Object.fromEntries(texts.map(([name, text]) => [name, new TextEncoder().encode(text)])));
}
