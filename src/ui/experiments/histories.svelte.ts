import { SvelteMap } from 'svelte/reactivity';
import type { FinishedRun } from '../../training/comparison/contenders.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import type { Config } from '../../training/config/config.ts';
import type { History } from '../../training/history.ts';
import type { RunRecord } from '../state/run-record.svelte.ts';
import { runs } from '../state/runs.svelte.ts';
import { services } from '../state/services.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';

/** A run of an experiment or a lesson, which may not have begun, or may have been deleted. */
export interface Member extends PlannedRun {
  id: string;
}

interface Reading {
  config: Config;
  history: History;
}

function readingOf({ config, warmSteps, metrics, revisions, heldOut, status }: RunRecord): Reading {
  const before = heldOut[0]?.outcome;
  const after = status === 'finished' ? heldOut.at(-1)?.outcome : undefined;
  const history = { warmSteps, metrics, before, after, seconds: 0, ...(revisions.length > 0 && { revisions }) };
  return { config, history };
}

const lengthOf = ({ iterations, budget }: Config): string => String([iterations, budget.episodes, budget.steps]);

/** What each run has measured, as it is now: from its record while it trains here, and else from browser storage. */
class Histories {
  readonly #stored = new SvelteMap<string, Reading & { version: string }>();

  /** It changes whenever `read` has more to do. */
  versionOf(id: string): string {
    const entry = storedRuns.find(id);
    return entry && !runs.find(id)?.isLive ? `${entry.created} ${entry.revision}` : '';
  }

  async read(members: readonly Member[]): Promise<void> {
    for (const { id } of members) {
      const version = this.versionOf(id);
      if (!version || this.#stored.get(id)?.version === version) continue;
      const reading = await services()
        .runs.read(id)
        .catch((error: unknown) => {
          if (this.versionOf(id) === version) throw error;
        });
      if (reading && this.versionOf(id) === version) this.#stored.set(id, { ...reading, version });
    }
  }

  /** A person may let any run go on past its budget, and then it is no longer comparable. */
  isProlonged({ id, config }: Member): boolean {
    const reading = this.#readingOf(id);
    return reading !== undefined && lengthOf(reading.config) !== lengthOf(config);
  }

  /** Those that have been measured at least once. */
  measured(members: readonly Member[]): FinishedRun[] {
    return members.flatMap((member) => {
      const history = this.#readingOf(member.id)?.history;
      return history?.before && !this.isProlonged(member) ? [{ ...member, history }] : [];
    });
  }

  #readingOf(id: string): Reading | undefined {
    if (!runs.statusOf(id)) return;
    const record = runs.find(id);
    const stored = this.#stored.get(id);
    const isCurrent = stored?.version === this.versionOf(id) && !record?.unsaved;
    return record && !isCurrent ? readingOf(record) : stored;
  }
}

export const histories = new Histories();
