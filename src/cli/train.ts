import { setImmediate as nextTurn } from 'node:timers/promises';
import { RunError } from '../core/errors.ts';
import { environmentNamed } from '../envs/registry.ts';
import { GpuRecovery } from '../kernels/recovery.ts';
import type { Config } from '../training/config/config.ts';
import { withPinnedModels } from '../training/config/pinned-models.ts';
import { chatRoles, policyKind } from '../training/config/roles.ts';
import { describeCalls } from '../training/cost/call-estimate.ts';
import { describeCost, estimateCost } from '../training/cost/cost-estimate.ts';
import type { Checkpoint } from '../training/files/checkpoint.ts';
import { summaryOf } from '../training/files/run-files.ts';
import { withModels, type Resources } from '../training/resources.ts';
import { withDescribedEnv } from '../training/rollout/external-envs.ts';
import { Run } from '../training/run.ts';
import { dryRun } from './dry-run.ts';
import { onInterrupt } from './interrupts.ts';
import { credentialsFor } from './key-addresses.ts';
import { shellWord } from './output.ts';
import { nodePlatform } from './platform.ts';
import { Progress } from './progress.ts';
import { withResources } from './resources.ts';
import { iterationsOf, newConfig, planTraining, type Plan, type TrainOptions } from './train-plan.ts';

/** What an interrupted wait gets to end by itself. */
const GRACE_MILLISECONDS = 500;

/** Takes a planned run to its end, and saves it before any other end that can be foreseen. */
class Training {
  /** Set once the run is in its folder. */
  #run?: Run;
  /** What was saved when a step failed. */
  #rescued?: Checkpoint;
  /** Set by an interrupt. */
  #exitCode?: number;
  readonly #waits = new AbortController();
  readonly #recovery: GpuRecovery;

  constructor(
    private plan: Plan,
    private readonly options: TrainOptions,
  ) {
    this.#recovery = new GpuRecovery(options.device);
  }

  async complete(): Promise<void> {
    onInterrupt((exitCode) => this.#interrupt(exitCode));
    const last = await this.#runToEnd().catch((error: unknown) => {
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

  /** After a GPU's failure the run goes on from its last checkpoint, on a new device. */
  async #runToEnd(): Promise<Checkpoint> {
    try {
      return await this.#loadAndRun();
    } catch (error) {
      if (this.#exitCode !== undefined || !this.#recovery.accepts(error)) {
        if (this.#rescued) console.error(this.#hint(this.#rescued));
        throw error;
      }
      const { folder, checkpoint: earlier } = this.plan;
      if (this.#run) {
        const checkpoint = folder.readCheckpoint(folder.readConfig());
        if (iterationsOf(checkpoint) !== iterationsOf(earlier)) this.#recovery.noteProgress();
        this.plan = { ...this.plan, config: this.#run.config, checkpoint };
        this.#run = undefined;
      }
      console.error(`${error.summary} Going on from iteration ${iterationsOf(this.plan.checkpoint)}.`);
      return this.#runToEnd();
    }
  }

  async #loadAndRun(): Promise<Checkpoint> {
    const { checkpoint, openSandbox } = this.plan;
    const { device } = this.options;
    const platform = { ...nodePlatform(this.#waits.signal), openSandbox };
    const config = checkpoint
      ? this.plan.config
      : await withPinnedModels(await withDescribedEnv(this.plan.config, openSandbox, platform), platform);
    // Devices round differently, so a run stays on its own unless told otherwise.
    const choice = device === 'auto' ? (checkpoint?.device ?? 'auto') : device;
    return withResources(this.#recovery.plan(choice), async (resources) => {
      if (policyKind(config) === 'pretrained') {
        const files = platform.locate(config.pretrained.model, checkpoint !== undefined);
        const expected = await estimateCost(resources.device, files, config);
        if (!expected.misfit) console.error(describeCost(files.name, expected));
      }
      return withModels(resources, config, checkpoint ? 'train' : 'start', platform, (all) => this.#runOn(all, config));
    });
  }

  async #runOn(resources: Resources, config: Config): Promise<Checkpoint> {
    const { folder, checkpoint, isNewFolder } = this.plan;
    const run = new Run(resources, config, checkpoint);
    if (isNewFolder) {
      await folder.lock();
      folder.checkUnused(config);
      this.plan = { ...this.plan, isNewFolder: false };
    }
    if (!checkpoint) folder.begin(config);
    else if (run.phase !== 'finished') folder.save(await run.checkpoint(), false);
    this.#run = run;
    console.error(`Training ${config.algorithm.name} on ${config.env.name}, on ${resources.device.description}`);
    const content = environmentNamed(config.env.name).describe?.(config.env);
    if (content) console.error(content);
    for (const note of resources.notes ?? []) console.error(note);
    if (chatRoles(config).length > 0) console.error(await describeCalls(config));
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
      this.#rescued = last;
      if (last && this.#exitCode !== undefined) return last;
      if (error instanceof RunError && folder.hasCheckpoint) {
        error.message += ` The last checkpoint in ${folder.path} is intact.`;
      }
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
    // The key goes only to an address that the command names.
    if (credentialsFor(config.chat.url).key) words.push('--set', `chat.url=${config.chat.url}`);
    return `Saved at iteration ${history.metrics.length}. Go on with: ${words.map((word) => shellWord(word)).join(' ')}`;
  }
}

export async function train(options: TrainOptions): Promise<void> {
  if (options.dryRun) return dryRun((await newConfig(options)).config, options.device);
  await new Training(await planTraining(options), options).complete();
}
