import { SvelteMap } from 'svelte/reactivity';
import { groupBy } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import type { FinishedRun } from '../../training/comparison/contenders.ts';
import { methodKey } from '../../training/comparison/differences.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { parseConfig } from '../../training/config/config.ts';
import { partsUsed } from '../../training/config/plugin-use.ts';
import type { Outcome } from '../../training/evaluation.ts';
import type { History } from '../../training/history.ts';
import { newId, type StoredExperiment, type StoredRun } from '../../workers/run-store/database.ts';
import { deleteExperiment, saveExperiment } from '../../workers/run-store/entries.ts';
import { methodTitle } from '../method-title.ts';
import { consent } from '../state/consent.svelte.ts';
import { services } from '../state/services.ts';
import { settings } from '../state/settings.svelte.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';
import { RunQueue } from './run-queue.svelte.ts';

const completed: Record<string, StoredExperiment> = {};

/** A stored config lacks the settings that later releases add. An experiment never changes, so this is done once. */
function withDefaults(stored: StoredExperiment): StoredExperiment {
  const runs = (): StoredExperiment['runs'] =>
    stored.runs.map((run) => ({ ...run, config: parseConfig(run.config, stored.name) }));
  return (completed[stored.id] ??= { ...stored, runs: runs() });
}

/** The stored experiments, and the queue that completes them. */
class Experiments {
  readonly queue = new RunQueue();
  /** The one under way comes first. */
  waiting = $state.raw<StoredExperiment[]>([]);
  shownId = $state<string>();
  fault = $state<string>();
  /** Made in this tab, whether or not storage took them. */
  #fresh = $state.raw<StoredExperiment[]>([]);
  readonly #histories = new SvelteMap<string, History>();
  readonly #scripted = new SvelteMap<string, Map<number, Outcome | undefined>>();

  readonly all = $derived([
    ...this.#fresh,
    ...storedRuns.experiments.filter(({ id }) => !this.#fresh.some((own) => own.id === id)).map(withDefaults),
  ]);
  readonly shown: StoredExperiment | undefined = $derived(
    this.all.find(({ id }) => id === this.shownId) ?? this.all[0],
  );

  async add(planned: readonly PlannedRun[]): Promise<void> {
    const code = planned.find(({ config }) => config.plugin)?.config.plugin;
    if (code && !(await consent.ask(code))) return;
    this.enqueue(
      await this.#store(
        planned.map((run) => ({ ...run, id: newId() })),
        settings.preset,
        true,
      ),
    );
  }

  /** Runs that differ only in their seed count as one method. */
  async gather(chosen: readonly StoredRun[]): Promise<void> {
    const runs = await Promise.all(
      chosen.map(async ({ id, name }) => ({ id, name, config: (await services().runs.read(id)).config })),
    );
    const methods = [...groupBy(runs, methodKey).values()];
    const titles = methods.map(([{ config }]) => methodTitle(config));
    const labelled = methods.flatMap((same, i) => {
      const seeds = same.map(({ config }) => config.seed);
      const twice = same.find((_, k) => seeds.indexOf(seeds[k]) < k);
      if (twice) {
        throw new Error(
          `${twice.name} has the settings and the seed of another chosen run, so it adds nothing. Leave one out.`,
        );
      }
      const namesakes = titles.slice(0, i).filter((title) => title === titles[i]).length;
      return same.map(({ id, config }) => ({
        id,
        config,
        label: namesakes ? `${titles[i]} (${namesakes + 1})` : titles[i],
      }));
    });
    await this.#store(labelled, 'chosen runs', false);
  }

  enqueue(experiment: StoredExperiment): void {
    if (this.waiting.some(({ id }) => id === experiment.id)) return;
    this.waiting = [...this.waiting, experiment];
    if (this.waiting.length === 1) void this.#work();
  }

  stop({ id }: StoredExperiment): void {
    if (this.waiting[0]?.id === id) this.queue.stop();
    else this.waiting = this.waiting.filter((other) => other.id !== id);
  }

  async delete(experiment: StoredExperiment): Promise<void> {
    this.fault = undefined;
    await this.#trying(async () => {
      await deleteExperiment(experiment);
      this.#fresh = this.#fresh.filter(({ id }) => id !== experiment.id);
      await storedRuns.refresh();
    });
  }

  progressOf(id: string): number {
    return this.queue.standings[id]?.progress ?? storedRuns.find(id)?.progress ?? 0;
  }

  /** Those that have been measured at least once. */
  measuredRuns({ runs }: StoredExperiment): FinishedRun[] {
    return runs.flatMap(({ id, ...run }) => {
      const history = this.#histories.get(id) ?? this.queue.standings[id]?.history;
      return history?.before ? { ...run, history } : [];
    });
  }

  scriptedFor({ id }: StoredExperiment): Map<number, Outcome | undefined> | undefined {
    return this.#scripted.get(id);
  }

  /** Reads the finished runs from browser storage, and lets the scripted player play. */
  async load({ id, runs, planned }: StoredExperiment): Promise<void> {
    await this.#trying(async () => {
      for (const run of runs) {
        if (storedRuns.find(run.id)?.state !== 'finished' || this.#histories.has(run.id)) continue;
        this.#histories.set(run.id, (await services().runs.read(run.id)).history);
      }
      // A chosen run's code may be anybody's.
      const needsCode = partsUsed(runs[0].config, 'play').length > 0;
      if (this.#scripted.has(id) || (needsCode && !planned)) return;
      this.#scripted.set(id, new SvelteMap());
      const outcomes: [number, Outcome | undefined][] = [];
      for (const { config } of runs.filter(({ label }) => label === runs[0].label)) {
        if (needsCode) consent.trust(config.plugin!);
        outcomes.push([
          config.seed,
          await services().runs.scripted(config, needsCode ? await consent.sandboxFor(config.plugin) : undefined),
        ]);
      }
      this.#scripted.set(id, new SvelteMap(outcomes));
    });
  }

  async #store(runs: StoredExperiment['runs'], task: string, planned: boolean): Promise<StoredExperiment> {
    const titles = [...groupBy(runs, ({ config }) => methodTitle(config)).keys()];
    const experiment = { id: newId(), name: `${titles.join(', ')} on ${task}`, created: Date.now(), planned, runs };
    this.#fresh = [experiment, ...this.#fresh];
    this.shownId = experiment.id;
    this.fault = undefined;
    await this.#trying(() => saveExperiment(experiment));
    return experiment;
  }

  async #work(): Promise<void> {
    while (this.waiting.length > 0) {
      const [{ id: experiment, name, runs }] = this.waiting;
      await storedRuns.refresh();
      const open = runs.filter(({ id }) => storedRuns.find(id)?.state !== 'finished');
      // Its code was agreed to when it was planned.
      for (const { config } of open) if (config.plugin) consent.trust(config.plugin);
      await this.queue.complete(
        open.map((run) => ({
          ...run,
          card: { id: run.id, name: `${run.label}, seed ${run.config.seed}`, detail: name, experiment, trusted: true },
        })),
      );
      this.waiting = this.waiting.slice(1);
    }
  }

  async #trying(work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => (this.fault = messageOf(error)));
  }
}

export const experiments = new Experiments();
