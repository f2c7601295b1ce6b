import type { Revision } from '../../algorithms/instructions/revision.ts';
import type { ShownReview } from '../../algorithms/method.ts';
import type { Activity } from '../../core/progress.ts';
import type { Config } from '../../training/config/config.ts';
import { policyKind } from '../../training/config/roles.ts';
import type { Outcome } from '../../training/evaluation.ts';
import { progressOf, type History } from '../../training/history.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import type { Metrics } from '../../training/metrics.ts';
import type { RunCard } from '../../workers/run-store/database.ts';
import type { Calls, TrainerEvent } from '../../workers/training-session.ts';
import { storedRuns } from './stored-runs.svelte.ts';

type Iteration = Extract<TrainerEvent, { phase: 'learning' }>;

/** Small runs do a hundred iterations a second, and drawing each would leave the page no time for the person. */
const DRAW_MILLISECONDS = 100;

/** What the page remembers of a run. */
export class RunRecord {
  device = $state('');
  /** With its commit, which a new run learns when it starts. */
  pinnedModel = $state<string>();
  /** What its environment says of its tasks. */
  remark = $state<string>();
  /** A download, or what a chat model last said. */
  activity = $state.raw<Activity>();
  warmSteps = $state(0);
  metrics = $state.raw<Metrics[]>([]);
  /** By iteration; 0 is the warm start. */
  heldOut = $state.raw<{ iteration: number; outcome: Outcome }[]>([]);
  tokensPerSecond = $state.raw<number[]>([]);
  /** A group of episodes from the latest iteration. */
  sample = $state.raw<{ iteration: number; group: CreditedEpisode[] }>();
  /** The latest of NLAC's, and all of a method that rewrites policies. */
  reviews = $state.raw<{ iteration: number; rows: ShownReview[] }>();
  revisions = $state.raw<Revision[]>([]);
  calls = $state.raw<Calls>();
  progress = $state(0);
  secondsLeft = $state<number>();
  ending = $state<'finished' | 'stopped' | 'failed' | 'interrupted'>();
  #undrawn: Iteration[] = [];
  #drawnAt = 0;

  constructor(
    /** It chooses the colour. */
    readonly id: number,
    readonly config: Config,
    readonly card: RunCard,
  ) {}

  get kind(): ReturnType<typeof policyKind> {
    return policyKind(this.config);
  }

  get title(): string {
    return storedRuns.find(this.card.id)?.name ?? this.card.name;
  }

  /** A budget may end it long before `iterations`. */
  get expectedIterations(): number {
    const { budget, iterations } = this.config;
    if (this.ending === 'finished') return this.metrics.length;
    if (!budget.episodes && !budget.steps) return iterations;
    return this.progress ? Math.round(this.metrics.length / this.progress) : Math.min(iterations, 10);
  }

  restore({ warmSteps, before, metrics, revisions = [], after }: History): void {
    this.#undrawn = [];
    Object.assign(this, { warmSteps, metrics, revisions, heldOut: [], progress: progressOf(this.config, metrics) });
    if (before) this.#addHeldOut(0, before);
    for (const { iteration, heldOut } of metrics) if (heldOut) this.#addHeldOut(iteration, heldOut);
    if (after) this.#addHeldOut(metrics.length, after);
    this.ending = after && 'finished';
  }

  take(event: TrainerEvent): void {
    if (event.phase === 'learning') {
      const wait = this.#drawnAt + DRAW_MILLISECONDS - performance.now();
      const isFirst = this.#undrawn.push(event) === 1;
      if (wait <= 0) this.draw();
      else if (isFirst) setTimeout(() => this.draw(), wait);
      return;
    }
    if (event.phase !== 'saved') this.draw();
    switch (event.phase) {
      case 'busy':
        if (!this.ending) this.activity = event.activity;
        this.calls = event.calls;
        break;
      case 'started':
        this.restore(event.history);
        this.pinnedModel = event.baseModel;
        this.device = event.device;
        this.activity = undefined;
        this.remark = event.remark;
        break;
      case 'warmStart':
        this.warmSteps = event.step;
        break;
      case 'before':
      case 'after':
        this.#addHeldOut(this.metrics.length, event.outcome);
        break;
      case 'saved':
        this.calls = event.calls;
    }
  }

  draw(): void {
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

  #addHeldOut(iteration: number, outcome: Outcome): void {
    if (this.heldOut.at(-1)?.iteration !== iteration) this.heldOut = [...this.heldOut, { iteration, outcome }];
  }
}
