import { wrap, type Remote } from 'comlink';
import type { Services } from '../../workers/services.worker.ts';

type RemoteServices = { [Name in keyof Services]: Remote<Services[Name]> };

let started: RemoteServices | undefined;

/** Their worker starts at first use. It is not the trainer's, which a run keeps busy. */
export function services(): RemoteServices {
  started ??= wrap(
    new Worker(new URL('../../workers/services.worker.ts', import.meta.url), { type: 'module' }),
  ) as unknown as RemoteServices;
  return started;
}

/** Frees the memory of any models that they hold. */
export function releaseServices(): void {
  void started?.models.rest();
  void started?.adapters.rest();
  void started?.agents.rest();
}
