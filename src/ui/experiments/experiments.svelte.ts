import { SvelteMap } from 'svelte/reactivity';
import { groupBy } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import { scriptedKey } from '../../training/comparison/contenders.ts';
import { methodKey } from '../../training/comparison/differences.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { TUNED_BY_DEFAULT, withTunedValue } from '../../training/comparison/tuning.ts';
import { parseConfig } from '../../training/config/config.ts';
import { valueAt } from '../../training/config/edits.ts';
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
import { histories, type Member } from './histories.svelte.ts';
import { RunQueue } from './run-queue.svelte.ts';

const completed: Record<string, StoredExperiment> = {};

/** It changes whenever the experiment does. */
export const revisionOf = ({ id, runs, tuning }: StoredExperiment): string => String([id, runs.length, tuning?.isDone]);

/** A stored config lacks the settings that later releases add. */
function withDefaults(stored: StoredExperiment): StoredExperiment {
  const { name, tuning } = stored;
  const parsed = (members: Member[]): Member[] =>
    members.map((run) => ({ ...run, config: parseConfig(run.config, name) }));
  return (completed[revisionOf(stored)] ??= {
    ...stored,
    runs: parsed(stored.runs),
    tuning: tuning && { ...tuning, trials: parsed(tuning.trials) },
  });
}

/** Its trials, each named by the value that it tries, and then its runs. */
export function membersOf({ runs, tuning }: StoredExperiment): Member[] {
  if (!tuning) return runs;
  const named = ({ label, config }: Member): string => `${label}, trial of ${valueAt(config, tuning.path)}`;
  return [...tuning.trials.map((trial) => ({ ...trial, label: named(trial) })), ...runs];
}

const withIds = (planned: readonly PlannedRun[]): Member[] => planned.map((run) => ({ ...run, id: newId() }));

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

  async add(planned: readonly PlannedRun[], trials?: readonly PlannedRun[]): Promise<void> {
    const code = planned.find(({ config }) => config.plugin)?.config.plugin;
    if (code && !(await consent.ask(code))) return;
    const tuning = trials && { path: TUNED_BY_DEFAULT, trials: withIds(trials), isDone: false };
    this.enqueue(await this.#store(withIds(planned), settings.preset, true, tuning));
  }

  async addSeeds(experiment: StoredExperiment, seeds: readonly number[]): Promise<void> {
    if (this.waiting.some(({ id }) => id === experiment.id)) return;
    const methods = [...groupBy(experiment.runs, ({ label }) => label).values()].map(([first]) => first);
    const added = seeds.flatMap((seed) => methods.map(({ label, config }) => ({ label, config: { ...config, seed } })));
    const grown = {
      ...experiment,
      runs: [...experiment.runs, ...withIds(added)],
      addedSeeds: [...(experiment.addedSeeds ?? []), ...seeds],
    };
    const kept = this.#trying(() => this.#keep(grown));
    this.enqueue(grown);
    await kept;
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
    const ids = experiment.planned
      ? membersOf(experiment)
          .map(({ id }) => id)
          .filter((id) => runs.statusOf(id))
      : [];
    if (ids.some((id) => !allows(runs.statusOf(id)!, 'delete'))) {
      return toasts.alert('A run of this experiment is training, here or in another tab. Stop it first.');
    }
    this.fault = undefined;
    await this.#trying(async () => {
      const restoreRuns = await runs.markDeleted(ids);
      const undo = async (): Promise<void> => {
        await restoreRuns();
        this.shownId = experiment.id;
        await this.#keep(experiment);
      };
      await deleteExperiment(experiment.id);
      this.#fresh = this.#fresh.filter(({ id }) => id !== experiment.id);
      await storedRuns.refresh();
      toasts.offerUndo(`The experiment “${experiment.name}” is deleted.`, () => this.#trying(undo));
    });
  }

  /** Reads its runs from browser storage, and lets the scripted player play each version of the task. */
  async load(experiment: StoredExperiment): Promise<void> {
    const { runs: members, planned } = experiment;
    await this.#trying(async () => {
      await histories.read(membersOf(experiment));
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

  async #store(
    members: StoredExperiment['runs'],
    task: string,
    planned: boolean,
    tuning?: StoredExperiment['tuning'],
  ): Promise<StoredExperiment> {
    const titles = [...groupBy(members, ({ config }) => methodTitle(config)).keys()];
    const name = `${titles.join(', ')} on ${task}`;
    const experiment = { id: newId(), name, created: Date.now(), planned, runs: members, ...(tuning && { tuning }) };
    this.fault = undefined;
    this.shownId = experiment.id;
    await this.#trying(() => this.#keep(experiment));
    return experiment;
  }

  async #keep(experiment: StoredExperiment): Promise<void> {
    this.#fresh = [experiment, ...this.#fresh.filter(({ id }) => id !== experiment.id)];
    await saveExperiment(experiment);
    await storedRuns.refresh();
    this.#fresh = this.#fresh.filter(({ id }) => id !== experiment.id);
  }

  async #work(): Promise<void> {
    while (this.waiting.length > 0) {
      const [experiment] = this.waiting;
      // Its code was agreed to when it was planned.
      for (const { config } of experiment.runs) if (config.plugin) consent.trust(config.plugin);
      const tuned = await this.#tuned(experiment);
      if (tuned) await this.#complete(tuned, tuned.runs);
      this.waiting = this.waiting.slice(1);
    }
  }

  #complete({ id, name }: StoredExperiment, members: readonly Member[]): Promise<void> {
    const open = members.filter((member) => !histories.isProlonged(member));
    return this.queue.complete(open, { detail: name, experiment: id });
  }

  /** With each method's best value in its runs. Undefined if a trial was stopped or has failed. */
  async #tuned(experiment: StoredExperiment): Promise<StoredExperiment | undefined> {
    const { tuning } = experiment;
    if (!tuning || tuning.isDone) return experiment;
    await this.#complete(experiment, membersOf(experiment).slice(0, tuning.trials.length));
    await this.#trying(() => histories.read(tuning.trials));
    const trials = histories.measured(tuning.trials).filter(({ history }) => history.after);
    if (trials.length < tuning.trials.length) return;
    const members = experiment.runs.map((run) => withTunedValue(run, trials, tuning.path));
    const tuned = { ...experiment, runs: members, tuning: { ...tuning, isDone: true } };
    await this.#trying(() => this.#keep(tuned));
    return tuned;
  }

  async #trying(work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => (this.fault = messageOf(error)));
  }
}

export const experiments = new Experiments();
