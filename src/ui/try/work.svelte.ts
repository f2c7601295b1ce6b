import { proxy } from 'comlink';
import { messageOf } from '../../core/errors.ts';
import type { Activity } from '../../core/progress.ts';
import type { ChatSettings } from '../../models/chat/settings.ts';
import { access } from '../state/access.svelte.ts';
import { services } from '../state/services.ts';

export type Model = Pick<ChatSettings, 'provider' | 'model'>;
export type Report = (activity: Activity) => void;

/** One job at a time in the services' worker. A job that must download a model first asks, with its size. */
export class Work {
  busy = $state(false);
  activity = $state.raw<Activity>();
  fault = $state<string>();
  download = $state.raw<{ model: string; bytes?: number; answer(agreed: boolean): void }>();
  #isCancelled = $state(false);
  /** Only the latest job may land. */
  #jobs = 0;

  constructor(private readonly interrupt: () => unknown) {}

  /** The last job failed, or was cancelled. */
  get isHalted(): boolean {
    return this.#isCancelled || this.fault !== undefined;
  }

  /** Resolves to whether the job was done and taken. */
  async perform<T>(models: Model[], job: (report: Report) => Promise<T>, take?: (result: T) => void): Promise<boolean> {
    this.abandon();
    const own = this.#jobs;
    const isCurrent = (): boolean => own === this.#jobs;
    this.busy = true;
    try {
      for (const model of models) {
        const needed = await services().adapters.downloadFor(model, access.plain);
        if (!isCurrent()) return false;
        if (needed && !(await new Promise((answer) => (this.download = { ...needed, answer })))) return false;
        this.download = undefined;
      }
      const result = await job(proxy((activity: Activity) => void (isCurrent() && (this.activity = activity))));
      if (isCurrent()) take?.(result);
      return isCurrent();
    } catch (error) {
      if (!isCurrent()) return false;
      this.abandon();
      this.fault = messageOf(error);
      return false;
    } finally {
      if (isCurrent()) this.abandon();
    }
  }

  cancel(): void {
    this.abandon();
    this.#isCancelled = true;
    void this.interrupt();
  }

  /** The job may go on, but its result is no longer wanted. */
  abandon(): void {
    this.#jobs++;
    this.download?.answer(false);
    this.download = undefined;
    this.activity = undefined;
    this.fault = undefined;
    this.#isCancelled = false;
    this.busy = false;
  }
}
