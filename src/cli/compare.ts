import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Role } from '../core/chat.ts';
import { InputError, quote } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { chatSettingsFor } from '../models/chat/settings.ts';
import { curvesSvg } from '../training/comparison/chart.ts';
import { contendersOf, scriptedOutcome, unitOf } from '../training/comparison/contenders.ts';
import type { BudgetUnit, Contender } from '../training/comparison/results.ts';
import { curvesCsv, resultsCsv, resultsTable } from '../training/comparison/tables.ts';
import type { Config } from '../training/config.ts';
import type { Outcome } from '../training/outcome.ts';
import { chatRoles, policyKind } from '../training/roles.ts';
import { planComparison, type FolderRun, type PlanOptions } from './compare-plan.ts';
import { isFolder } from './disk-models.ts';
import { writeAtomically } from './files.ts';
import { FolderLock } from './folder-lock.ts';
import { withDevice } from './hosts.ts';
import { onInterrupt } from './interrupts.ts';
import { RayQueue } from './ray-queue.ts';
import { RunQueue, type Queue } from './run-queue.ts';
import { threadCount } from './threads.ts';

interface CompareOptions extends PlanOptions {
  jobs?: number;
  ray?: string;
  device: DeviceChoice;
}

const RESULT_FILES = ['results.md', 'results.csv', 'curves.csv', 'curves.svg'] as const;

/** The results are written last, so whatever would be in their way is refused first. Some systems ignore letter case. */
function checkRoomForResults(runs: readonly FolderRun[], out: string): void {
  for (const name of RESULT_FILES) {
    if (runs.some(({ label }) => label.toLowerCase() === name)) {
      throw new InputError(`${quote(name)} is a file that the comparison writes. Give the method another label.`);
    }
    if (isFolder(join(out, name))) throw new InputError(`${out} holds a folder named ${name}. Choose another --out.`);
  }
}

function loadsLanguageModel(config: Config): boolean {
  const isLoaded = (role: Role): boolean => chatSettingsFor(config, role).provider === 'engine';
  return policyKind(config) === 'pretrained' || chatRoles(config).some(isLoaded);
}

async function readContenders(runs: readonly FolderRun[], unit: BudgetUnit): Promise<Contender[]> {
  const scripted = new Map<number, Outcome | undefined>();
  for (const { label, config, openSandbox } of runs) {
    if (label === runs[0].label) scripted.set(config.seed, await scriptedOutcome(config, openSandbox));
  }
  const finished = runs.map((run) => ({ ...run, history: run.folder.readCheckpoint(run.config)!.history }));
  return contendersOf(finished, unit, scripted);
}

async function queueFor(runs: readonly FolderRun[], options: CompareOptions): Promise<{ queue: Queue; where: string }> {
  if (options.ray !== undefined) return { queue: new RayQueue(options.ray, options), where: 'Ray' };
  const device = await withDevice(options.device, async ({ kind }) => kind);
  // One language model may fill the memory, and keeps a GPU or all cores busy.
  const jobs = options.jobs ?? (runs.some(({ config }) => loadsLanguageModel(config)) ? 1 : availableParallelism());
  const threadsEach = Math.max(1, Math.floor(threadCount() / Math.min(jobs, runs.length)));
  return { queue: new RunQueue(options.device, jobs, threadsEach, options), where: `the ${device}, ${jobs} at a time` };
}

/** Returns an exit code if it was interrupted. */
async function trainAll(runs: readonly FolderRun[], options: CompareOptions): Promise<number | undefined> {
  const unfinished = runs.filter(({ folder }) => !folder.isFinished);
  if (unfinished.length === 0) return;
  const { queue, where } = await queueFor(unfinished, options);
  await new FolderLock(options.out).take();
  for (const { folder, config } of unfinished) if (!folder.hasConfig) folder.begin(config);

  let exitCode: number | undefined;
  onInterrupt((code) => {
    exitCode ??= code;
    queue.stop();
  });
  let done = runs.length - unfinished.length;
  console.error(`${done} of ${runs.length} runs are done. Training the rest on ${where}.`);
  await queue.finish(
    unfinished.map(({ folder }) => folder),
    ({ path }) => console.error(`${++done} of ${runs.length}: ${path}`),
  );
  return exitCode;
}

export async function compare(options: CompareOptions): Promise<void> {
  const runs = await planComparison(options);
  checkRoomForResults(runs, options.out);
  const exitCode = await trainAll(runs, options);
  if (exitCode) {
    console.error(
      `Every ${options.ray === undefined ? '' : 'finished '}run is saved. The same command goes on from here.`,
    );
    process.exitCode = exitCode;
    return;
  }

  const { budget } = runs[0].config;
  const unit = unitOf(runs[0].config);
  const contenders = await readContenders(runs, unit);
  const caption = `Held-out results after ${budget[unit].toLocaleString('en')} ${unit}. ± is a 95% confidence interval over seeds.`;
  const table = `${resultsTable(contenders)}\n${caption}\n`;
  const files: Record<(typeof RESULT_FILES)[number], string> = {
    'results.md': table,
    'results.csv': resultsCsv(contenders),
    'curves.csv': curvesCsv(contenders, unit),
    'curves.svg': curvesSvg(contenders, unit),
  };
  // On a disk that takes no files, the table can still be read.
  console.log(table.trimEnd());
  for (const name of RESULT_FILES) writeAtomically(join(options.out, name), Buffer.from(files[name]));
}
