import { existsSync, openAsBlob } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { InputError, quote, RunError } from '../core/errors.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { isModelId } from '../models/pretrained/model-cache.ts';
import { describeCalls } from '../training/call-estimate.ts';
import type { Checkpoint } from '../training/checkpoint.ts';
import type { Config } from '../training/config.ts';
import { describeForecast, forecast } from '../training/forecast.ts';
import { withModels, type Hosts } from '../training/hosts.ts';
import { algorithmsFor, withDescribedEnv, withoutIdlePlugin } from '../training/plugin-use.ts';
import { policyKind } from '../training/roles.ts';
import { isZip, unpackRun } from '../training/run-archive.ts';
import { PLUGIN_FILE, summaryOf } from '../training/run-files.ts';
import { Run } from '../training/run.ts';
import { readBest, readCheckpointIn, type SavedRun } from '../training/saved-run.ts';
import { configFromFlags, readAssignment, withFlags, type ConfigFlags } from './config-flags.ts';
import { isFolder } from './disk-models.ts';
import { accessing, withOpenFile } from './files.ts';
import { withDevice, withHosts } from './hosts.ts';
import { onInterrupt } from './interrupts.ts';
import { shellWord } from './output.ts';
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
  /** Such a folder is made and locked only when the run is ready to start. */
  isNewFolder?: boolean;
}

/** The settings that say where a model or a server is. A run is the same run wherever they are. */
const WHEREABOUTS = /^(pretrained\.model|chat\.(url|model|timeout)|cast\.\w+\.(url|model)|env\.url)$/;
/** What an interrupted wait gets to end by itself. */
const GRACE_MILLISECONDS = 500;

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
  const fixed = options.set?.map(readAssignment).find(([path]) => !WHEREABOUTS.test(path));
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
  // A Blob would not say why it cannot be read.
  accessing('read', path, () => withOpenFile(path, 'r', () => undefined));
  const file = await openAsBlob(path);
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
  const done = plan.checkpoint?.history.metrics.length ?? 0;
  if (plan.config.iterations >= done) return plan;
  throw new InputError(`${path} has already run ${done} iterations. Ask for that many or more.`);
}

/** Takes a planned run to its end, and saves it before any other end that can be foreseen. */
class Training {
  /** Set once the run is in its folder. */
  #run?: Run;
  /** Set by an interrupt. */
  #exitCode?: number;
  readonly #waits = new AbortController();

  constructor(
    private readonly plan: Plan,
    private readonly options: TrainOptions,
  ) {}

  async complete(): Promise<void> {
    onInterrupt((exitCode) => this.#interrupt(exitCode));
    const last = await this.#loadAndRun().catch((error: unknown) => {
      if (error !== this.#waits.signal.reason) throw error;
    });
    this.#conclude(last);
  }

  /** Loading, and a step that can be dropped, end at once. Any other step is short, and is finished first. */
  #interrupt(exitCode: number): void {
    this.#exitCode ??= exitCode;
    if (this.#run && !this.#run.canDropStep) return;
    this.#waits.abort();
    // Some waits cannot be cancelled, such as one for a plugin.
    setTimeout(() => {
      const last = this.#run?.withoutStep;
      if (this.#run && !last) return;
      if (last) this.plan.folder.save(last);
      this.#conclude(last);
      process.exit();
    }, GRACE_MILLISECONDS).unref();
  }

  async #loadAndRun(): Promise<Checkpoint> {
    const { checkpoint, openSandbox } = this.plan;
    const { device } = this.options;
    const platform = { ...nodePlatform(this.#waits.signal), openSandbox };
    const config = checkpoint ? this.plan.config : await withDescribedEnv(this.plan.config, openSandbox, platform);
    // Devices round differently, so a run stays on its own unless told otherwise.
    return withHosts(device === 'auto' ? (checkpoint?.device ?? 'auto') : device, async (hosts) => {
      if (policyKind(config) === 'pretrained') {
        const files = platform.locate(config.pretrained.model);
        const expected = await forecast(hosts.device, files, config);
        if (!expected.misfit) console.error(describeForecast(files.name, expected));
      }
      return withModels(hosts, config, checkpoint ? 'train' : 'start', platform, (all) => this.#runOn(all, config));
    });
  }

  async #runOn(hosts: Hosts, config: Config): Promise<Checkpoint> {
    const { folder, checkpoint, isNewFolder } = this.plan;
    const run = new Run(hosts, config, checkpoint);
    if (isNewFolder) {
      await folder.lock();
      folder.checkUnused(config);
    }
    if (!checkpoint) folder.begin(config);
    else if (run.phase !== 'finished') folder.save(await run.checkpoint(), false);
    this.#run = run;
    console.error(`Training ${config.algorithm.name} on ${config.env.name}, on ${hosts.device.description}`);
    const content = environmentNamed(config.env.name).describe?.(config.env);
    if (content) console.error(content);
    if (run.ledger) console.error(await describeCalls(config));
    return this.#drive(run);
  }

  /** Returns the last checkpoint, which is also on disk. */
  async #drive(run: Run): Promise<Checkpoint> {
    const { folder } = this.plan;
    const progress = new Progress(run);
    const goesOn = (): boolean => run.phase !== 'finished' && this.#exitCode === undefined;
    try {
      while (goesOn()) {
        const event = await run.advance();
        folder.log(run);
        if (goesOn() && (run.wantsCheckpoint(event) || folder.isBest(run))) folder.save(await run.checkpoint(), false);
        progress.show(event);
        await nextTurn();
      }
      const last = await run.checkpoint();
      folder.save(last);
      return last;
    } catch (error) {
      const last = run.withoutStep;
      if (last) folder.save(last);
      if (last && this.#exitCode !== undefined) return last;
      if (error instanceof RunError && folder.hasCheckpoint) {
        error.message += ` The last checkpoint in ${folder.path} is intact.`;
      }
      progress.close();
      if (last) console.error(this.#hint(last));
      throw error;
    } finally {
      progress.close();
    }
  }

  #conclude(last: Checkpoint | void): void {
    const summary = last && summaryOf(last);
    if (summary) return console.log(JSON.stringify(summary));
    console.error(last ? this.#hint(last) : 'Stopped while loading. The same command goes on from there.');
    process.exitCode = this.#exitCode;
  }

  #hint({ config, history }: Checkpoint): string {
    const { plugin, allowTests } = this.options;
    const words = ['gymlet', 'train', '--resume', this.plan.folder.path];
    if (config.plugin && plugin) words.push('--plugin', plugin);
    if (allowTests) words.push('--allow-tests');
    return `Saved at iteration ${history.metrics.length}. Go on with: ${words.map((word) => shellWord(word)).join(' ')}`;
  }
}

export async function train(options: TrainOptions): Promise<void> {
  if (options.dryRun) return dryRun(options);
  const plan = await (options.resume === undefined ? planNew(options) : planResume(options.resume, options));
  await new Training(plan, options).complete();
}
