import { availableParallelism, constants } from 'node:os';
import { join } from 'node:path';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { curvesSvg } from '../training/comparison/chart.ts';
import { contendersOf, scriptedOutcome, unitOf } from '../training/comparison/contenders.ts';
import type { BudgetUnit, Contender } from '../training/comparison/results.ts';
import { curvesCsv, resultsCsv, resultsTable } from '../training/comparison/tables.ts';
import type { Outcome } from '../training/outcome.ts';
import { planComparison, type FolderRun, type PlanOptions } from './compare-plan.ts';
import { writeAtomically } from './files.ts';
import { withDevice } from './hosts.ts';
import { RunQueue } from './run-queue.ts';
import { threadCount } from './threads.ts';

interface CompareOptions extends PlanOptions {
  jobs?: number;
  device: DeviceChoice;
}

async function readContenders(runs: readonly FolderRun[], unit: BudgetUnit): Promise<Contender[]> {
  const scripted = new Map<number, Outcome | undefined>();
  for (const { label, config, openSandbox } of runs) {
    if (label === runs[0].label) scripted.set(config.seed, await scriptedOutcome(config, openSandbox));
  }
  const finished = runs.map((run) => ({ ...run, history: run.folder.readCheckpoint(run.config)!.history }));
  return contendersOf(finished, unit, scripted);
}

/** Returns the signal that interrupted it, if one did. */
async function trainAll(runs: readonly FolderRun[], options: CompareOptions): Promise<NodeJS.Signals | undefined> {
  const unfinished = runs.filter(({ folder }) => !folder.isFinished);
  if (unfinished.length === 0) return;
  const device = await withDevice(options.device, async ({ kind }) => kind);
  for (const { folder, config } of unfinished) if (!folder.hasConfig) folder.begin(config);

  const jobs = options.jobs ?? availableParallelism();
  const threadsEach = Math.max(1, Math.floor(threadCount() / Math.min(jobs, unfinished.length)));
  const queue = new RunQueue(options.device, threadsEach, options);
  let signal: NodeJS.Signals | undefined;
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      signal = name;
      queue.stop();
    });
  }
  let done = runs.length - unfinished.length;
  console.error(`${done} of ${runs.length} runs are done. Training the rest on the ${device}, ${jobs} at a time.`);
  await queue.finish(
    unfinished.map(({ folder }) => folder),
    jobs,
    ({ path }) => console.error(`${++done} of ${runs.length}: ${path}`),
  );
  return signal;
}

export async function compare(options: CompareOptions): Promise<void> {
  const runs = await planComparison(options);
  const signal = await trainAll(runs, options);
  if (signal) {
    console.error('Every run is saved. The same command goes on from here.');
    process.exitCode = 128 + constants.signals[signal];
    return;
  }

  const { budget } = runs[0].config;
  const unit = unitOf(runs[0].config);
  const contenders = await readContenders(runs, unit);
  const caption = `Held-out results after ${budget[unit].toLocaleString('en')} ${unit}. ± is a 95% confidence interval over seeds.`;
  const table = `${resultsTable(contenders)}\n${caption}\n`;
  const files = {
    'results.md': table,
    'results.csv': resultsCsv(contenders),
    'curves.csv': curvesCsv(contenders, unit),
    'curves.svg': curvesSvg(contenders, unit),
  };
  for (const [name, text] of Object.entries(files)) writeAtomically(join(options.out, name), Buffer.from(text));
  process.stdout.write(table);
}
