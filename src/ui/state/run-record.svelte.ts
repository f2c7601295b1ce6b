import { proxy } from 'comlink';
import type { Revision } from '../../algorithms/instructions/revision.ts';
import { messageOf } from '../../core/errors.ts';
import type { Activity } from '../../core/progress.ts';
import type { DeviceChoice } from '../../kernels/adapter.ts';
import type { Config } from '../../training/config/config.ts';
import { policyKind } from '../../training/config/roles.ts';
import type { Outcome } from '../../training/evaluation.ts';
import { resultsOf, type Results } from '../../training/gains.ts';
import { progressOf, type History } from '../../training/history.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import type { Metrics } from '../../training/metrics.ts';
import type { OpenedRun } from '../../workers/run-service.ts';
import type { RunCard } from '../../workers/run-store/database.ts';
import { announceChange } from '../../workers/run-store/entries.ts';
import type { LatestReviews } from '../../workers/run-store/groups.ts';
import type { RunHandle } from '../../workers/run-store/run-reader.ts';
import type { Job } from '../../workers/trainer.ts';
import type { Calls, TrainerEvent } from '../../workers/training-session.ts';
import { access } from './access.svelte.ts';
import { consent } from './consent.svelte.ts';
import { allows, paceOf, statusAfter, storedStatus, type Status } from './run-status.ts';
import { services } from './services.ts';
import { settings } from './settings.svelte.ts';
import { storedRuns } from './stored-runs.svelte.ts';
import type { TrainerWorker } from './trainer.ts';

type Iteration = Extract<TrainerEvent, { phase: 'learning' }>;

/** Small runs do a hundred iterations a second, and drawing each would leave the page no time for the person. */
const DRAW_MILLISECONDS = 100;

interface Training {
  /** In place of the run's own, from now on. */
  config?: Config;
  /** Of the CPU engine. The default is all cores. */
  threads?: number;
  /** In place of the person's choice. */
  device?: DeviceChoice;
  hear?(event: TrainerEvent): void;
}

/** One run as the page knows it, and its worker while this tab trains it. */
export class RunRecord {
  readonly id: string;
  config: Config = $state.raw() as Config;
  /** What a worker needs to find its last checkpoint, which is of `savedIteration`. */
  handle: RunHandle = $state.raw() as RunHandle;
  savedIteration = $state<number>();
  /** In this tab. A stored run that another tab deletes is simply no longer listed. */
  isDeleted = $state(false);
  device = $state('');
  /** What its environment says of its tasks. */
  remark = $state<string>();
  notice = $state<string>();
  /** A download, or what a chat model last said. */
  activity = $state.raw<Activity>();
  /** The name of the run whose weights it began with. */
  startedFrom = $state<string>();
  warmSteps = $state(0);
  /** Of a run with validation rows. */
  results = $state.raw<Results>();
  metrics = $state.raw<Metrics[]>([]);
  /** By iteration; 0 is the warm start. */
  heldOut = $state.raw<{ iteration: number; outcome: Outcome }[]>([]);
  tokensPerSecond = $state.raw<number[]>([]);
  /** A group of episodes from the latest iteration. */
  sample = $state.raw<{ iteration: number; group: CreditedEpisode[] }>();
  /** A critic's latest reviews, and every revision of a method that rewrites policies. */
  reviews = $state.raw<LatestReviews>();
  revisions = $state.raw<Revision[]>([]);
  calls = $state.raw<Calls>();
  progress = $state(0);
  secondsLeft = $state<number>();
  /** Storage knows better, unless the run is under way here or storage lacks its last checkpoint. */
  #status = $state<Status>('stopped');
  #fault = $state<string>();
  #session?: { worker: TrainerWorker; changes: number };
  #isCatchingUp = false;
  #undrawn: Iteration[] = [];
  #drawnAt = 0;

  constructor(
    config: Config,
    readonly card: RunCard,
    private readonly source?: Job['source'],
  ) {
    this.id = card.id;
    this.config = config;
    this.handle = { id: card.id, revision: 0 };
  }

