import { SvelteMap } from 'svelte/reactivity';
import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { Config } from '../../training/config/config.ts';
import { newId, type RunCard } from '../../workers/run-store/database.ts';
import { amendRun, purgeDeleted, setDeleted } from '../../workers/run-store/entries.ts';
import { methodTitle } from '../method-title.ts';
import { fileName, saveFile } from '../save-file.ts';
import { consent } from './consent.svelte.ts';
import { Kept } from './kept.svelte.ts';
import { RunRecord } from './run-record.svelte.ts';
import { allows, storedStatus, type Command, type Status } from './run-status.ts';
import { releaseServices, services } from './services.ts';
import { settings } from './settings.svelte.ts';
import { storedRuns } from './stored-runs.svelte.ts';
import { toasts, UNDO_MILLISECONDS } from './toasts.svelte.ts';
import { mainTrainer } from './trainer.ts';

const MAX_CHARTED = 12;

/** A line of any list of runs. */
export interface RunSummary extends RunCard {
  env: string;
  status: Status;
}

/** Every run by its id, whether it is stored, under way, or part of an experiment or a lesson, and the selected one. */
class Runs {
  readonly #records = new SvelteMap<string, RunRecord>();
  readonly #selectedId = new Kept<string | null>('selected run', z.string().nullable(), null, { perTab: true });
  readonly #chartedIds = new Kept<string[]>('charted runs', z.array(z.string()), [], { perTab: true });
  /** Only the latest choice may land. */
  #choices = 0;
  #lastStarted = $state.raw<RunRecord>();
  /** The runs that were on screen before a reload are back. */
  readonly restored = this.#restore();

