import { wrap } from 'comlink';
import type { Trainer } from '../../workers/trainer.ts';

export const trainerWorker = new Worker(new URL('../../workers/trainer.worker.ts', import.meta.url), {
  type: 'module',
});

export const trainer = wrap<Trainer>(trainerWorker);