  get isLive(): boolean {
    return paceOf(this.#status) !== undefined;
  }

  get unsaved(): boolean {
    return this.handle.unsaved !== undefined;
  }

  get status(): Status {
    if (this.isLive) return this.#status;
    const entry = storedRuns.find(this.id);
    if (this.isDeleted && !entry) return 'deleted';
    if (this.unsaved) return this.#status;
    if (entry) return storedStatus(entry, storedRuns.busyIds.includes(this.id));
    return this.handle.revision > 0 ? 'deleted' : this.#status;
  }

  get fault(): string | undefined {
    const fault = this.#fault ?? (this.isLive ? undefined : storedRuns.find(this.id)?.fault);
    const isKept = fault && this.status === 'failed' && this.savedIteration !== undefined;
    return isKept ? `${fault} The checkpoint of iteration ${this.savedIteration} is kept.` : fault;
  }

  get kind(): ReturnType<typeof policyKind> {
    return policyKind(this.config);
  }

  get title(): string {
    return storedRuns.find(this.id)?.name ?? this.card.name;
  }

  /** A budget may end it long before `iterations`. */
  get expectedIterations(): number {
    const { budget, iterations } = this.config;
    if (this.status === 'finished') return this.metrics.length;
    if (!budget.episodes && !budget.steps) return iterations;
    return this.progress ? Math.round(this.metrics.length / this.progress) : Math.min(iterations, 10);
  }

  /** Settles when the worker has let go of the run. The person must have agreed to its code. */
  async train(
    worker: TrainerWorker,
    command: 'resume' | 'step',
    { config, threads, device = settings.device, hear }: Training = {},
  ): Promise<void> {
    this.config = config ?? this.config;
    this.#status = statusAfter('stopped', command);
    this.#session = { worker, changes: 0 };
    this.#fault = undefined;
    this.notice = undefined;
    this.secondsLeft = undefined;
    this.device = '';
    const { effort } = settings;
    const job = {
      card: this.card,
      handle: this.handle,
      source: this.source,
      config: this.config,
      threads,
      device,
      effort,
      access: access.plain,
    };
    const report = (event: TrainerEvent): void => {
      this.#take(event);
      hear?.(event);
    };
    // A browser may close or discard a hidden tab without notice.
    const saveIfHidden = (): void => {
      if (document.hidden) void worker.ask((trainer) => trainer.requestSave(this.id));
    };
    document.addEventListener('visibilitychange', saveIfHidden);
    const ending = await worker
      .ask((trainer) => trainer.train(job, paceOf(this.#status)!, proxy(report), consent.sandboxForRun(job.config)))
      .then(
        (isFinished) => (isFinished ? 'finished' : 'stopped'),
        (error: unknown) => {
          this.#fault = messageOf(error);
          return 'failed' as const;
        },
      );
    document.removeEventListener('visibilitychange', saveIfHidden);
    this.#session = undefined;
    this.#draw();
    // Other tabs learn that the lock is free, and this one what storage now says.
    announceChange();
    await storedRuns.refresh();
    this.activity = undefined;
    this.#status = statusAfter(this.#status, ending);
  }

  /** For a run that is under way in this tab. */
  command(command: 'resume' | 'step' | 'pause' | 'stop'): void {
    const session = this.#session;
    if (!session || !allows(this.#status, command)) return;
    this.#status = statusAfter(this.#status, command);
    const pace = paceOf(this.#status)!;
    session.changes++;
    void session.worker.ask((trainer) => trainer.setPace(this.id, pace));
  }

  showStored({ entry, config, history, group, reviews }: OpenedRun): void {
    this.config = config;
    this.handle = { id: this.id, revision: entry.revision };
    this.savedIteration = history.metrics.length;
    this.#fault = undefined;
    this.#restore(history);
    this.sample = group && { iteration: history.metrics.length, group };
    this.reviews = reviews;
  }

  /** Reads what another tab has saved of the run since. */
  async catchUp(): Promise<void> {
    const isBehind = (): boolean => !this.isLive && (storedRuns.find(this.id)?.revision ?? 0) > this.handle.revision;
    if (this.#isCatchingUp) return;
    this.#isCatchingUp = true;
    while (isBehind()) {
      const opened = await services()
        .runs.open(this.id)
        .catch(() => undefined);
      if (!opened || opened.entry.revision <= this.handle.revision) break;
      if (!this.isLive) this.showStored(opened);
    }
    this.#isCatchingUp = false;
  }

  #restore(history: History): void {
    const { startedFrom, warmSteps, validation, before, metrics, revisions = [], after } = history;
    this.#undrawn = [];
    Object.assign(this, {
      startedFrom,
      warmSteps,
      results: validation && resultsOf(history),
      metrics,
      revisions,
      heldOut: [],
      progress: progressOf(this.config, metrics),
    });
    if (before) this.#addHeldOut(0, before);
    for (const { iteration, heldOut } of metrics) if (heldOut) this.#addHeldOut(iteration, heldOut);
    if (after) this.#addHeldOut(metrics.length, after);
  }

  #take(event: TrainerEvent): void {
    if (event.phase === 'learning') {
      const wait = this.#drawnAt + DRAW_MILLISECONDS - performance.now();
      const isFirst = this.#undrawn.push(event) === 1;
      if (wait <= 0) this.#draw();
      else if (isFirst) setTimeout(() => this.#draw(), wait);
      return;
    }
    if (event.phase !== 'saved') this.#draw();
    switch (event.phase) {
      case 'busy':
        if (this.#session) this.activity = event.activity;
        this.calls = event.calls;
        break;
      case 'started':
        this.config = event.config;
        this.#restore(event.history);
        if (event.recoveredFrom !== undefined) {
          this.notice = `The GPU was lost. Training went on from iteration ${event.history.metrics.length}, on ${event.device}.`;
        }
        this.device = event.device;
        this.activity = undefined;
        this.remark = event.remark;
        break;
      case 'warmStart':
        this.warmSteps = event.step;
        this.results = event.results ?? this.results;
        break;
      case 'before':
      case 'after':
        this.#addHeldOut(this.metrics.length, event.outcome);
        this.results = event.results;
        break;
      case 'saved':
        this.calls = event.calls;
        this.handle = event.handle;
        this.savedIteration = event.iteration;
        this.#fault =
          event.fault && `${event.fault} Until then this run goes on only in this tab, and Download keeps it.`;
        break;
      case 'paused':
        if (event.changes === this.#session?.changes) this.#status = statusAfter(this.#status, 'rested');
    }
  }

  #draw(): void {
    const events = this.#undrawn.splice(0);
    const last = events.at(-1);
    if (!last) return;
    this.#drawnAt = performance.now();
    this.metrics = [...this.metrics, ...events.map(({ metrics }) => metrics)];
    this.tokensPerSecond = [...this.tokensPerSecond, ...events.map(({ tokensPerSecond }) => tokensPerSecond)];
    this.secondsLeft = last.secondsLeft;
    this.progress = last.progress;
    this.sample = { iteration: last.metrics.iteration, group: last.group };
    for (const { metrics, reviews, revision } of events) {
      if (metrics.heldOut) this.#addHeldOut(metrics.iteration, metrics.heldOut);
      if (reviews?.length) this.reviews = { iteration: metrics.iteration, rows: reviews };
      if (revision) this.revisions = [...this.revisions, revision];
    }
  }

  /** The last outcome replaces that of its iteration, since the run may have gone back to better weights. */
  #addHeldOut(iteration: number, outcome: Outcome): void {
    const earlier = this.heldOut.at(-1)?.iteration === iteration ? this.heldOut.slice(0, -1) : this.heldOut;
    this.heldOut = [...earlier, { iteration, outcome }];
  }
}
