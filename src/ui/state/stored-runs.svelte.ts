import { groupBy } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import type { StoredExperiment, StoredRun } from '../../workers/run-store/database.ts';
import { amendRun, CHANGES_CHANNEL, listExperiments, listRuns } from '../../workers/run-store/entries.ts';
import { lockedRuns } from '../../workers/run-store/locks.ts';
import { fileName, saveFile } from '../save-file.ts';
import { soon } from '../soon.ts';
import { toasts } from './toasts.svelte.ts';
import { services } from './services.ts';

/** A fast run saves several times a second. */
const REFRESH_MILLISECONDS = 200;
const LOCK_WATCH_MILLISECONDS = 1000;

/** The stored runs, as this tab or any other has left them. */
class StoredRuns {
  runs = $state.raw<StoredRun[]>([]);
  experiments = $state.raw<StoredExperiment[]>([]);
  /** Those that some tab is training. */
  busyIds = $state.raw<string[]>([]);
  /** Why the lists could not be read. */
  fault = $state<string>();
  working = $state(false);
  onRefresh?: () => void;
  #refreshes = 0;
  #shown = 0;
  #lockWatch?: ReturnType<typeof setTimeout>;
  readonly loaded = this.refresh();

  constructor() {
    new BroadcastChannel(CHANGES_CHANNEL).onmessage = soon(REFRESH_MILLISECONDS, () => void this.refresh());
  }

  /** Once it settles, the lists are no older than the call. */
  async refresh(): Promise<void> {
    const turn = ++this.#refreshes;
    try {
      const [runs, experiments, busyIds] = await Promise.all([listRuns(), listExperiments(), lockedRuns()]);
      if (turn < this.#shown) return;
      this.#shown = turn;
      this.runs = runs;
      this.experiments = experiments;
      this.busyIds = busyIds;
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
    }
    this.onRefresh?.();
    // A tab that is closed or crashes lets go of its lock, and tells nobody.
    clearTimeout(this.#lockWatch);
    if (this.busyIds.length > 0) this.#lockWatch = setTimeout(() => void this.refresh(), LOCK_WATCH_MILLISECONDS);
  }

  find(id?: string): StoredRun | undefined {
    return this.runs.find((run) => run.id === id);
  }

  rename({ id }: StoredRun, name: string): Promise<void> {
    return this.work(() => amendRun(id, { name }));
  }

  copyBest(run: StoredRun): Promise<void> {
    return this.work(() => services().runs.copyBest(run));
  }

  export(run: StoredRun): Promise<void> {
    return this.work(async () =>
      saveFile(`${fileName(run.name)}.zip`, await services().runs.pack(run, run), 'application/zip'),
    );
  }

  exportAll(): Promise<void> {
    return this.work(async () => saveFile('gymlet-runs.zip', await services().runs.packAll(), 'application/zip'));
  }

  import(files: readonly File[]): Promise<void> {
    return this.work(...files.map((file) => () => services().runs.import(file)));
  }

  /** Every run under a folder of the command line's, such as a comparison's. Each is named by its path. */
  importFolder(files: readonly File[]): Promise<void> {
    const folders = groupBy(files, ({ webkitRelativePath: path }) => path.slice(0, path.lastIndexOf('/')));
    const imports = [...folders]
      .filter(([, own]) => own.some(({ name }) => name === 'checkpoint.safetensors'))
      .map(
        ([path, own]) =>
          () =>
            services().runs.importFolder(path.split('/').slice(-2).join(' '), own),
      );
    const none = new Error('This folder holds no checkpoint. Choose one that gymlet train or gymlet compare wrote.');
    return imports.length > 0 ? this.work(...imports) : this.work(() => Promise.reject(none));
  }

  /** One failure does not keep the others from being done. */
  async work(...tasks: (() => Promise<unknown>)[]): Promise<void> {
    this.working = true;
    toasts.dismissAlerts();
    for (const task of tasks) {
      await task().catch((error: unknown) => toasts.alert(messageOf(error)));
    }
    await this.refresh();
    this.working = false;
  }
}

export const storedRuns = new StoredRuns();
