import { setImmediate as nextTurn } from 'node:timers/promises';
import { RunError } from '../core/errors.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Device } from '../kernels/device.ts';
import type { Config } from '../training/config/config.ts';
import { chatRoles, policyKind } from '../training/config/roles.ts';
import { describeCalls } from '../training/cost/call-estimate.ts';
import { describeCost, estimateCost } from '../training/cost/cost-estimate.ts';
import { Driver, type Listener, type RunStore } from '../training/drive.ts';
import { iterationsOf, type Checkpoint } from '../training/files/checkpoint.ts';
import { summaryOf } from '../training/files/run-files.ts';
import { episodesToKeep } from '../training/inspect/sample-group.ts';
import type { Platform, Resources } from '../training/resources.ts';
import type { Run, RunEvent } from '../training/run.ts';
import { dryRun } from './dry-run.ts';
import { onInterrupt } from './interrupts.ts';
import { credentialsFor } from './key-addresses.ts';
import { shellWord } from './output.ts';
import { nodePlatform } from './platform.ts';
import { Progress } from './progress.ts';
import { withResources } from './resources.ts';
import { newConfig, planTraining, type Plan, type TrainOptions } from './train-plan.ts';

/** After an interrupt, for the output to be written. A wait that was given up may keep the program alive for ever. */
const EXIT_MILLISECONDS = 100;

/** Keeps a run in its planned folder. */
class FolderStore implements RunStore {
  /** Whether the run has got as far as its folder. */
  hasBegun = false;
  /** The last checkpoint, if it holds every finished step. */
  closing?: Checkpoint;
  /** Until its episodes are saved. */
  #latest?: Extract<RunEvent, { phase: 'learning' }>;

  constructor(private readonly plan: Plan) {}

  async begin(run: Run, hasWeights: boolean): Promise<void> {
    const { folder, isNewFolder } = this.plan;
    if (isNewFolder && !this.hasBegun) {
      await folder.lock();
      folder.checkUnused(run.config);
    }
    if (!hasWeights) folder.begin(run.config);
    else if (run.phase !== 'finished') this.save(await run.checkpoint(), false);
    this.hasBegun = true;
  }

  log(run: Run, event: RunEvent): void {
    if (event.phase === 'learning') this.#latest = event;
    this.plan.folder.log(run);
  }

  isBest(run: Pick<Checkpoint, 'history'>): boolean {
    return this.plan.folder.isBest(run);
  }

  save(checkpoint: Checkpoint, isClosing: boolean): void {
    const episodes = this.#latest && episodesToKeep(this.#latest.result, this.#latest.metrics.iteration);
    this.plan.folder.save(checkpoint, isClosing, episodes);
    this.#latest = undefined;
    this.closing = isClosing ? checkpoint : undefined;
  }
}

/** Tells of a run on standard error. */
class Printer implements Listener {
  #progress?: Progress;

  constructor(
    private readonly platform: Platform,
    private readonly isResumed: boolean,
  ) {}

  async onDevice(device: Device, config: Config): Promise<void> {
    if (policyKind(config) !== 'pretrained') return;
    const files = this.platform.locate(config.pretrained.model, this.isResumed);
    const expected = await estimateCost(device, files, config, this.isResumed);
    if (!expected.misfit) console.error(describeCost(files.name, expected));
  }

  async onStart(run: Run, { device, notes = [] }: Resources): Promise<void> {
    const { config } = run;
    console.error(`Training ${config.algorithm.name} on ${config.env.name}, on ${device.description}`);
    const content = environmentNamed(config.env.name).describe?.(config.env);
    if (content) console.error(content);
    for (const note of notes) console.error(note);
    if (chatRoles(config).length > 0) console.error(await describeCalls(config));
    this.#progress = new Progress(run);
  }

  async onStep(_: Run, event: RunEvent): Promise<void> {
    this.#progress!.show(event);
    await nextTurn();
  }

  /** Ends the bar's line, so that a message starts on its own. */
  close(): void {
    this.#progress?.close();
  }
}

function resumeHint(checkpoint: Checkpoint, path: string, { plugin, allowTests }: TrainOptions): string {
  const { config } = checkpoint;
  const words = ['gymlet', 'train', '--resume', path];
  if (config.plugin && plugin) words.push('--plugin', plugin);
  if (allowTests) words.push('--allow-tests');
  // The key goes only to an address that the command names.
  if (credentialsFor(config.chat.url).key) words.push('--set', `chat.url=${config.chat.url}`);
  return `Saved at iteration ${iterationsOf(checkpoint)}. Go on with: ${words.map((word) => shellWord(word)).join(' ')}`;
}

/** Resolves to the last checkpoint, or to nothing if the signal came while loading. */
async function trainInFolder(plan: Plan, options: TrainOptions, signal: AbortSignal): Promise<Checkpoint | undefined> {
  const { folder, config, checkpoint, from, openSandbox } = plan;
  const platform = { ...nodePlatform(signal), openSandbox };
  const store = new FolderStore(plan);
  const printer = new Printer(platform, checkpoint !== undefined);
  const driver = new Driver({
    config,
    checkpoint,
    from,
    device: options.device,
    insistsOnGpu: true,
    platform,
    withResources: (devices, work) => withResources(devices, work).finally(() => printer.close()),
    store,
    listener: printer,
  });
  try {
    return await driver.complete().finally(() => printer.close());
  } catch (error) {
    if (store.closing) console.error(resumeHint(store.closing, folder.path, options));
    if (error instanceof RunError && store.hasBegun && folder.hasCheckpoint) {
      error.message += ` The last checkpoint in ${folder.path} is intact.`;
    }
    throw error;
  }
}

export async function train(options: TrainOptions): Promise<void> {
  if (options.dryRun) return dryRun((await newConfig(options)).config, options.device);
  const plan = await planTraining(options);
  const interrupt = new AbortController();
  let exitCode: number | undefined;
  onInterrupt((code) => {
    exitCode ??= code;
    interrupt.abort();
  });

  const last = await trainInFolder(plan, options, interrupt.signal);
  const summary = last && summaryOf(last);
  if (summary) return console.log(JSON.stringify(summary));
  console.error(
    last ? resumeHint(last, plan.folder.path, options) : 'Stopped while loading. The same command goes on from there.',
  );
  process.exitCode = exitCode;
  setTimeout(() => process.exit(), EXIT_MILLISECONDS).unref();
}
