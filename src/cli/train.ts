import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { InputError, RunError } from '../core/errors.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { describeCalls } from '../training/call-estimate.ts';
import type { Checkpoint } from '../training/checkpoint.ts';
import type { Config } from '../training/config.ts';
import { describeForecast, forecast } from '../training/forecast.ts';
import { withModels, type Hosts } from '../training/hosts.ts';
import { algorithmsFor, withDescribedEnv, withoutIdlePlugin } from '../training/plugin-use.ts';
import { policyKind } from '../training/roles.ts';
import { MAX_RUN_BYTES, unpackRun } from '../training/run-archive.ts';
import { PLUGIN_FILE, summaryOf } from '../training/run-files.ts';
import { Run } from '../training/run.ts';
import { configFromFlags, withFlags, type ConfigFlags } from './config-flags.ts';
import { isFolder } from './disk-models.ts';
import { readBytes } from './files.ts';
import { withDevice, withHosts } from './hosts.ts';
import { nodePlatform } from './platform.ts';
import { readPluginFile, sandboxFor } from './plugin-flag.ts';
import { Progress } from './progress.ts';
import { RunFolder } from './run-folder.ts';

interface TrainOptions extends ConfigFlags {
  out?: string;
  resume?: string;
  dryRun?: boolean;
  device: DeviceChoice;
}

interface Plan {
  folder: RunFolder;
  config: Config;
  checkpoint?: Checkpoint;
  openSandbox?: OpenSandbox;
}

async function newConfig(options: TrainOptions): Promise<Pick<Plan, 'config' | 'openSandbox'>> {
  const plugin = await readPluginFile(options.plugin);
  const algorithm = options.algorithm ?? algorithmsFor(plugin?.parts ?? [])[0];
  const given = await configFromFlags({ ...options, algorithm }, plugin);
  if (!given) throw new InputError('Say what to train, with --preset NAME, --config FILE or --resume DIR.');
  const config = withoutIdlePlugin(given);
  return { config, openSandbox: sandboxFor(config, options, 'plugin.code of its config') };
}

async function dryRun(options: TrainOptions): Promise<void> {
  const { config } = await newConfig(options);
  if (policyKind(config) === 'chat') return console.log(await describeCalls(config));
  if (policyKind(config) !== 'pretrained') {
    throw new InputError(
      '--dry-run is for a chat policy or a pretrained model. Add --set pretrained.model=ID_OR_DIR, or leave it out.',
    );
  }
  const files = nodePlatform().locate(config.pretrained.model);
  const expected = await withDevice(options.device, (device) => forecast(device, files, config));
  if (expected.misfit) throw new InputError(expected.misfit);
  console.log(describeForecast(files.name, expected));
}

function unusedFolder(path?: string): RunFolder {
  if (!path) throw new InputError('Say where to save the run, with --out DIR.');
  const folder = new RunFolder(path);
  folder.checkUnused();
  return folder;
}

async function planNew(options: TrainOptions): Promise<Plan> {
  return { ...(await newConfig(options)), folder: unusedFolder(options.out) };
}

async function planFromFolder(path: string, options: TrainOptions): Promise<Plan> {
  if (options.out) {
    throw new InputError('--out cannot be used with --resume DIR, which goes on in that folder. Leave it out.');
  }
  const folder = new RunFolder(path);
  const config = await withFlags(folder.readConfig(), options);
  const openSandbox = sandboxFor(config, options, folder.pluginPath);
  return { folder, config, openSandbox, checkpoint: folder.readCheckpoint(config) };
}

/** The file stays as it is, and the run goes on in a folder. */
async function planFromFile(path: string, options: TrainOptions): Promise<Plan> {
  const checkpoint = await unpackRun(new Blob([readBytes(path, MAX_RUN_BYTES) as Uint8Array<ArrayBuffer>]), path);
  const config = await withFlags(checkpoint.config, options);
  const openSandbox = sandboxFor(config, options, `the ${PLUGIN_FILE} inside ${path}`);
  const beside = /\.zip$/i.test(path) ? path.slice(0, -'.zip'.length) : undefined;
  return { folder: unusedFolder(options.out ?? beside), config, openSandbox, checkpoint };
}

