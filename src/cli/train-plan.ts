/** From `gymlet train`'s flags to a config, a folder, and any checkpoint to go on from. */
import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { isModelId } from '../models/pretrained/model-cache.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { Config } from '../training/config/config.ts';
import { withSettings } from '../training/config/edits.ts';
import { inheritedSettings } from '../training/config/inherited.ts';
import { algorithmsFor, withoutIdlePlugin, type PluginFile } from '../training/config/plugin-use.ts';
import { policyKind } from '../training/config/roles.ts';
import { iterationsOf, type Checkpoint } from '../training/files/checkpoint.ts';
import { isZip, unpackRun } from '../training/files/run-archive.ts';
import { PLUGIN_FILE } from '../training/files/run-files.ts';
import { isLocation, readBest, readCheckpointIn, type SavedRun } from '../training/files/saved-run.ts';
import type { StartingPoint } from '../training/starting-point.ts';
import { baseConfig, configFromFlags, readAssignment, withFlags, type ConfigFlags } from './config-flags.ts';
import { isFolder } from './disk-models.ts';
import { openBlob } from './files.ts';
import { readPluginFile, sandboxFor } from './plugin-flag.ts';
import { RunFolder } from './run-folder.ts';

export interface TrainOptions extends ConfigFlags {
  out?: string;
  resume?: string;
  from?: string;
  dryRun?: boolean;
  device: DeviceChoice;
}

export interface Plan {
  folder: RunFolder;
  config: Config;
  checkpoint?: Checkpoint;
  from?: StartingPoint;
  openSandbox?: OpenSandbox;
  /** Such a folder is made and locked only when the run is ready to start. */
  isNewFolder?: boolean;
}

async function readStartingPoint(path: string): Promise<StartingPoint> {
  const policy = isFolder(path) ? new RunFolder(path).readPolicy() : await readRunFile(path);
  return { name: basename(resolve(path)), policy };
}

/** With neither a preset nor a file, the other run's own settings hold, apart from the curriculum that it has been through. */
async function configAfter(
  { policy: { config: source } }: StartingPoint,
  flags: ConfigFlags,
  plugin?: PluginFile,
): Promise<Config> {
  const base = (await baseConfig(flags)) ?? { ...source, curriculum: [] };
  const inherited = withSettings(base, inheritedSettings(source, base)) as Config;
  return withFlags(inherited, flags, plugin);
}

export async function newConfig(options: TrainOptions): Promise<Pick<Plan, 'config' | 'from' | 'openSandbox'>> {
  const plugin = await readPluginFile(options.plugin);
  const flags = { ...options, algorithm: options.algorithm ?? algorithmsFor(plugin?.parts ?? [])[0] };
  const from = options.from === undefined ? undefined : await readStartingPoint(options.from);
  const given = await (from ? configAfter(from, flags, plugin) : configFromFlags(flags, plugin));
  if (!given) throw new InputError('Say what to train, with --preset NAME, --config FILE, --from RUN or --resume DIR.');
  const config = withoutIdlePlugin(given);
  return { config, from, openSandbox: sandboxFor(config, options, 'plugin.code of its config') };
}

function unusedFolder(config: Config, path?: string): Pick<Plan, 'folder' | 'isNewFolder'> {
  if (!path) throw new InputError('Say where to save the run, with --out DIR.');
  const folder = new RunFolder(path);
  folder.checkUnused(config);
  return { folder, isNewFolder: true };
}

async function planNew(options: TrainOptions): Promise<Plan> {
  const planned = await newConfig(options);
  return { ...planned, ...unusedFolder(planned.config, options.out) };
}

async function resumedConfig(stored: Config, options: TrainOptions): Promise<Config> {
  const fixed = options.set?.map(readAssignment).find(([path]) => !isLocation(path));
  if (fixed) {
    throw new InputError(
      `${quote(fixed[0])} is fixed once a run has begun. With --resume, --set only says where a model or a server is now.`,
    );
  }
  const config = await withFlags(stored, options);
  if (policyKind(config) !== policyKind(stored)) {
    throw new InputError('pretrained.model can only say where a LoRA run’s base model is now. Leave it out.');
  }
  const { model } = config.pretrained;
  if (policyKind(config) !== 'pretrained' || isModelId(model) || isFolder(model)) return config;
  throw new InputError(
    `The run's base model, the folder ${quote(model, 200)}, is not here. Say where it is, with --set pretrained.model=DIR.`,
  );
}

async function planFromFolder(path: string, options: TrainOptions): Promise<Plan> {
  if (options.out) {
    throw new InputError('--out cannot be used with --resume DIR, which goes on in that folder. Leave it out.');
  }
  const folder = new RunFolder(path);
  folder.checkHasConfig();
  await folder.lock();
  const stored = folder.readConfig();
  const checkpoint = folder.readCheckpoint(stored);
  folder.adoptBest(checkpoint && readBest(folder, checkpoint));
  const config = await resumedConfig(stored, options);
  return { folder, config, checkpoint, openSandbox: sandboxFor(config, options, folder.pluginPath) };
}

async function readRunFile(path: string): Promise<SavedRun> {
  const file = await openBlob(path);
  if (await isZip(file, path)) return unpackRun(file, path);
  return readCheckpointIn(new RunFolder(dirname(path)), basename(path));
}

/** The file stays as it is, and the run goes on in a folder. */
async function planFromFile(path: string, options: TrainOptions): Promise<Plan> {
  const { best, ...checkpoint } = await readRunFile(path);
  const config = await resumedConfig(checkpoint.config, options);
  const openSandbox = sandboxFor(config, options, `the ${PLUGIN_FILE} inside ${path}`);
  const beside = /\.zip$/i.test(path) ? path.slice(0, -'.zip'.length) : undefined;
  const place = unusedFolder(config, options.out ?? beside);
  place.folder.adoptBest(best);
  return { ...place, config, openSandbox, checkpoint };
}

async function planResume(path: string, options: TrainOptions): Promise<Plan> {
  const isFile = existsSync(path) && !isFolder(path);
  const plan = await (isFile ? planFromFile : planFromFolder)(path, options);
  const done = iterationsOf(plan.checkpoint);
  if (plan.config.iterations >= done) return plan;
  throw new InputError(`${path} has already run ${done} iterations. Ask for that many or more.`);
}

export const planTraining = (options: TrainOptions): Promise<Plan> =>
  options.resume === undefined ? planNew(options) : planResume(options.resume, options);
