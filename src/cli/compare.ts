import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Role } from '../core/chat.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { Device } from '../kernels/device.ts';
import { chatSettingsFor } from '../models/chat/settings.ts';
import {
  contendersOf,
  scriptedKey,
  scriptedOutcome,
  unitOf,
  type FinishedRun,
} from '../training/comparison/contenders.ts';
import { pairedDifferences, seedsToAdd } from '../training/comparison/paired.ts';
import { BUNDLE_FILE, reportBundle, reportOf, type Comparison } from '../training/comparison/report.ts';
import { withTunedValue } from '../training/comparison/tuning.ts';
import type { Config } from '../training/config/config.ts';
import { unitRatioNote } from '../training/config/own-loss.ts';
import { chatRoles, policyKind } from '../training/config/roles.ts';
import { runsDemand } from '../training/devices/demand.ts';
import type { Outcome } from '../training/evaluation.ts';
import { readMethods } from './compare-methods.ts';
import {
  checkUnchanged,
  planComparison,
  planTrialFolders,
  readTuning,
  type FolderRun,
  type PlanOptions,
} from './compare-plan.ts';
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
  addSeeds?: boolean;
  device: DeviceChoice;
}

function loadsLanguageModel(config: Config): boolean {
  const isLoaded = (role: Role): boolean => chatSettingsFor(config, role).provider === 'engine';
  return policyKind(config) === 'pretrained' || chatRoles(config).some(isLoaded);
}

const withHistories = (runs: readonly FolderRun[]): FinishedRun[] =>
  runs.map((run) => ({ ...run, history: run.folder.readCheckpoint(run.config)!.history }));

async function readResults(runs: readonly FolderRun[]): Promise<Comparison> {
  const scripted = new Map<string, Outcome | undefined>();
  for (const { config, openSandbox } of runs) {
    const key = scriptedKey(config);
    if (!scripted.has(key)) scripted.set(key, await scriptedOutcome(config, openSandbox));
  }
  const finished = withHistories(runs);
  return { runs: finished, contenders: contendersOf(finished, unitOf(runs[0].config), scripted) };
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
  const pluginOf = (folder: RunFolder): string | undefined => runs.find((run) => run.folder === folder)!.pluginPath;
  const code = { pluginOf, allowTests: options.allowTests };
  return { queue: new RunQueue(deviceOf, jobs, threadsEach, code), where: `the ${device}, ${jobs} at a time` };
}

/** Trains one list of runs after another, in one folder, until it is interrupted. */
class Trainer {
  #queue?: Queue;
  #exitCode?: number;

  constructor(private readonly options: CompareOptions) {}

  /** Resolves to whether all are finished. */
  async finish(runs: readonly FolderRun[], noun: 'runs' | 'tuning trials'): Promise<boolean> {
    runs.forEach(checkUnchanged);
    const unfinished = runs.filter(({ folder }) => !folder.isFinished);
    if (unfinished.length > 0 && !this.#exitCode) await this.#train(runs, unfinished, noun);
    if (!this.#exitCode) return true;
    const kind = this.options.ray === undefined ? '' : 'finished ';
    console.error(`Every ${kind}run is saved. The same command goes on from here.`);
    process.exitCode = this.#exitCode;
    return false;
  }

  async #train(runs: readonly FolderRun[], unfinished: readonly FolderRun[], noun: string): Promise<void> {
    const { queue, where } = await queueFor(runs, this.options);
    const isFirst = !this.#queue;
    if (isFirst) await new FolderLock(this.options.out).take();
    for (const { folder, config } of unfinished) if (!folder.hasConfig) folder.begin(config);
    this.#queue = queue;
    if (isFirst) {
      const configs = unfinished.map(({ config }) => config);
      const ratioNotes = new Set(configs.flatMap((config) => unitRatioNote(config) ?? []));
      for (const line of [...serverNotes(configs), ...ratioNotes]) console.error(line);
      onInterrupt((code) => {
        this.#exitCode ??= code;
        this.#queue!.stop();
      });
    }
    if (this.#exitCode) return;
    let done = runs.length - unfinished.length;
    console.error(`${done} of ${runs.length} ${noun} are done. Training the rest on ${where}.`);
    await queue.finish(
      unfinished.map(({ folder }) => folder),
      ({ path }) => console.error(`${++done} of ${runs.length}: ${path}`),
    );
  }
}

/** Undefined if it was interrupted. */
async function runComparison(options: CompareOptions): Promise<Comparison | undefined> {
  const methods = await readMethods(options);
  const planned = await planComparison(methods, options.seeds, options);
  const trainer = new Trainer(options);
  let tuning: Comparison['tuning'];
  if (options.tune) {
    const wanted = readTuning(options.tune);
    const trials = planTrialFolders(planned, wanted, options.out);
    if (!(await trainer.finish(trials, 'tuning trials'))) return;
    tuning = { path: wanted.path, trials: withHistories(trials) };
  }
  async function resultsOf(untuned: FolderRun[]): Promise<Comparison | undefined> {
    const runs = untuned.map((run) => (tuning ? withTunedValue(run, tuning.trials, tuning.path) : run));
    return (await trainer.finish(runs, 'runs')) ? { ...(await readResults(runs)), tuning } : undefined;
  }

  const first = await resultsOf(planned);
  const addedSeeds = first && options.addSeeds ? seedsToAdd(pairedDifferences(first.contenders), options.seeds) : [];
  if (addedSeeds.length === 0) return first;
  console.error(`Adding seeds ${addedSeeds.join(', ')}.`);
  const all = await resultsOf(await planComparison(methods, [...options.seeds, ...addedSeeds], options));
  return all && { ...all, addedSeeds };
}

export async function compare(options: CompareOptions): Promise<void> {
  const comparison = await runComparison(options);
  if (!comparison) return;
  const report = reportOf(comparison);
  // On a disk that takes no files, the table can still be read.
  console.log(report['results.md'].trimEnd());
  for (const [name, text] of Object.entries(report)) writeAtomically(join(options.out, name), Buffer.from(text));
  const bundle = await (await reportBundle(comparison, report)).arrayBuffer();
  writeAtomically(join(options.out, BUNDLE_FILE), new Uint8Array(bundle));

  const { length } = options.addSeeds ? [] : seedsToAdd(pairedDifferences(comparison.contenders), options.seeds);
  if (length > 0) console.error(`With --add-seeds, the same command would add ${length} to the seeds.`);
}
