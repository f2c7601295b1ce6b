import { expose } from 'comlink';
import { expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { alfworld } from '../../src/envs/alfworld/index.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { EnvPool } from '../../src/workers/env-pool.ts';
import { settingsWith } from '../support/alfworld.ts';

const settings = settingsWith();
const tasks = range(7).map((seed) => alfworld.task(settings, 'train', seed));

/** A message channel stands in for a worker. The command-line and browser tests use real ones. */
function channelWorker(batch) {
  const { port1, port2 } = new MessageChannel();
  expose(batch, port2);
  return { endpoint: port1, terminate: () => port1.close() };
}

it.each([2, 3, 4])('a pool of %i workers steps as one batch does', async (workers) => {
  const [pool, local] = [new EnvPool(workers, () => channelWorker(new LocalEnvBatch())), new LocalEnvBatch()];
  const openings = await local.reset(settings, tasks);
  expect(await pool.reset(settings, tasks)).toEqual(openings);
  const moves = [6, 0, 3, 4].map((slot) => ({ slot, action: openings[slot].actions[0] }));
  expect(await pool.step(moves)).toEqual(await local.step(moves));
  pool.close();
});

it('a worker that dies fails the step instead of hanging it', async () => {
  const pool = new EnvPool(2, (onFailure) =>
    channelWorker({ reset: () => new Promise(() => onFailure('out of memory')) }),
  );
  await expect(pool.reset(settings, tasks)).rejects.toThrow(/worker stopped \(out of memory\)/);
  pool.close();
});
