/**
 * The loop around `Run.advance()` that the page, the program and the package share. It loads what a run needs, pauses and
 * stops it, decides when to save, and goes on after a GPU's failure. Each caller supplies a store and the devices.
 */
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { Device } from '../kernels/device.ts';
import { GpuRecovery } from '../kernels/recovery.ts';
import type { Config } from './config/config.ts';
import { withPinnedModels, withPinnedPrecision } from './config/pinned-models.ts';
import type { DeviceOrder } from './devices/choose.ts';
import { runsDemand } from './devices/demand.ts';
import { iterationsOf, type Checkpoint } from './files/checkpoint.ts';
import type { History } from './history.ts';
import { withModels, type Platform, type Resources } from './resources.ts';
import { withDescribedEnv } from './rollout/external-envs.ts';
import { Run, type RunEvent } from './run.ts';
import { checkStartingPoint, withSourceWords, type StartingPoint } from './starting-point.ts';

/** What a wait gets to end by itself after a stop. Some cannot be cancelled, such as one for a plugin. */
const GRACE_MILLISECONDS = 500;

/** Where a run is kept. If it throws, the run ends. */
export interface RunStore {
  /** Before the first step, and again after a GPU's failure. `hasWeights` says that the config alone would not start it again. */
  begin?(run: Run, hasWeights: boolean): void | Promise<void>;
  /** After every step. */
  log?(run: Run, event: RunEvent): void;
  /** Whether these weights beat the best that it holds. They are then saved at once. */
  isBest(run: Pick<Checkpoint, 'history'>): boolean;
  /** It keeps the checkpoint as the last, and also as the best if it is. `isClosing` says that none may follow. */
  save(checkpoint: Checkpoint, isClosing: boolean): void | Promise<void>;
}

/** The driver waits for each call. */
export interface Listener {
  /** The device is open, and the models are still to be loaded. */
  onDevice?(device: Device, config: Config): void | Promise<void>;
  /** Again after a GPU's failure, whose reason is then `recoveredFrom`. The run's history may have gone back. */
  onStart?(run: Run, resources: Resources, recoveredFrom?: string): void | Promise<void>;
  /** It must give the event loop a turn, because the CPU engine does not, and a stop could not get in. */
  onStep(run: Run, event: RunEvent): void | Promise<void>;
  /** The run is saved, and waits for another pace. */
  onPause?(): void | Promise<void>;
}

export type WithResources = <T>(order: DeviceOrder, work: (resources: Resources) => Promise<T>) => Promise<T>;

export interface Job {
  /** With a checkpoint, it may differ from that one's in its iterations, and in where its models and servers are. */
  config: Config;
  checkpoint?: Checkpoint;
  /** For a new run. */
  from?: StartingPoint;
  device: DeviceChoice;
  /** With `auto`, a checkpoint from a GPU then asks for a GPU. Otherwise it takes the CPU where there is none. */
  insistsOnGpu?: boolean;
  /** The share of the time to compute for. The default is 1. */
  effort?: number;
  /** Its signal stops the run. */
  platform: Platform;
  withResources: WithResources;
  store: RunStore;
  listener: Listener;
}

/** `step` runs to the end of the next iteration, and then pauses. */
export type Pace = 'run' | 'step' | 'pause';

/** Devices round differently, so a run stays on its own unless told otherwise. */
function deviceFor({ device, checkpoint, insistsOnGpu }: Job): DeviceChoice {
  if (device !== 'auto' || !checkpoint) return device;
  return checkpoint.device === 'cpu' || insistsOnGpu ? checkpoint.device : 'auto';
}

const stepsIn = (history?: History): number => (history ? history.warmSteps + history.metrics.length : 0);

export class Driver {
  /** The latest that was started. */
  run?: Run;
  #pace: Pace = 'run';
  /** What the run goes on from after a GPU's failure. */
  #last?: Checkpoint;
  /** Whether the run has taken no step since `#last` was taken from it. */
  #isSaved = false;
  #isSaveRequested = false;
  readonly #recovery: GpuRecovery;
  /** Ends a pause or a rest. */
  #wake?: () => void;
  /** Gives up on the wait that is under way, where that loses no finished step. */
  #giveUp?: () => void;

  constructor(private readonly job: Job) {
    this.#last = job.checkpoint;
    this.#recovery = new GpuRecovery(job.device);
  }

  setPace(pace: Pace): void {
    this.#pace = pace;
    this.#wake?.();
  }

  /** For an exit that may come without notice. The run is saved after the step that is under way. */
  requestSave(): void {
    this.#isSaveRequested = true;
  }

