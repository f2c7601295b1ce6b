import { range } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { chatRoles, policyKind } from '../../training/config/roles.ts';
import { progressOf, type History } from '../../training/history.ts';
import type { RunCard } from '../../workers/run-store/database.ts';
import type { TrainerEvent } from '../../workers/training-session.ts';
import { soon } from '../soon.ts';
import { consent } from '../state/consent.svelte.ts';
import { RunRecord } from '../state/run-record.svelte.ts';
import { allows } from '../state/run-status.ts';
import { runs } from '../state/runs.svelte.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';
import { spawnTrainer, type TrainerWorker } from '../state/trainer.ts';

export interface QueuedRun extends PlannedRun {
  id: string;
  card: RunCard;
}

export interface RunProgress {
  history: History;
  progress: number;
  activity?: string;
}

const DRAW_MILLISECONDS = 250;
const MAX_WORKERS = 4;

function advance(standing: RunProgress, event: TrainerEvent): void {
  const { history } = standing;
  standing.activity = event.phase === 'busy' ? event.activity.text : undefined;
  if (event.phase === 'started') standing.history = event.history;
  if (event.phase === 'before' || event.phase === 'after') history[event.phase] = event.outcome;
  if (event.phase !== 'learning') return;
  history.metrics.push(event.metrics);
  if (event.revision) history.revisions = [...(history.revisions ?? []), event.revision];
  standing.progress = event.progress;
}

/** Trains a list of runs in workers of its own, beside any run that a person trains by hand. */
export class RunQueue {
  /** By id, for the runs that have begun. */
  standings = $state.raw<Record<string, RunProgress>>({});
  faults = $state.raw<string[]>([]);
  state = $state<'running' | 'stopping'>();
  #workers: TrainerWorker[] = [];
  #begun: RunRecord[] = [];
  readonly #drawSoon = soon(DRAW_MILLISECONDS, () => this.#draw());

  /** One run's failure does not stop the others. */
  async complete(planned: readonly QueuedRun[], hear?: (run: QueuedRun, event: TrainerEvent) => void): Promise<void> {
    this.state = 'running';
    this.faults = [];
    const waiting = [...planned];
    // A language model may fill the device's memory alone. The page keeps a core.
    const isLight = planned.every(({ config }) => policyKind(config) === 'tiny' && chatRoles(config).length === 0);
    const count = isLight ? Math.max(1, Math.min(MAX_WORKERS, navigator.hardwareConcurrency - 1, planned.length)) : 1;
    this.#workers = range(count).map(() => spawnTrainer());
    await Promise.all(
      this.#workers.map(async (worker) => {
        while (waiting.length > 0 && this.state === 'running') {
          const run = waiting.shift()!;
          await this.#train(worker, run, hear).catch((error: unknown) => this.#note(messageOf(error), run));
        }
        worker.terminate();
      }),
    );
    this.#begun = [];
    this.#workers = [];
    this.state = undefined;
    this.#draw();
  }

  /** Each run saves a checkpoint as it leaves. */
  stop(): void {
    if (!this.state) return;
    this.state = 'stopping';
    for (const record of this.#begun) record.command('stop');
  }

  async #train(
    worker: TrainerWorker,
    run: QueuedRun,
    hear?: (run: QueuedRun, event: TrainerEvent) => void,
  ): Promise<void> {
    const { id, card, config } = run;
    if (!(await consent.askForRun(config))) throw new Error('Its code was not allowed to run.');
    const record = runs.find(id) ?? (storedRuns.find(id) ? await runs.load(id) : runs.create(config, card));
    if (this.state !== 'running' || record.status === 'finished') return;
    if (!allows(record.status, 'resume') || record.isLive)
      throw new Error('It is training elsewhere, so it was left out.');
    const standing: RunProgress = { history: { warmSteps: 0, metrics: [], seconds: 0 }, progress: 0 };
    this.standings = { ...this.standings, [id]: standing };
    const report = (event: TrainerEvent): void => {
      advance(standing, event);
      if (event.phase === 'started') standing.progress = progressOf(config, event.history.metrics);
      if (event.phase === 'saved' && event.fault) {
        this.#note(`${event.fault} Until then the results are only in this tab.`);
      }
      // It pauses when storage fails, but nobody may be watching a queue.
      if (event.phase === 'paused' && record.unsaved) record.command('resume');
      hear?.(run, event);
      this.#drawSoon();
    };
    const threads = Math.max(1, Math.floor(navigator.hardwareConcurrency / this.#workers.length));
    this.#begun.push(record);
    await record.train(worker, 'resume', { threads, hear: report });
    if (record.status === 'failed') throw new Error(record.fault);
  }

  /** Runs that fail alike are mentioned once. */
  #note(message: string, run?: QueuedRun): void {
    if (this.faults.some((fault) => fault.endsWith(message))) return;
    this.faults = [...this.faults, run ? `${run.label}, seed ${run.config.seed}: ${message}` : message];
  }

  #draw(): void {
    this.standings = Object.fromEntries(Object.entries(this.standings));
  }
}