async function planResume(path: string, options: TrainOptions): Promise<Plan> {
  const isFile = existsSync(path) && !isFolder(path);
  const plan = await (isFile ? planFromFile : planFromFolder)(path, options);
  const done = plan.checkpoint?.history.metrics.length ?? 0;
  if (plan.config.iterations >= done) return plan;
  throw new InputError(`${path} has already run ${done} iterations. Ask for that many or more.`);
}

/** Returns the last checkpoint, which is also on disk. */
async function drive(run: Run, folder: RunFolder, interrupted: () => boolean): Promise<Checkpoint> {
  const progress = new Progress(run);
  async function save(): Promise<Checkpoint> {
    const checkpoint = await run.checkpoint();
    folder.save(checkpoint);
    return checkpoint;
  }
  try {
    let saved: Checkpoint | undefined;
    while (run.phase !== 'finished' && !interrupted()) {
      const event = await run.advance();
      if (event.phase === 'learning') folder.append(event.metrics);
      saved = run.wantsCheckpoint(event) ? await save() : undefined;
      progress.show(event);
      await nextTurn();
    }
    return saved ?? (await save());
  } catch (error) {
    // With the replies that its last step had got.
    const kept = run.ledger && (await save());
    if (kept && interrupted()) return kept;
    if (error instanceof RunError && folder.hasCheckpoint) {
      error.message += ` The last checkpoint in ${folder.path} is intact.`;
    }
    throw error;
  } finally {
    progress.close();
  }
}

export async function train(options: TrainOptions): Promise<void> {
  if (options.dryRun) return dryRun(options);
  const plan = await (options.resume === undefined ? planNew(options) : planResume(options.resume, options));
  const { folder, checkpoint, openSandbox } = plan;
  const config = checkpoint ? plan.config : await withDescribedEnv(plan.config, openSandbox);
  let signal: 'SIGINT' | 'SIGTERM' | undefined;
  // Loading and a chat policy's call can be dropped at once. Weights finish their step, and are saved.
  const loading = new AbortController();
  let isRunning = false;
  function interrupt(name: typeof signal): void {
    signal = name;
    if (!isRunning || policyKind(config) === 'chat') loading.abort();
  }
  // Not `once`: npx passes on a Ctrl-C that the terminal has already delivered.
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => interrupt(name));
  // A run that `gymlet compare` started must not outlive it.
  process.on('disconnect', () => interrupt('SIGTERM')).channel?.unref();
  if (process.connected === false) interrupt('SIGTERM');

  async function runOn(hosts: Hosts): Promise<Checkpoint> {
    isRunning = true;
    const run = new Run(hosts, config, checkpoint);
    if (checkpoint) folder.save(await run.checkpoint());
    else folder.begin(config);
    console.error(`Training ${config.algorithm.name} on ${config.env.name}, on ${hosts.device.description}`);
    const content = environmentNamed(config.env.name).describe?.(config.env);
    if (content) console.error(content);
    if (run.ledger) console.error(await describeCalls(config));
    return drive(run, folder, () => signal !== undefined);
  }

  // Devices round differently, so a run stays on its own unless told otherwise.
  const choice = options.device === 'auto' ? (checkpoint?.device ?? 'auto') : options.device;
  const last = await withHosts(choice, async (hosts) => {
    const platform = { ...nodePlatform(loading.signal), openSandbox };
    if (policyKind(config) === 'pretrained') {
      const files = platform.locate(config.pretrained.model);
      const expected = await forecast(hosts.device, files, config);
      if (!expected.misfit) console.error(describeForecast(files.name, expected));
    }
    return withModels(hosts, config, checkpoint ? 'train' : 'start', platform, runOn);
  }).catch((error: unknown) => {
    if (error !== loading.signal.reason) throw error;
  });
  if (!last) {
    console.error('Stopped while loading. The same command goes on with the download.');
    process.exitCode = 128 + constants.signals[signal!];
    return;
  }

  const summary = summaryOf(last);
  if (summary) return console.log(JSON.stringify(summary));
  const flags = `--resume ${folder.path}${config.plugin ? ` --plugin ${options.plugin}` : ''}${options.allowTests ? ' --allow-tests' : ''}`;
  console.error(`Saved at iteration ${last.history.metrics.length}. Go on with: gymlet train ${flags}`);
  process.exitCode = 128 + constants.signals[signal!];
}
