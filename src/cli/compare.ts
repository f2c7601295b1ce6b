import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Role } from '../core/chat.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { Device } from '../kernels/device.ts';
import { chatSettingsFor } from '../models/chat/settings.ts';
import { contendersOf, scriptedKey, scriptedOutcome, unitOf } from '../training/comparison/contenders.ts';
import { reportOf } from '../training/comparison/report.ts';
import type { Config } from '../training/config/config.ts';
import { chatRoles, policyKind } from '../training/config/roles.ts';
import { runsDemand } from '../training/devices/demand.ts';
import type { Outcome } from '../training/evaluation.ts';
import { planComparison, type FolderRun, type PlanOptions } from './compare-plan.ts';
import { serverNotes } from './dry-run.ts';
import { writeAtomically } from './files.ts';
import { FolderLock } from './folder-lock.ts';
import { onInterrupt } from './interrupts.ts';
import { nodePlatform } from './platform.ts';
import { RayQueue } from './ray-queue.ts';
import { withDevice } from './resources.ts';
import type { RunFolder } from './run-folder.ts';
import { RunQueue, type Queue } from './run-queue.ts';
import { threadCount } from './threads.ts';

interface CompareOptions extends PlanOptions {
  jobs?: number;
  ray?: string;
  device: DeviceChoice;
}

function loadsLanguageModel(config: Config): boolean {
  const isLoaded = (role: Role): boolean => chatSettingsFor(config, role).provider === 'engine';
  return policyKind(config) === 'pretrained' || chatRoles(config).some(isLoaded);
}

async function readReport(runs: readonly FolderRun[]): Promise<ReturnType<typeof reportOf>> {
  const scripted = new Map<string, Outcome | undefined>();
  for (const { config, openSandbox } of runs) {
    const key = scriptedKey(config);
    if (!scripted.has(key)) scripted.set(key, await scriptedOutcome(config, openSandbox));
  }
  const finished = runs.map((run) => ({ ...run, history: run.folder.readCheckpoint(run.config)!.history }));
  return reportOf(finished, contendersOf(finished, unitOf(runs[0].config), scripted));
}

/** Devices round differently, so all runs get one: that of the runs that have begun, or else the best for the largest model. */
function deviceFor(runs: readonly FolderRun[], choice: DeviceChoice): Promise<Device['kind']> {
  const begun = choice === 'auto' ? runs.find(({ folder }) => folder.hasCheckpoint) : undefined;
  const earlier = begun?.folder.readCheckpoint(begun.config)?.device;
  const configs = runs.map(({ config }) => config);
  const demand = earlier ? undefined : () => runsDemand(configs, 'train', nodePlatform());
  return withDevice(earlier === 'cpu' ? 'cpu' : { choice, demand }, async ({ kind }) => kind);
}

async function queueFor(all: readonly FolderRun[], options: CompareOptions): Promise<{ queue: Queue; where: string }> {
  if (options.ray !== undefined) return { queue: new RayQueue(options.ray, options), where: 'Ray' };
  const device = await deviceFor(all, options.device);
  const runs = all.filter(({ folder }) => !folder.isFinished);
  // One language model may fill the memory, and keeps a GPU or all cores busy.
  const jobs = options.jobs ?? (runs.some(({ config }) => loadsLanguageModel(config)) ? 1 : availableParallelism());
  const threadsEach = Math.max(1, Math.floor(threadCount() / Math.min(jobs, runs.length)));
  // With `auto`, a run that has a checkpoint stays on its own device.
  const deviceOf = (folder: RunFolder): DeviceChoice => (folder.hasCheckpoint ? options.device : device);
  return { queue: new RunQueue(deviceOf, jobs, threadsEach, options), where: `the ${device}, ${jobs} at a time` };
}

/** Returns an exit code if it was interrupted. */
async function trainAll(runs: readonly FolderRun[], options: CompareOptions): Promise<number | undefined> {
  const unfinished = runs.filter(({ folder }) => !folder.isFinished);
  if (unfinished.length === 0) return;
  const { queue, where } = await queueFor(runs, options);
  await new FolderLock(options.out).take();
  for (const { folder, config } of unfinished) if (!folder.hasConfig) folder.begin(config);

  for (const line of serverNotes(unfinished.map(({ config }) => config))) console.error(line);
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
  const exitCode = await trainAll(runs, options);
  if (exitCode) {
    console.error(
      `Every ${options.ray === undefined ? '' : 'finished '}run is saved. The same command goes on from here.`,
    );
    process.exitCode = exitCode;
    return;
  }

  const report = await readReport(runs);
  // On a disk that takes no files, the table can still be read.
  console.log(report['results.md'].trimEnd());
  for (const [name, text] of Object.entries(report)) writeAtomically(join(options.out, name), Buffer.from(text));
}