  /**
   * Resolves to the last checkpoint, which the store has too, when the run has finished or been stopped. It resolves to
   * nothing if the run was stopped while loading. Before it rejects, it saves every finished step that it can.
   */
  async complete(): Promise<Checkpoint | undefined> {
    const { signal } = this.job.platform;
    let timer: ReturnType<typeof setInterval> | undefined;
    const stop = (): void => {
      this.#wake?.();
      timer = setInterval(() => this.#giveUp?.(), GRACE_MILLISECONDS);
    };
    signal?.addEventListener('abort', stop);
    try {
      signal?.throwIfAborted();
      return await this.#runRecovering();
    } catch (error) {
      if (this.#isStopped && error === signal!.reason) return undefined;
      throw error;
    } finally {
      signal?.removeEventListener('abort', stop);
      clearInterval(timer);
    }
  }

  get #isStopped(): boolean {
    return this.job.platform.signal?.aborted ?? false;
  }

  /** Rejects with the stop's reason once `work` has outlasted its grace, and `canGiveUp` agrees. */
  #unlessOverdue<T>(work: Promise<T>, canGiveUp = (): boolean => true): Promise<T> {
    const outer = this.#giveUp;
    return new Promise<T>((resolve, reject) => {
      this.#giveUp = () => canGiveUp() && reject(this.job.platform.signal!.reason);
      work.then(resolve, reject);
    }).finally(() => (this.#giveUp = outer));
  }

  async #runRecovering(): Promise<Checkpoint> {
    const { checkpoint, platform } = this.job;
    const config = checkpoint ? this.job.config : await this.#unlessOverdue(this.#newConfig());
    let recoveredFrom: string | undefined;
    for (;;) {
      try {
        return await this.#loadAndRun(
          withPinnedPrecision(config, this.#last?.config.pretrained.precision),
          recoveredFrom,
        );
      } catch (error) {
        if (this.#isStopped || !this.#recovery.accepts(error)) throw error;
        platform.note?.(`${error.summary} Going on from iteration ${iterationsOf(this.#last)}.`);
        recoveredFrom = error.reason;
      }
    }
  }

  async #newConfig(): Promise<Config> {
    const { config, from, platform } = this.job;
    if (from) checkStartingPoint(from, config);
    const described = await withDescribedEnv(config, platform.openSandbox, platform);
    return withPinnedModels(from ? withSourceWords(described, from) : described, platform);
  }

  async #loadAndRun(config: Config, recoveredFrom?: string): Promise<Checkpoint> {
    const { platform, withResources, listener } = this.job;
    let running: Promise<Checkpoint> | undefined;
    let isRunning = false;
    const order: DeviceOrder = { ...this.#recovery.plan(deviceFor(this.job)), report: platform.report };
    // Only a new run goes to the faster device. One that has begun leaves its GPU only if that is faulty.
    if (order.choice === 'auto' && !this.#last && recoveredFrom === undefined) {
      order.demand = () => runsDemand([config], 'train', platform);
    }
    const attempt = withResources(order, async (bare) => {
      await listener.onDevice?.(bare.device, config);
      return withModels(bare, config, this.#last ? 'train' : 'start', platform, (resources) => {
        platform.signal?.throwIfAborted();
        isRunning = true;
        running = this.#runOn(resources, withPinnedPrecision(config, resources.base?.precision), recoveredFrom);
        return running.finally(() => (isRunning = false));
      });
    });
    // A stop need not wait for a slow load, or for a server that is slow to close its sessions.
    return this.#unlessOverdue(attempt, () => !isRunning).catch((error: unknown) => {
      if (running && this.#isStopped) return running;
      throw error;
    });
  }

  async #runOn(resources: Resources, config: Config, recoveredFrom?: string): Promise<Checkpoint> {
    const { store, listener, from } = this.job;
    const run = new Run(resources, config, this.#last, from);
    this.run = run;
    this.#isSaved = false;
    await store.begin?.(run, this.#last !== undefined || from !== undefined);
    await listener.onStart?.(run, resources, recoveredFrom);

    while (this.#goesOn(run)) {
      // Only the last evaluation is left, so there is nothing to pause for.
      if (this.#pace === 'pause' && run.phase !== 'after') {
        await this.#pause(run);
        continue;
      }
      const start = performance.now();
      const event = await this.#advance(run);
      if (!event) return this.#last!;
      await this.#record(run, event);
      if (this.#goesOn(run)) await this.#rest(performance.now() - start);
    }
    return this.#save(run, true);
  }

  #goesOn(run: Run): boolean {
    return run.phase !== 'finished' && !this.#isStopped;
  }

  /** Undefined if a stop has dropped the step. The state before it is then saved, as it is when a step fails. */
  async #advance(run: Run): Promise<RunEvent | undefined> {
    this.#isSaved = false;
    try {
      return await this.#unlessOverdue(run.advance(), () => run.withoutStep !== undefined);
    } catch (error) {
      const checkpoint = run.withoutStep;
      if (!checkpoint) throw error;
      await this.#store(checkpoint, true);
      if (!this.#isStopped) throw error;
    }
  }

  async #record(run: Run, event: RunEvent): Promise<void> {
    const { store, listener } = this.job;
    if (event.phase === 'learning' && this.#pace === 'step') this.#pace = 'pause';
    store.log?.(run, event);
    try {
      await listener.onStep(run, event);
    } catch (error) {
      await this.#save(run, true);
      throw error;
    }
    const isDue = this.#isSaveRequested || run.wantsCheckpoint(event) || store.isBest(run);
    // A run that ends here is saved as it closes.
    if (isDue && this.#goesOn(run)) await this.#save(run, false);
  }

  async #pause(run: Run): Promise<void> {
    if (!this.#isSaved) await this.#save(run, false);
    if (this.#pace !== 'pause' || this.#isStopped) return;
    const woken = new Promise<void>((resolve) => (this.#wake = resolve));
    await this.job.listener.onPause?.();
    await woken;
  }

  async #rest(workedMilliseconds: number): Promise<void> {
    const { effort = 1 } = this.job;
    if (effort >= 1 || this.#pace !== 'run') return;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      setTimeout(resolve, (workedMilliseconds * (1 - effort)) / effort);
    });
  }

  async #save(run: Run, isClosing: boolean): Promise<Checkpoint> {
    this.#isSaveRequested = false;
    const checkpoint = this.#isSaved ? this.#last! : await run.checkpoint();
    await this.#store(checkpoint, isClosing);
    this.#isSaved = true;
    return checkpoint;
  }

  async #store(checkpoint: Checkpoint, isClosing: boolean): Promise<void> {
    if (stepsIn(checkpoint.history) > stepsIn(this.#last?.history)) this.#recovery.noteProgress();
    this.#last = checkpoint;
    await this.job.store.save(checkpoint, isClosing);
  }
}
