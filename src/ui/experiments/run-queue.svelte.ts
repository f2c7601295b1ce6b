import { proxy } from 'comlink';
import { range } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { chatRoles, policyKind } from '../../training/config/roles.ts';
import { progressOf, type History } from '../../training/history.ts';
import type { RunCard } from '../../workers/run-store/database.ts';
import type { TrainerEvent } from '../../workers/training-session.ts';
import { soon } from '../soon.ts';
import { access } from '../state/access.svelte.ts';
import { consent } from '../state/consent.svelte.ts';
import { settings } from '../state/settings.svelte.ts';
import { spawnTrainer, type TrainerWorker } from '../state/trainer.ts';

export interface QueuedRun extends PlannedRun {
  id: string;
  card?: RunCard;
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

/** Trains a list of runs in workers of its own, beside whatever the dashboard does. */
export class RunQueue {
  /** By id, for the runs that have begun. */
  standings = $state.raw<Record<string, RunProgress>>({});
  faults = $state.raw<string[]>([]);
  state = $state<'running' | 'stopping'>();
  #workers: TrainerWorker[] = [];
  readonly #drawSoon = soon(DRAW_MILLISECONDS, () => this.#draw());

  /** One run's failure does not stop the others. */
  async complete(runs: readonly QueuedRun[], hear?: (run: QueuedRun, event: TrainerEvent) => void): Promise<void> {
    this.state = 'running';
    this.faults = [];
    const waiting = [...runs];
    // A language model may fill the device's memory alone. The page keeps a core.
    const isLight = runs.every(({ config }) => policyKind(config) === 'tiny' && chatRoles(config).length === 0);
    const count = isLight ? Math.max(1, Math.min(MAX_WORKERS, navigator.hardwareConcurrency - 1, runs.length)) : 1;
    this.#workers = range(count).map(() => spawnTrainer());
    const warn = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', warn);
    await Promise.all(
      this.#workers.map(async (worker) => {
        while (waiting.length > 0 && this.state === 'running') {
          const run = waiting.shift()!;
          await this.#train(worker, run, hear).catch((error: unknown) => this.#note(messageOf(error), run));
        }
        worker.terminate();
      }),
    );
    removeEventListener('beforeunload', warn);
    this.#workers = [];
    this.state = undefined;
    this.#draw();
  }

  /** Each run saves a checkpoint as it leaves. */
  stop(): void {
    if (!this.state) return;
    this.state = 'stopping';
    for (const worker of this.#workers) void worker.ask((trainer) => trainer.setPace('stop'));
  }

  async #train(
    worker: TrainerWorker,
    run: QueuedRun,
    hear?: (run: QueuedRun, event: TrainerEvent) => void,
  ): Promise<void> {
    const { id, card, config } = run;
    const standing: RunProgress = { history: { warmSteps: 0, metrics: [], seconds: 0 }, progress: 0 };
    this.standings = { ...this.standings, [id]: standing };
    const report = (event: TrainerEvent): void => {
      advance(standing, event);
      if (event.phase === 'started') standing.progress = progressOf(config, event.history.metrics);
      if (event.phase === 'saved' && event.fault) {
        this.#note(`${event.fault} Until then the results are only in this tab.`);
      }
      // It pauses when storage fails, but nobody may be watching a queue.
      if (event.phase === 'paused') {
        void worker.ask((trainer) => trainer.setPace(this.state === 'running' ? 'run' : 'stop'));
      }
      hear?.(run, event);
      this.#drawSoon();
    };
    const threads = Math.max(1, Math.floor(navigator.hardwareConcurrency / this.#workers.length));
    const job = { card, config, threads, device: settings.device, effort: settings.effort, access: access.plain };
    const sandbox = await consent.sandboxForRun(config);
    await worker.ask((trainer) =>
      trainer.train(job, this.state === 'running' ? 'run' : 'stop', proxy(report), sandbox),
    );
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
