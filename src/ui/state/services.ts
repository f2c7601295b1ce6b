import { wrap, type Remote } from 'comlink';
import type { Desks } from '../../workers/services.worker.ts';

type RemoteDesks = { [Name in keyof Desks]: Remote<Desks[Name]> };

let started: RemoteDesks | undefined;

/** Their worker starts at first use. It is not the trainer's, which a run keeps busy. */
export function desks(): RemoteDesks {
  started ??= wrap(
    new Worker(new URL('../../workers/services.worker.ts', import.meta.url), { type: 'module' }),
  ) as unknown as RemoteDesks;
  return started;
}

/** Frees the memory of any models that they hold. */
export function restDesks(): void {
  void started?.models.rest();
  void started?.adapters.rest();
}
