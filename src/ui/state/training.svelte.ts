import { proxy } from 'comlink';
import { messageOf } from '../../core/errors.ts';
import { differences } from '../../training/settings-fields.ts';
import type { CreditedEpisode, Pace, TrainerEvent } from '../../workers/trainer.ts';
import { RunRecord } from './run-record.svelte.ts';
import { settings } from './settings.svelte.ts';
import { trainer, trainerWorker } from './trainer.ts';

/** The runs of this tab, and the controls of the one under way. */
class Training {
  runs = $state.raw<RunRecord[]>([]);
  /** Undefined between runs. */
  pace = $state<Pace>();
  /** The worker has come to rest. It finishes its iteration first, so this lags `pace`. */
  resting = $state(false);
  /** A group of episodes from the latest iteration. */
  sample = $state.raw<{ iteration: number; group: CreditedEpisode[] }>();
  /** Whose checkpoint the worker holds. */
  agent = $state.raw<{ run: RunRecord; iteration: number }>();
  fault = $state<string>();
  #nextId = 1;

  constructor() {
    trainerWorker.onerror = () =>
      (this.fault = 'The training worker could not start. Reload the page, in a current browser.');
  }

  get current(): RunRecord | undefined {
    return this.runs.at(-1);
  }

  /** Starts a run if none is under way. */
  async go(pace: 'run' | 'step'): Promise<void> {
    if (this.pace) return this.setPace(pace);
    const { config } = settings.checked;
    if (!config) return;
    const edits = differences(config, settings.baseline).map(({ path, value }) => `${path} ${value}`);
    const run = new RunRecord(this.#nextId++, config, [settings.preset, ...edits].join(', '));
    this.runs = [...this.runs, run];
    this.pace = pace;
    this.fault = this.sample = undefined;
    try {
      await trainer.train(
        config,
        settings.device,
        pace,
        proxy((event: TrainerEvent) => this.#take(run, event)),
      );
      run.ending ??= 'stopped';
    } catch (error) {
      run.ending = 'failed';
      const kept = this.agent?.run === run ? ` The checkpoint of iteration ${this.agent.iteration} is kept.` : '';
      this.fault = messageOf(error) + kept;
    } finally {
      this.pace = undefined;
    }
  }

  setPace(pace: Pace): void {
    if (!this.pace || this.pace === 'stop') return;
    this.pace = pace;
    this.resting = false;
    void trainer.setPace(pace);
  }

  forget(run: RunRecord): void {
    this.runs = this.runs.filter((other) => other !== run);
  }

  async download(): Promise<void> {
    const link = document.createElement('a');
    link.href = URL.createObjectURL(new Blob([await trainer.zipRun()], { type: 'application/zip' }));
    link.download = `gymlet-run-${this.agent?.run.id}.zip`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  #take(run: RunRecord, event: TrainerEvent): void {
    switch (event.phase) {
      case 'started':
        run.device = event.device;
        break;
      case 'warmStart':
        run.warmSteps = event.step;
        break;
      case 'before':
      case 'after':
        run.addHeldOut(event.outcome);
        if (event.phase === 'after') run.ending = 'finished';
        break;
      case 'learning':
        run.metrics = [...run.metrics, event.metrics];
        run.tokensPerSecond = [...run.tokensPerSecond, event.tokensPerSecond];
        run.secondsLeft = event.secondsLeft;
        if (event.metrics.heldOut) run.addHeldOut(event.metrics.heldOut);
        this.sample = { iteration: event.metrics.iteration, group: event.group };
        break;
      case 'saved':
        this.agent = { run, iteration: event.iteration };
        break;
      case 'paused':
        if (this.pace === 'step') this.pace = 'pause';
        this.resting = this.pace === 'pause';
    }
  }
}

export const training = new Training();
