import { proxy } from 'comlink';
import { messageOf } from '../../core/errors.ts';
import { newId, type StoredRun } from '../../workers/run-store/database.ts';
import { amendRun } from '../../workers/run-store/entries.ts';
import { withRunLock } from '../../workers/run-store/locks.ts';
import type { Pace, TrainerEvent } from '../../workers/training-session.ts';
import { methodTitle } from '../method-title.ts';
import { fileName, saveFile } from '../save-file.ts';
import { access } from './access.svelte.ts';
import { consent } from './consent.svelte.ts';
import { RunRecord } from './run-record.svelte.ts';
import { releaseServices } from './services.ts';
import { settings } from './settings.svelte.ts';
import { storedRuns } from './stored-runs.svelte.ts';
import { askTrainer } from './trainer.ts';

/** The runs on the dashboard, and the controls of the one under way. */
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
  notice = $state<string>();
  /** That checkpoint is in memory only. */
  unsaved = $state(false);
  #nextId = 1;

  get current(): RunRecord | undefined {
    return this.runs.at(-1);
  }

  /** The current run has come to a halt, and has a checkpoint to go on from. */
  get canResume(): boolean {
    const run = this.current;
    if (this.pace || !run || run.ending === 'finished') return false;
    return run === this.agent?.run || storedRuns.find(run.card.id) !== undefined;
  }

  /** The agent, if it was trained in this environment. */
  agentFor(env: string): Training['agent'] {
    return this.agent?.run.config.env.name === env ? this.agent : undefined;
  }

  /** Starts a run if none is under way. */
  async go(pace: 'run' | 'step'): Promise<void> {
    if (this.pace) return this.setPace(pace);
    const { config } = settings.checked;
    if (!config || (config.plugin && !(await consent.ask(config.plugin)))) return;
    const names = [...storedRuns.runs.map(({ name }) => name), ...this.#all.map(({ title }) => title)];
    const number = 1 + Math.max(0, ...names.map((name) => Number(/^(\d{1,9}) · /.exec(name)?.[1] ?? 0)));
    const card = {
      id: newId(),
      name: `${number} · ${methodTitle(config)}`,
      detail: settings.summary,
      preset: settings.preset,
      trusted: true,
    };
    // Starting another is the answer to an interrupted run, which would otherwise be offered at every visit.
    if (this.current?.ending === 'interrupted') {
      void amendRun(this.current.card.id, { state: 'stopped' }).catch(() => undefined);
    }
    const run = new RunRecord(this.#nextId++, config, card);
    this.#all = [...this.#all, run];
    await this.#train(run, pace);
  }

  async resume(): Promise<void> {
    const run = this.current;
    if (!run || !this.canResume) return;
    if (run.config.plugin) {
      if (!(await consent.ask(run.config.plugin))) return;
      await amendRun(run.card.id, { trusted: true }).catch(() => undefined);
    }
    await this.#train(run, 'run');
  }

  setPace(pace: Pace): void {
    if (!this.pace || this.pace === 'stop') return;
    this.pace = pace;
    this.resting = false;
    void askTrainer((trainer) => trainer.setPace(pace));
  }

  /** Puts a stored run on the dashboard, with its settings and its agent. It runs none of its code. */
  async open(stored: StoredRun): Promise<void> {
    const { id, name, detail, preset, experiment, trusted } = stored;
    const { config, history } = await askTrainer((trainer) => trainer.open(id));
    if (this.pace) return;
    const earlier = this.#all.find(({ card }) => card.id === id);
    const run = new RunRecord(earlier?.id ?? this.#nextId++, config, { id, name, detail, preset, experiment, trusted });
    run.restore(history);
    run.ending ??= stored.state === 'running' && !storedRuns.busyIds.includes(id) ? 'interrupted' : 'stopped';
    if (config.plugin && trusted) consent.trust(config.plugin);
    settings.load(config, preset);
    this.#all = [...this.#all.filter((other) => other !== earlier), run];
    this.agent = { run, iteration: history.metrics.length };
    this.fault = undefined;
    this.notice = undefined;
    this.unsaved = false;

    const { readGroup } = await import('../../workers/run-store/groups.ts');
    const group = await readGroup(id, history.metrics.length);
    if (group) run.sample ??= { iteration: history.metrics.length, group };
  }

  /** After a reload or a crash. */
  async openInterrupted(): Promise<void> {
    const { draft } = settings;
    await storedRuns.loaded;
    const interrupted = storedRuns.runs.find(({ state, experiment }) => state === 'running' && !experiment);
    if (!interrupted) return;
    const isFree = await withRunLock(interrupted.id, async () => true).catch(() => false);
    if (!isFree || this.#all.length > 0 || settings.draft !== draft) return;
    await storedRuns.refresh();
    await this.open(interrupted).catch((error: unknown) => (this.fault = messageOf(error)));
    if (!this.agent) return;
    this.notice = `Run ${interrupted.name} was interrupted. Resume goes on from iteration ${this.agent.iteration}.`;
  }

  /** It stays in browser storage. */
  forget(run: RunRecord): void {
    this.#all = this.#all.filter((other) => other !== run);
  }

  async download(): Promise<void> {
    const zip = await askTrainer((trainer) => trainer.zipRun());
    saveFile(`${fileName(this.agent!.run.title)}.zip`, zip, 'application/zip');
  }

  async #train(run: RunRecord, pace: Pace): Promise<void> {
    this.pace = pace;
    this.resting = false;
    this.fault = undefined;
    this.notice = undefined;
    run.ending = undefined;
    run.device = '';
    releaseServices();
    let isFinished = false;
    const report = (event: TrainerEvent): void => {
      isFinished ||= event.phase === 'after' || (event.phase === 'started' && event.history.after !== undefined);
      this.#take(run, event);
    };
    // A browser may close or discard a hidden tab without notice.
    const saveIfHidden = (): void => {
      if (document.hidden) void askTrainer((trainer) => trainer.requestSave());
    };
    document.addEventListener('visibilitychange', saveIfHidden);
    try {
      const job = {
        card: run.card,
        config: run.config,
        device: settings.device,
        effort: settings.effort,
        access: access.plain,
      };
      const sandbox = await consent.sandboxForRun(run.config);
      await askTrainer((trainer) => trainer.train(job, this.pace!, proxy(report), sandbox));
      run.ending = isFinished ? 'finished' : 'stopped';
    } catch (error) {
      run.ending = 'failed';
      const kept = this.agent?.run === run ? ` The checkpoint of iteration ${this.agent.iteration} is kept.` : '';
      this.fault = messageOf(error) + kept;
    } finally {
      document.removeEventListener('visibilitychange', saveIfHidden);
      run.draw();
      this.pace = undefined;
      run.activity = undefined;
      void storedRuns.refresh();
    }
  }

  #take(run: RunRecord, event: TrainerEvent): void {
    run.take(event);
    if (event.phase === 'started' && event.recoveredFrom !== undefined) {
      this.notice = `The GPU was lost. Training went on from iteration ${event.history.metrics.length}, on ${event.device}.`;
    } else if (event.phase === 'saved') {
      this.agent = { run, iteration: event.iteration };
      if (event.fault || this.unsaved) {
        this.fault =
          event.fault && `${event.fault} Until then this run goes on only in this tab, and Download keeps it.`;
      }
      this.unsaved = Boolean(event.fault);
    } else if (event.phase === 'paused' && this.pace !== 'stop') {
      // The worker also pauses by itself, when it cannot store a checkpoint.
      if (this.pace === 'step' || this.unsaved) this.pace = 'pause';
      this.resting = this.pace === 'pause';
    }
  }
}

export const training = new Training();
