/** One stretch of training in the page: it drives a run, keeps it in browser storage, and tells the page what happens. */
import { messageOf } from '../core/errors.ts';
import type { Activity } from '../core/progress.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { Config } from '../training/config/config.ts';
import { Driver, type Pace as DriverPace } from '../training/drive.ts';
import { iterationsOf, type Checkpoint } from '../training/files/checkpoint.ts';
import { resultsOf, type Results } from '../training/gains.ts';
import type { History } from '../training/history.ts';
import { groupToShow, type CreditedEpisode } from '../training/inspect/sample-group.ts';
import type { Resources } from '../training/resources.ts';
import type { Run, RunEvent } from '../training/run.ts';
import type { StartingPoint } from '../training/starting-point.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserResources } from './browser-resources.ts';
import type { BrowserStore } from './run-store/browser-store.ts';
import type { RunHandle } from './run-store/run-reader.ts';

type Learning = Extract<RunEvent, { phase: 'learning' }>;

export type Calls = { made: number; cached: number };

export type TrainerEvent =
  /** `results` come with a run that has validation rows, whenever they have changed. */
  | (Exclude<RunEvent, { phase: 'learning' }> & { results?: Results })
  | (Omit<Learning, 'result'> &
      Pick<Learning['result'], 'reviews' | 'revision'> & {
        group: CreditedEpisode[];
        progress: number;
        secondsLeft?: number;
      })
  | { phase: 'busy'; activity: Activity; calls?: Calls }
  /** Again after a lost device, when `history` may have gone back. */
  | { phase: 'started'; device: string; config: Config; history: History; recoveredFrom?: string; remark?: string }
  /** With a `fault`, the checkpoint is only in the handle. */
  | { phase: 'saved'; iteration: number; handle: RunHandle; calls?: Calls; fault?: string }
  /** `changes` counts the paces that it had been given, so that the page can tell a pause that it has since ended. */
  | { phase: 'paused'; changes: number };

export type Report = (event: TrainerEvent) => void | Promise<void>;

export type Pace = DriverPace | 'stop';

/** A run's pace, which the page may change before its driver exists. */
export class Pacing {
  driver?: Driver;
  changes = 0;
  readonly stopping = new AbortController();

  constructor(private pace: Pace) {}

  set(pace: Pace): void {
    this.pace = pace;
    this.changes++;
    this.#apply();
  }

  attach(driver: Driver): void {
    this.driver = driver;
    this.#apply();
  }

  #apply(): void {
    if (this.pace === 'stop') this.stopping.abort();
    else this.driver?.setPace(this.pace);
  }
}

export interface Setup {
  /** It may differ from the checkpoint's in its length, and in where its models and servers are. */
  config: Config;
  /** For a new run. */
  from?: StartingPoint;
  device: DeviceChoice;
  /** The share of the time to compute for. */
  effort: number;
  /** Of the CPU engine. The default is all cores. */
  threads?: number;
  access: Access;
  report: Report;
  openSandbox?: OpenSandbox;
  store: BrowserStore;
  pacing: Pacing;
}

/** The page can be closed at any time, and a warm start has no other checkpoints. */
const WARM_START_SAVE_MILLISECONDS = 5000;

/** Such a run has nothing to go on from, and would only crowd the list of stored runs. */
const isBlank = ({ history, calls = [] }: Checkpoint): boolean =>
  history.warmSteps === 0 && !history.startedFrom && !history.before && calls.length === 0;

export class TrainingSession {
  readonly #driver: Driver;
  #savedAt = -Infinity;
  #storageFailed = false;
  #whyDevice?: string;

  constructor(
    private readonly setup: Setup,
    checkpoint?: Checkpoint,
  ) {
    const { config, from, device, effort, threads, access, report, openSandbox, store, pacing } = setup;
    const watch = {
      signal: pacing.stopping.signal,
      report: (activity: Activity) => report({ phase: 'busy', activity, calls: this.#calls }),
    };
    this.#driver = new Driver({
      config,
      checkpoint,
      from,
      device,
      effort,
      platform: { ...browserPlatform(access, watch), openSandbox },
      withResources: (order, work) =>
        withBrowserResources(order, (resources, why) => ((this.#whyDevice = why), work(resources)), threads),
      store: {
        isBest: ({ history }) => store.isBest(history),
        save: (latest) => this.#save(latest),
      },
      listener: {
        onStart: (run, resources, recoveredFrom) => this.#reportStart(run, resources, recoveredFrom),
        onStep: (run, event) => this.#reportStep(run, event),
        onPause: () => report({ phase: 'paused', changes: pacing.changes }),
      },
    });
    pacing.attach(this.#driver);
  }

  /** Resolves to whether the run has finished, once the page has taken its last event. */
  async complete(): Promise<boolean> {
    return (await this.#driver.complete())?.history.after !== undefined;
  }

  get #calls(): Calls | undefined {
    const ledger = this.#driver.run?.ledger;
    return ledger && { made: ledger.calls, cached: ledger.cached };
  }

  async #reportStart(
    { config, history }: Run,
    { device, notes = [] }: Resources,
    recoveredFrom?: string,
  ): Promise<void> {
    const remarks = [this.#whyDevice, environmentNamed(config.env.name).describe?.(config.env), ...notes];
    await this.setup.report({
      phase: 'started',
      device: device.description,
      config,
      history,
      recoveredFrom,
      remark: remarks.filter(Boolean).join(' ') || undefined,
    });
  }

  async #reportStep(run: Run, event: RunEvent): Promise<void> {
    if (event.phase === 'learning') return this.#reportIteration(run, event);
    if (event.phase === 'warmStart' && performance.now() - this.#savedAt > WARM_START_SAVE_MILLISECONDS) {
      this.#driver.requestSave();
    }
    const { validation } = run.history;
    const hasNews = validation && (event.phase !== 'warmStart' || validation.warmStart.at(-1)?.step === event.step);
    await this.setup.report({ ...event, ...(hasNews && { results: resultsOf(run.history) }) });
  }

  async #reportIteration(run: Run, { result, ...rest }: Learning): Promise<void> {
    const group = await groupToShow(run, result);
    await this.setup.store.keepGroup(rest.metrics.iteration, group);
    const { reviews, revision } = result;
    if (reviews?.length) await this.setup.store.keepReviews({ iteration: rest.metrics.iteration, rows: reviews });
    const secondsLeft = run.secondsLeft && run.secondsLeft / this.setup.effort;
    await this.setup.report({ ...rest, reviews, revision, group, progress: run.progress, secondsLeft });
  }

  /** The first failure to store pauses the run, so that the person can make room before anything more is at risk. */
  async #save(checkpoint: Checkpoint): Promise<void> {
    if (isBlank(checkpoint)) return;
    const { store, report, pacing } = this.setup;
    const state = pacing.stopping.signal.aborted ? 'stopped' : 'running';
    const fault = await store
      .save(checkpoint, { state, progress: this.#driver.run!.progress })
      .then(() => undefined, messageOf);
    this.#savedAt = performance.now();
    if (fault && !this.#storageFailed) this.#driver.setPace('pause');
    this.#storageFailed = Boolean(fault);
    const unsaved = fault ? { last: checkpoint, best: store.unstoredBest } : undefined;
    const handle = { id: store.card.id, revision: store.stored?.revision ?? 0, unsaved };
    await report({ phase: 'saved', iteration: iterationsOf(checkpoint), handle, calls: this.#calls, fault });
  }
}
