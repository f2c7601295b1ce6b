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
import { RayQueue } from './ray-queue.ts';
import { RunQueue, type Queue } from './run-queue.ts';
import { threadCount } from './threads.ts';

interface CompareOptions extends PlanOptions {
  jobs?: number;
  ray?: string;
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

async function queueFor(runs: number, options: CompareOptions): Promise<{ queue: Queue; where: string }> {
  if (options.ray !== undefined) return { queue: new RayQueue(options.ray, options), where: 'Ray' };
  const device = await withDevice(options.device, async ({ kind }) => kind);
  const jobs = options.jobs ?? availableParallelism();
  const threadsEach = Math.max(1, Math.floor(threadCount() / Math.min(jobs, runs)));
  return { queue: new RunQueue(options.device, jobs, threadsEach, options), where: `the ${device}, ${jobs} at a time` };
}

/** Returns the signal that interrupted it, if one did. */
async function trainAll(runs: readonly FolderRun[], options: CompareOptions): Promise<NodeJS.Signals | undefined> {
  const unfinished = runs.filter(({ folder }) => !folder.isFinished);
  if (unfinished.length === 0) return;
  const { queue, where } = await queueFor(unfinished.length, options);
  for (const { folder, config } of unfinished) if (!folder.hasConfig) folder.begin(config);

  let signal: NodeJS.Signals | undefined;
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      signal = name;
      queue.stop();
    });
  }
  let done = runs.length - unfinished.length;
  console.error(`${done} of ${runs.length} runs are done. Training the rest on ${where}.`);
  await queue.finish(
    unfinished.map(({ folder }) => folder),
    ({ path }) => console.error(`${++done} of ${runs.length}: ${path}`),
  );
  return signal;
}

export async function compare(options: CompareOptions): Promise<void> {
  const runs = await planComparison(options);
  const signal = await trainAll(runs, options);
  if (signal) {
    console.error(
      `Every ${options.ray === undefined ? '' : 'finished '}run is saved. The same command goes on from here.`,
    );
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
  console.log(table.trimEnd());
}
