/** One tab at a time works on a run. Where there are no Web Locks, `revision` still keeps a second writer out. */
import { InputError } from '../../core/errors.ts';

/** After a reload, the old page's worker may take a moment to let go. */
const PATIENCE_MILLISECONDS = 1500;

export async function withRunLock<T>(id: string, work: () => Promise<T>): Promise<T> {
  if (!navigator.locks) return work();
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  return navigator.locks.request(`gymlet-runs/${id}`, { signal }, work).catch((error: unknown) => {
    throw error === signal.reason
      ? new InputError('This run is training, here or in another tab. Stop it first.')
      : error;
  });
}

export async function lockedRuns(): Promise<string[]> {
  const { held = [] } = (await navigator.locks?.query()) ?? {};
  return held.flatMap(({ name = '' }) => /^gymlet-runs\/(.*)/.exec(name)?.[1] ?? []);
}