  readonly selected: RunRecord | undefined = $derived(this.find(this.#selectedId.current));

  /** Newest first, with those that storage does not have yet. */
  readonly all: RunSummary[] = $derived.by(() => {
    const unstored = [...this.#records.values()].filter(
      ({ id, status }) => !storedRuns.find(id) && status !== 'deleted',
    );
    return [
      ...unstored.reverse().map(({ card, config, status }) => ({ ...card, env: config.env.name, status })),
      ...storedRuns.runs.map((entry) => ({ ...entry, status: this.statusOf(entry.id)! })),
    ];
  });

  /** Those beside the selected run on its chart. Success means something else in each environment, so they share its. */
  readonly charted: RunRecord[] = $derived(
    this.#chartedIds.current
      .flatMap((id) => this.find(id) ?? [])
      .filter(({ config }) => config.env.name === this.selected?.config.env.name),
  );

  constructor() {
    storedRuns.onRefresh = () => this.#catchUp();
  }

  /** The one that was started by hand and is still under way. A queue's runs have workers of their own. */
  get active(): RunRecord | undefined {
    return this.#lastStarted?.isLive ? this.#lastStarted : undefined;
  }

  /** Whether leaving the page would lose anything. */
  get isAtRisk(): boolean {
    return [...this.#records.values()].some((run) => run.isLive || (run.unsaved && run.status !== 'deleted'));
  }

  /** Among those that have been loaded. */
  find(id?: string | null): RunRecord | undefined {
    const run = this.#records.get(id ?? '');
    return run?.status === 'deleted' ? undefined : run;
  }

  statusOf(id: string): Status | undefined {
    const entry = storedRuns.find(id);
    return this.find(id)?.status ?? (entry && storedStatus(entry, storedRuns.busyIds.includes(id)));
  }

  /** It has not begun, and storage learns of it at its first checkpoint. */
  create(config: Config, card: RunCard, source?: RunRecord): RunRecord {
    const run = new RunRecord(config, card, source && { name: source.title, handle: source.handle });
    this.#records.set(card.id, run);
    return run;
  }

  /** Reads a stored run. It runs none of its code, and leaves the draft alone. */
  async load(id: string): Promise<RunRecord> {
    if (this.find(id)) return this.find(id)!;
    const stored = await services().runs.open(id);
    if (!storedRuns.find(id)) await storedRuns.refresh();
    if (this.find(id)) return this.find(id)!;
    const { name, detail, preset, experiment, trusted } = stored.entry;
    const run = this.create(stored.config, { id, name, detail, preset, experiment, trusted });
    run.showStored(stored);
    if (stored.config.plugin && trusted) consent.trust(stored.config.plugin);
    return run;
  }

  /** Resolves to whether it is now the selected run. */
  async select(id: string): Promise<boolean> {
    const choice = ++this.#choices;
    const run = this.find(id) ?? (await this.load(id).catch((error: unknown) => toasts.alert(messageOf(error))));
    if (!run || choice !== this.#choices) return false;
    this.#selectedId.current = id;
    const charted = this.#chartedIds.current;
    if (!charted.includes(id)) this.#chartedIds.current = [...charted, id].slice(-MAX_CHARTED);
    return true;
  }

  removeFromChart(id: string): void {
    this.#chartedIds.current = this.#chartedIds.current.filter((other) => other !== id);
  }

  /** Makes a new run from the draft and selects it. Resolves to nothing if it could not begin. */
  async start(command: 'resume' | 'step' = 'resume'): Promise<RunRecord | undefined> {
    const { config } = settings.checked;
    const { summary, preset, from } = settings;
    if (!config || !(await consent.askForRun(config))) return;
    const source = from && (await this.load(from.id).catch(() => undefined));
    if (from && !source) {
      return void toasts.alert(
        `${from.name} is no longer stored, so no run can start from its weights. Choose “Start untrained”, or import it again.`,
      );
    }
    if (this.active) return;
    const detail = source ? `from ${source.title}, ${summary}` : summary;
    const number = 1 + Math.max(0, ...this.all.map(({ name }) => Number(/^(\d{1,9}) · /.exec(name)?.[1] ?? 0)));
    const name = `${number} · ${methodTitle(config)}`;
    const run = this.create(config, { id: newId(), name, detail, preset, trusted: true }, source);
    void this.select(run.id);
    this.#train(run, command);
    return run;
  }

  /** One run at a time is trained by hand, so another cannot go on beside it. */
  allows(run: RunRecord, command: Command): boolean {
    const needsWorker = !run.isLive && ['resume', 'step', 'change'].includes(command);
    return allows(run.status, command) && !(needsWorker && this.active);
  }

  async command(run: RunRecord, command: 'resume' | 'step' | 'pause' | 'stop'): Promise<void> {
    if (!this.allows(run, command)) return;
    // The room that deleted runs took may be what it is waiting for.
    if (run.unsaved) await purgeDeleted(0).catch(() => undefined);
    if (run.isLive) run.command(command);
    else if (command === 'resume' || command === 'step') await this.#resume(run, command, command);
  }

  /** `config` differs from the run's in how long it is, or in where its models and servers are. */
  async goOn(run: RunRecord, config: Config): Promise<void> {
    await this.#resume(run, 'change', 'resume', config);
  }

  /** The way back stays open for a while. */
  async delete(ids: readonly string[], what: string): Promise<void> {
    const present = ids.filter((id) => this.statusOf(id));
    if (present.length === 0) return;
    if (present.some((id) => !allows(this.statusOf(id)!, 'delete'))) {
      return toasts.alert(`${what} is training, here or in another tab. Stop it first.`);
    }
    const wasSelected = present.find((id) => id === this.selected?.id);
    const report = (error: unknown): void => toasts.alert(messageOf(error));
    await this.markDeleted(present).then((restore) => {
      const undo = async (): Promise<void> => {
        await restore();
        if (wasSelected) await this.select(wasSelected);
      };
      toasts.offerUndo(`${what} is deleted.`, () => undo().catch(report));
    }, report);
  }

  /** For runs that allow it. Resolves to the way back, which works for as long as an Undo is offered. */
  async markDeleted(ids: readonly string[]): Promise<() => Promise<void>> {
    const stored = ids.filter((id) => storedRuns.find(id));
    const records = ids.flatMap((id) => this.find(id) ?? []);
    const mark = async (isDeleted: boolean): Promise<void> => {
      for (const id of stored) await setDeleted(id, isDeleted);
      for (const record of records) record.isDeleted = isDeleted;
      await storedRuns.refresh();
    };
    await mark(true);
    setTimeout(() => purgeDeleted(UNDO_MILLISECONDS).catch(() => undefined), 2 * UNDO_MILLISECONDS);
    return () => mark(false);
  }

  async download({ handle, card, title }: RunRecord): Promise<void> {
    await services()
      .runs.pack(handle, { ...card, name: title })
      .then(
        (zip) => saveFile(`${fileName(title)}.zip`, zip, 'application/zip'),
        (error: unknown) => toasts.alert(messageOf(error)),
      );
  }

  async #resume(run: RunRecord, asked: Command, command: 'resume' | 'step', config = run.config): Promise<void> {
    if (!(await consent.askForRun(config)) || run.isLive || !this.allows(run, asked)) return;
    if (config.plugin) void amendRun(run.id, { trusted: true }).catch(() => undefined);
    this.#train(run, command, config);
  }

  #train(run: RunRecord, command: 'resume' | 'step', config = run.config): void {
    releaseServices();
    this.#lastStarted = run;
    void run.train(mainTrainer(), command, { config });
  }

  async #restore(): Promise<void> {
    await storedRuns.loaded;
    void purgeDeleted(UNDO_MILLISECONDS).catch(() => undefined);
    // The selected run says why it cannot be read when the person chooses it again.
    const ids = [this.#selectedId.current ?? [], this.#chartedIds.current].flat();
    for (const id of ids.filter((some) => storedRuns.find(some))) await this.load(id).catch(() => undefined);
  }

  /** Another tab may have trained a run further. */
  #catchUp(): void {
    for (const run of this.#records.values()) void run.catchUp();
  }
}

export const runs = new Runs();
