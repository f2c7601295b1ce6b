import { expect, it, vi } from 'vitest';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { warmStartSkipsScores } from '../../src/training/rollout/warm-start-scores.ts';
import { open } from '../support/devices.ts';
import { minimalConfig, startRun } from '../support/runs.ts';

vi.mock('../../src/training/rollout/warm-start-scores.ts', { spy: true });

const device = await open('cpu');

async function warmUp(changes) {
  const judge = { reply: vi.fn(async () => '3'), close() {} };
  const config = minimalConfig({ env: { name: 'own-task', rewards: ['exact', 'judge'] }, ...changes });
  const run = startRun(device, config, undefined, { envs: new LocalEnvBatch(judge) });
  while (run.phase === 'warmStart') await run.advance();
  const { history, ...state } = await run.checkpoint();
  return { calls: judge.reply.mock.calls.length, steps: history.warmSteps, state };
}

it('gives the same weights without asking the judge', async () => {
  const unjudged = await warmUp();
  vi.mocked(warmStartSkipsScores).mockReturnValue(false);
  const judged = await warmUp();
  vi.mocked(warmStartSkipsScores).mockReset();
  expect([unjudged.calls, judged.calls, unjudged.steps]).toEqual([0, 12, 3]);
  expect(unjudged.state).toEqual(judged.state);
});

it('asks the judge where a loss reads its verdicts', async () => {
  expect((await warmUp({ 'warmStart.inverse': 1 })).calls).toBe(12);
});
