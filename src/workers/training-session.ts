/** One stretch of training in the page: it paces a run, keeps it in browser storage, and outlives a lost GPU. */
import { messageOf } from '../core/errors.ts';
import type { Activity } from '../core/progress.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { GpuRecovery } from '../kernels/recovery.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { Config } from '../training/config/config.ts';
import { withPinnedModels } from '../training/config/pinned-models.ts';
import type { Checkpoint, History } from '../training/files/checkpoint.ts';
import { groupToShow, type CreditedEpisode } from '../training/inspect/sample-group.ts';
import { withModels } from '../training/resources.ts';
import type { StoredCall } from '../training/rollout/call-ledger.ts';
import { withDescribedEnv } from '../training/rollout/external-envs.ts';
import { Run, type RunEvent } from '../training/run.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserResources } from './browser-resources.ts';
import type { BrowserStore } from './run-store/browser-store.ts';

type Learning = Extract<RunEvent, { phase: 'learning' }>;

export type Calls = { made: number; cached: number };

export type TrainerEvent =
  | Exclude<RunEvent, { phase: 'learning' }>
  | (Omit<Learning, 'result'> &
      Pick<Learning['result'], 'reviews' | 'revision'> & {
        group: CreditedEpisode[];
        progress: number;
        secondsLeft?: number;
      })
  | { phase: 'busy'; activity: Activity; calls?: Calls }
  /** Again after a lost device, when `history` may have gone back. */
  | { phase: 'started'; device: string; baseModel: string; history: History; recoveredFrom?: string; remark?: string }
  /** With a `fault`, the checkpoint is only in memory. */
  | { phase: 'saved'; iteration: number; calls?: Calls; fault?: string }
  | { phase: 'paused' };

export type Report = (event: TrainerEvent) => void | Promise<void>;

/** `step` runs to the end of the next iteration, and then pauses. */
export type Pace = 'run' | 'step' | 'pause' | 'stop';

export interface Setup {
  config: Config;
  device: DeviceChoice;
  /** The share of the time to compute for. */
  effort: number;
  /** Of the CPU engine. The default is all cores. */
  threads?: number;
  access: Access;
  report: Report;
  openSandbox?: OpenSandbox;
  /** A lesson's run is not kept. */
  store?: BrowserStore;
  /** What a chat policy has already paid for. */
  calls?: StoredCall[];
  onCheckpoint(checkpoint: Checkpoint): void;
}

export class TrainingSession {
  run?: Run;
  #wake?: () => void;
  readonly #recovery: GpuRecovery;
  #storageFailed = false;
  /** Cuts short a download or a chat model's call, either of which can take minutes. */
  readonly #stopping = new AbortController();

  constructor(
    private readonly setup: Setup,
    private pace: Pace,
    private checkpoint?: Checkpoint,
  ) {
    this.#recovery = new GpuRecovery(setup.device);
    this.setPace(pace);
  }

  setPace(pace: Pace): void {
    this.pace = pace;
    if (pace === 'stop') this.#stopping.abort();
    this.#wake?.();
  }

  /** Settles when the run has ended, and the page has taken its last event. */
  async complete(recoveredFrom?: string): Promise<void> {
    const { device, access, report, openSandbox, calls } = this.setup;
    const { checkpoint } = this;
    const { signal } = this.#stopping;
    try {
      const watch = { signal, report: (activity: Activity) => report({ phase: 'busy', activity, calls: this.#calls }) };
      const platform = { ...browserPlatform(access, watch), openSandbox };
      const config =
        checkpoint?.config ??
        (await withPinnedModels(await withDescribedEnv(this.setup.config, openSandbox, platform), platform));
      // Devices round differently, so a run stays on its own where it can.
      await withBrowserResources(
        this.#recovery.plan(device === 'auto' && checkpoint?.device === 'cpu' ? 'cpu' : device),
        (bare) =>
          withModels(bare, config, checkpoint ? 'train' : 'start', platform, async (resources) => {
            const run = (this.run = new Run(resources, config, checkpoint, checkpoint?.calls ?? calls));
            const remarks = [
              resources.device.gpuFault,
              environmentNamed(config.env.name).describe?.(config.env),
              ...(resources.notes ?? []),
            ];
            await report({
              phase: 'started',
              device: resources.device.description,
              baseModel: config.pretrained.model,
              history: run.history,
              recoveredFrom,
              remark: remarks.filter(Boolean).join(' ') || undefined,
            });
            await this.#drive(run);
          }),
        this.setup.threads,
      );
    } catch (error) {
      if (!signal.aborted && this.#recovery.accepts(error)) return this.complete(error.reason);
      if (!signal.aborted || error !== signal.reason) throw error;
    }
  }

  get #calls(): Calls | undefined {
    const ledger = this.run?.ledger;
    return ledger && { made: ledger.calls, cached: ledger.cached };
  }

  async #drive(run: Run): Promise<void> {
    const { report, store, effort } = this.setup;
    while (run.phase !== 'finished' && this.pace !== 'stop') {
      if (this.pace === 'pause' && run.phase !== 'after') {
        const woken = new Promise<void>((resolve) => (this.#wake = resolve));
        if (run.history.before) await this.#save(run);
        await report({ phase: 'paused' });
        await woken;
        continue;
      }
      const start = performance.now();
      const event = await run.advance().catch(async (error: unknown) => {
        const finished = run.withoutStep;
        if (finished?.history.before) await this.#save(run, finished);
        throw error;
      });
      await (event.phase === 'learning' ? this.#reportIteration(run, event) : report(event));
      if (run.wantsCheckpoint(event) || store?.isBest(run.history)) await this.#save(run);
      if (effort < 1) await this.#rest(((performance.now() - start) * (1 - effort)) / effort);
    }
    if (run.history.before && run.phase !== 'finished') await this.#save(run);
  }

  async #reportIteration(run: Run, { result, ...rest }: Learning): Promise<void> {
    if (this.pace === 'step') this.pace = 'pause';
    const group = await groupToShow(run, result);
    await this.setup.store?.keepGroup(rest.metrics.iteration, group);
    const { reviews, revision } = result;
    const secondsLeft = run.secondsLeft && run.secondsLeft / this.setup.effort;
    await this.setup.report({ ...rest, reviews, revision, group, progress: run.progress, secondsLeft });
  }

  #rest(milliseconds: number): Promise<void> | undefined {
    if (this.pace !== 'run') return;
    return new Promise((resolve) => setTimeout((this.#wake = resolve), milliseconds));
  }

  /** The first failure to store pauses the run, so that the person can make room before anything more is at risk. */
  async #save(run: Run, given?: Checkpoint): Promise<void> {
    const { store, report, onCheckpoint } = this.setup;
    const checkpoint = given ?? (await run.checkpoint());
    const iteration = checkpoint.history.metrics.length;
    if (iteration !== this.checkpoint?.history.metrics.length) this.#recovery.noteProgress();
    this.checkpoint = checkpoint;
    onCheckpoint(checkpoint);
    const fault = await store
      ?.save(checkpoint, { state: this.pace === 'stop' ? 'stopped' : 'running', progress: run.progress })
      .then(() => undefined, messageOf);
    if (fault && !this.#storageFailed && this.pace !== 'stop') this.pace = 'pause';
    this.#storageFailed = Boolean(fault);
    await report({ phase: 'saved', iteration, calls: this.#calls, fault });
  }
}
