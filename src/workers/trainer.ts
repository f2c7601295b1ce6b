import { InputError, messageOf } from '../core/errors.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { BrowserStore } from './run-store/browser-store.ts';
import type { RunCard } from './run-store/database.ts';
import { amendRun, findRun } from './run-store/entries.ts';
import { withRunLock } from './run-store/locks.ts';
import { lastCheckpointOf, readCheckpoint, type RunHandle } from './run-store/run-reader.ts';
import { Pacing, TrainingSession, type Pace, type Report, type Setup } from './training-session.ts';

/** A run goes on from its last checkpoint, if it has one. */
export interface Job extends Pick<Setup, 'config' | 'device' | 'effort' | 'threads' | 'access'> {
  card: RunCard;
  handle: RunHandle;
  /** The run whose weights it begins with, if it has no checkpoint. */
  source?: { name: string; handle: RunHandle };
}

/** What the page can ask of a training worker. Every call names its run. */
export class Trainer {
  readonly #pacings = new Map<string, Pacing>();

  /** Resolves to whether the run has finished. */
  async train(
    { card, handle, source, ...job }: Job,
    pace: Pace,
    report: Report,
    openSandbox?: OpenSandbox,
  ): Promise<boolean> {
    const { id, revision, unsaved } = handle;
    const pacing = new Pacing(pace);
    this.#pacings.set(id, pacing);
    return withRunLock(id, async () => {
      // If storage cannot be read, the first checkpoint says so.
      const stored = await findRun(id).catch(() => undefined);
      if (stored?.deleted || (revision > 0 && !stored && !unsaved)) {
        throw new InputError('This run has been deleted. Start another.');
      }
      // Another tab may have gone on with the run since storage refused this tab's checkpoint.
      const newest = (stored?.revision ?? revision) === revision ? unsaved : undefined;
      const checkpoint = newest?.last ?? (stored && (await readCheckpoint(id)));
      const store = new BrowserStore(card, stored, newest?.best);
      const note = (fault?: string): Promise<void> => amendRun(id, { fault }).catch(() => undefined);
      await note();
      try {
        const from =
          source && !checkpoint ? { name: source.name, policy: await lastCheckpointOf(source.handle) } : undefined;
        return await new TrainingSession({ ...job, from, report, openSandbox, store, pacing }, checkpoint).complete();
      } catch (error) {
        await note(messageOf(error));
        throw error;
      } finally {
        // A run that failed with a message was not interrupted.
        if (store.stored?.state === 'running') await amendRun(id, { state: 'stopped' }).catch(() => undefined);
      }
    }).finally(() => this.#pacings.delete(id));
  }

  setPace(id: string, pace: Pace): void {
    this.#pacings.get(id)?.set(pace);
  }

  requestSave(id: string): void {
    this.#pacings.get(id)?.driver?.requestSave();
  }
}
