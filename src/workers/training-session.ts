/** One stretch of training in the page: it drives a run, keeps it in browser storage, and tells the page what happens. */
import { messageOf } from '../core/errors.ts';
import type { Activity } from '../core/progress.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { Config } from '../training/config/config.ts';
import { Driver, type Pace as DriverPace } from '../training/drive.ts';
import { iterationsOf, type Checkpoint } from '../training/files/checkpoint.ts';
import type { History } from '../training/history.ts';
import { groupToShow, type CreditedEpisode } from '../training/inspect/sample-group.ts';
import type { Resources } from '../training/resources.ts';
import type { StoredCall } from '../training/rollout/call-ledger.ts';
import type { Run, RunEvent } from '../training/run.ts';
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

export type Pace = DriverPace | 'stop';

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

/** Such a run has nothing to go on from, and would only crowd the list of stored runs. */
const isBlank = ({ history, calls = [] }: Checkpoint): boolean =>
  history.warmSteps === 0 && !history.before && calls.length === 0;

export class TrainingSession {
  readonly #driver: Driver;
  readonly #stopping = new AbortController();
  #storageFailed = false;

  constructor(
    private readonly setup: Setup,
    pace: Pace,
    checkpoint?: Checkpoint,
  ) {
    const { config, calls, device, effort, threads, access, report, openSandbox, store } = setup;
    const watch = {
      signal: this.#stopping.signal,
      report: (activity: Activity) => report({ phase: 'busy', activity, calls: this.#calls }),
    };
    this.#driver = new Driver({
      config: checkpoint?.config ?? config,
      checkpoint,
      calls,
      device,
      effort,
      platform: { ...browserPlatform(access, watch), openSandbox },
      withResources: (plan, work) => withBrowserResources(plan, work, threads),
      store: {
        isBest: ({ history }) => store?.isBest(history) ?? false,
        save: (latest) => this.#save(latest),
      },
      listener: {
        onStart: (run, resources, recoveredFrom) => this.#reportStart(run, resources, recoveredFrom),
        onStep: (run, event) => (event.phase === 'learning' ? this.#reportIteration(run, event) : report(event)),
        onPause: () => report({ phase: 'paused' }),
      },
    });
    this.setPace(pace);
  }

  get run(): Run | undefined {
    return this.#driver.run;
  }

  setPace(pace: Pace): void {
    if (pace === 'stop') this.#stopping.abort();
    else this.#driver.setPace(pace);
  }

  requestSave(): void {
    this.#driver.requestSave();
  }

  /** Settles when the run has ended, and the page has taken its last event. */
  async complete(): Promise<void> {
    await this.#driver.complete();
  }

  get #calls(): Calls | undefined {
    const ledger = this.run?.ledger;
    return ledger && { made: ledger.calls, cached: ledger.cached };
  }

  async #reportStart(
    { config, history }: Run,
    { device, notes = [] }: Resources,
    recoveredFrom?: string,
  ): Promise<void> {
    const remarks = [device.gpuFault, environmentNamed(config.env.name).describe?.(config.env), ...notes];
    await this.setup.report({
      phase: 'started',
      device: device.description,
      baseModel: config.pretrained.model,
      history,
      recoveredFrom,
      remark: remarks.filter(Boolean).join(' ') || undefined,
    });
  }

  async #reportIteration(run: Run, { result, ...rest }: Learning): Promise<void> {
    const group = await groupToShow(run, result);
    await this.setup.store?.keepGroup(rest.metrics.iteration, group);
    const { reviews, revision } = result;
    const secondsLeft = run.secondsLeft && run.secondsLeft / this.setup.effort;
    await this.setup.report({ ...rest, reviews, revision, group, progress: run.progress, secondsLeft });
  }

  /** The first failure to store pauses the run, so that the person can make room before anything more is at risk. */
  async #save(checkpoint: Checkpoint): Promise<void> {
    if (isBlank(checkpoint)) return;
    const { store, report, onCheckpoint } = this.setup;
    onCheckpoint(checkpoint);
    const state = this.#stopping.signal.aborted ? 'stopped' : 'running';
    const fault = await store
      ?.save(checkpoint, { state, progress: this.run!.progress })
      .then(() => undefined, messageOf);
    if (fault && !this.#storageFailed) this.#driver.setPace('pause');
    this.#storageFailed = Boolean(fault);
    await report({ phase: 'saved', iteration: iterationsOf(checkpoint), calls: this.#calls, fault });
  }
}
