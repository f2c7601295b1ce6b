import { range } from '../../core/arrays.ts';
import { messageOf } from '../../core/errors.ts';
import { findAdapter } from '../../kernels/adapter.ts';
import { chatRoles, policyKind } from '../../training/config/roles.ts';
import type { Verdict } from '../../training/devices/check.ts';
import type { RunCard } from '../../workers/run-store/database.ts';
import { findRun, setDeleted } from '../../workers/run-store/entries.ts';
import type { TrainerEvent } from '../../workers/training-session.ts';
import { access } from '../state/access.svelte.ts';
import { consent } from '../state/consent.svelte.ts';
import type { RunRecord } from '../state/run-record.svelte.ts';
import { allows } from '../state/run-status.ts';
import { runs } from '../state/runs.svelte.ts';
import { services } from '../state/services.ts';
import { settings } from '../state/settings.svelte.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';
import { spawnTrainer, type TrainerWorker } from '../state/trainer.ts';
import type { Member } from './histories.svelte.ts';

/** What the runs of a queue have in common. */
type SharedCard = Pick<RunCard, 'detail' | 'preset' | 'experiment'>;

const MAX_WORKERS = 4;

const nameOf = ({ label, config }: Member): string => `${label}, seed ${config.seed}`;

async function recordOf(member: Member, card: SharedCard): Promise<RunRecord> {
  const { id, config } = member;
  // A run that was deleted a moment ago is still in storage under its id, and would only be trained to the same result.
  if ((await findRun(id).catch(() => undefined))?.deleted) {
    await setDeleted(id, false);
    await storedRuns.refresh();
  }
  if (storedRuns.find(id)) return runs.load(id);
  return runs.find(id) ?? runs.create(config, { ...card, id, name: nameOf(member), trusted: true });
}

/** Undefined where there is nothing to choose. */
async function sharedDevice(members: readonly Member[]): Promise<Partial<Verdict> | undefined> {
  if (settings.device !== 'auto' || !(await findAdapter('auto', async () => navigator.gpu))) return;
  const configs = members.map(({ config }) => config);
  return services().models.deviceForRuns(configs, access.plain);
}

/** Trains a list of runs in workers of its own, beside any run that a person trains by hand. */
export class RunQueue {
  faults = $state.raw<string[]>([]);
  state = $state<'running' | 'stopping'>();
  /** What `auto` has chosen for all of its runs, since devices round differently. */
  device = $state.raw<Partial<Verdict>>();
  #workers: TrainerWorker[] = [];
  #begun: RunRecord[] = [];

  /** Trains those that are not finished. One run's failure does not stop the others. */
  async complete(members: readonly Member[], card: SharedCard): Promise<void> {
    const planned = members.filter(({ id }) => runs.statusOf(id) !== 'finished');
    this.state = 'running';
    this.faults = [];
    // Each run would meet the same fault, and tell of it.
    this.device = await sharedDevice(members).catch(() => undefined);
    const waiting = [...planned];
    // A language model may fill the device's memory alone. The page keeps a core.
    const isLight = planned.every(({ config }) => policyKind(config) === 'tiny' && chatRoles(config).length === 0);
    const count = isLight ? Math.max(1, Math.min(MAX_WORKERS, navigator.hardwareConcurrency - 1, planned.length)) : 1;
    this.#workers = range(count).map(() => spawnTrainer());
    await Promise.all(
      this.#workers.map(async (worker) => {
        while (waiting.length > 0 && this.state === 'running') {
          const run = waiting.shift()!;
          await this.#train(worker, run, card).catch((error: unknown) => this.#note(messageOf(error), run));
        }
        worker.terminate();
      }),
    );
    this.#begun = [];
    this.#workers = [];
    this.state = undefined;
  }

  /** Each run saves a checkpoint as it leaves. */
  stop(): void {
    if (!this.state) return;
    this.state = 'stopping';
    for (const record of this.#begun) record.command('stop');
  }

  async #train(worker: TrainerWorker, run: Member, card: SharedCard): Promise<void> {
    if (!(await consent.askForRun(run.config))) throw new Error('Its code was not allowed to run.');
    const record = await recordOf(run, card);
    if (this.state !== 'running' || record.status === 'finished') return;
    if (!allows(record.status, 'resume') || record.isLive) {
      throw new Error('It is training elsewhere, so it was left out.');
    }
    const report = (event: TrainerEvent): void => {
      if (event.phase === 'saved' && event.fault) {
        this.#note(`${event.fault} Until then the results are only in this tab.`);
      }
      // It pauses when storage fails, but nobody may be watching a queue.
      if (event.phase === 'paused' && record.unsaved) record.command('resume');
    };
    const threads = Math.max(1, Math.floor(navigator.hardwareConcurrency / this.#workers.length));
    this.#begun.push(record);
    // With `auto`, a run that has a checkpoint stays on its own device.
    const device = record.savedIteration === undefined ? this.device?.kind : undefined;
    await record.train(worker, 'resume', { threads, device, hear: report });
    if (record.status === 'failed') throw new Error(record.fault);
  }

  /** Runs that fail alike are mentioned once. */
  #note(message: string, run?: Member): void {
    if (this.faults.some((fault) => fault.endsWith(message))) return;
    this.faults = [...this.faults, run ? `${nameOf(run)}: ${message}` : message];
  }
}
