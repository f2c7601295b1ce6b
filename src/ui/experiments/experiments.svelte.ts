import { SvelteMap } from 'svelte/reactivity';
import { groupBy } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import { scriptedKey } from '../../training/comparison/contenders.ts';
import { methodKey } from '../../training/comparison/differences.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { parseConfig } from '../../training/config/config.ts';
import { partsUsed } from '../../training/config/plugin-use.ts';
import type { Outcome } from '../../training/evaluation.ts';
import { newId, type StoredExperiment, type StoredRun } from '../../workers/run-store/database.ts';
import { deleteExperiment, saveExperiment } from '../../workers/run-store/entries.ts';
import { methodTitle } from '../method-title.ts';
import { consent } from '../state/consent.svelte.ts';
import { allows } from '../state/run-status.ts';
import { runs } from '../state/runs.svelte.ts';
import { services } from '../state/services.ts';
import { settings } from '../state/settings.svelte.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';
import { toasts } from '../state/toasts.svelte.ts';
import { histories } from './histories.svelte.ts';
import { RunQueue } from './run-queue.svelte.ts';

const completed: Record<string, StoredExperiment> = {};

/** A stored config lacks the settings that later releases add. An experiment never changes, so this is done once. */
function withDefaults(stored: StoredExperiment): StoredExperiment {
  const members = (): StoredExperiment['runs'] =>
    stored.runs.map((run) => ({ ...run, config: parseConfig(run.config, stored.name) }));
  return (completed[stored.id] ??= { ...stored, runs: members() });
}

/** The stored experiments, and the queue that completes them. */
class Experiments {
  readonly queue = new RunQueue();
  /** The one under way comes first. */
  waiting = $state.raw<StoredExperiment[]>([]);
  shownId = $state<string>();
  fault = $state<string>();
  readonly scripted = new SvelteMap<string, Outcome | undefined>();
  /** Made in this tab, and not in storage, which may have refused them. */
  #fresh = $state.raw<StoredExperiment[]>([]);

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
    const read = await Promise.all(
      chosen.map(async ({ id, name }) => ({ id, name, config: (await services().runs.read(id)).config })),
    );
    const methods = [...groupBy(read, methodKey).values()];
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

  /** With the runs that were made for it. The way back stays open for a while. */
  async delete(experiment: StoredExperiment): Promise<void> {
    const ids = experiment.planned ? experiment.runs.map(({ id }) => id).filter((id) => runs.statusOf(id)) : [];
    if (ids.some((id) => !allows(runs.statusOf(id)!, 'delete'))) {
      return toasts.alert('A run of this experiment is training, here or in another tab. Stop it first.');
    }
    this.fault = undefined;
    await this.#trying(async () => {
      const restoreRuns = await runs.markDeleted(ids);
      const undo = async (): Promise<void> => {
        await restoreRuns();
        await this.#keep(experiment);
      };
      await deleteExperiment(experiment.id);
      this.#fresh = this.#fresh.filter(({ id }) => id !== experiment.id);
      await storedRuns.refresh();
      toasts.offerUndo(`The experiment “${experiment.name}” is deleted.`, () => this.#trying(undo));
    });
  }

  /** Reads its runs from browser storage, and lets the scripted player play each version of the task. */
  async load({ runs: members, planned }: StoredExperiment): Promise<void> {
    await this.#trying(async () => {
      await histories.read(members);
      for (const { id, config } of members) {
        const key = scriptedKey(config);
        // A chosen run's code may be anybody's.
        const code = partsUsed(config, 'play').length > 0 ? config.plugin : undefined;
        if (!runs.statusOf(id) || this.scripted.has(key) || (code && !planned)) continue;
        this.scripted.set(key, undefined);
        if (code) consent.trust(code);
        this.scripted.set(key, await services().runs.scripted(config, await consent.sandboxFor(code)));
      }
    });
  }

  async #store(members: StoredExperiment['runs'], task: string, planned: boolean): Promise<StoredExperiment> {
    const titles = [...groupBy(members, ({ config }) => methodTitle(config)).keys()];
    const name = `${titles.join(', ')} on ${task}`;
    const experiment = { id: newId(), name, created: Date.now(), planned, runs: members };
    this.fault = undefined;
    await this.#trying(() => this.#keep(experiment));
    return experiment;
  }

  async #keep(experiment: StoredExperiment): Promise<void> {
    this.#fresh = [experiment, ...this.#fresh];
    this.shownId = experiment.id;
    await saveExperiment(experiment);
    await storedRuns.refresh();
    this.#fresh = this.#fresh.filter(({ id }) => id !== experiment.id);
  }

  async #work(): Promise<void> {
    while (this.waiting.length > 0) {
      const [{ id, name, runs: members }] = this.waiting;
      // Its code was agreed to when it was planned.
      for (const { config } of members) if (config.plugin) consent.trust(config.plugin);
      const open = members.filter((member) => !histories.isProlonged(member));
      await this.queue.complete(open, { detail: name, experiment: id });
      this.waiting = this.waiting.slice(1);
    }
  }

  async #trying(work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => (this.fault = messageOf(error)));
  }
}

export const experiments = new Experiments();
