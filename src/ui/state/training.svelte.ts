import { proxy } from 'comlink';
import { messageOf } from '../../core/errors.ts';
import { differences } from '../../training/settings-fields.ts';
import type { Pace, TrainerEvent } from '../../workers/trainer.ts';
import { saveFile } from '../save-file.ts';
import { access } from './access.svelte.ts';
import { restDesks } from './desks.ts';
import { RunRecord } from './run-record.svelte.ts';
import { settings } from './settings.svelte.ts';
import { trainer, trainerWorker } from './trainer.ts';

/** The runs of this tab, and the controls of the one under way. */
class Training {
  #all = $state.raw<RunRecord[]>([]);
  /** Those in the chosen environment. Success means something else in each, so they share no chart. */
  readonly runs = $derived(this.#all.filter(({ config }) => config.env.name === settings.draft.env.name));
  /** Undefined between runs. */
  pace = $state<Pace>();
  /** The worker has come to rest. It finishes its iteration first, so this lags `pace`. */
  resting = $state(false);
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

  /** The agent, if it was trained in this environment. */
  agentFor(env: string): Training['agent'] {
    return this.agent?.run.config.env.name === env ? this.agent : undefined;
  }

  /** Starts a run if none is under way. */
  async go(pace: 'run' | 'step'): Promise<void> {
    if (this.pace) return this.setPace(pace);
    const { config } = settings.checked;
    if (!config) return;
    const edits = differences(config, settings.baseline).map(({ path, value }) => `${path} ${value}`);
    if (settings.table) edits.push(settings.table.source);
    const run = new RunRecord(this.#nextId++, config, [settings.preset, ...edits].join(', '));
    this.#all = [...this.#all, run];
    this.pace = pace;
    this.fault = undefined;
    restDesks();
    try {
      await trainer.train(
        config,
        settings.device,
        access.plain,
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
      run.activity = undefined;
    }
  }

  setPace(pace: Pace): void {
    if (!this.pace || this.pace === 'stop') return;
    this.pace = pace;
    this.resting = false;
    void trainer.setPace(pace);
  }

  forget(run: RunRecord): void {
    this.#all = this.#all.filter((other) => other !== run);
  }

  async download(): Promise<void> {
    saveFile(`gymlet-run-${this.agent?.run.id}.zip`, await trainer.zipRun(), 'application/zip');
  }

  #take(run: RunRecord, event: TrainerEvent): void {
    switch (event.phase) {
      case 'busy':
        if (!run.ending) run.activity = event.activity;
        run.calls = event.calls;
        break;
      case 'started':
        run.device = event.device;
        run.activity = undefined;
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
        run.progress = event.progress;
        run.sample = { iteration: event.metrics.iteration, group: event.group };
        if (event.reviews?.length) run.reviews = { iteration: event.metrics.iteration, rows: event.reviews };
        if (event.revision) run.revisions = [...run.revisions, event.revision];
        break;
      case 'saved':
        this.agent = { run, iteration: event.iteration };
        run.calls = event.calls;
        break;
      case 'paused':
        if (this.pace === 'step') this.pace = 'pause';
        this.resting = this.pace === 'pause';
    }
  }
}

export const training = new Training();
