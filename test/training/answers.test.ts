import { expect, it } from 'vitest';
import { sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { createEnv, environmentNamed } from '../../src/envs/registry.ts';
import { createAgent } from '../../src/training/agent.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

it('answers with every choice’s probability, and plays the held-out tasks of an evaluation in any stretch', async () => {
  const device = await open('cpu');
  const config = minimalConfig({ iterations: 1 });
  const run = startRun(device, config);
  await finish(run);
  const agent = createAgent({ device, envs: new LocalEnvBatch() }, await run.checkpoint());

  const seen = await createEnv(config.env).reset(environmentNamed('alfworld').task(config.env, 'heldOut', 0));
  const { action, choices } = await agent.answer([seen], [], new Random(0));
  expect(choices.map((choice) => choice.action).sort()).toEqual(seen.actions.toSorted());
  expect(sum(choices.map(({ probability }) => probability))).toBeAllClose(1, 1e-5);
  expect(action).toBe(choices.toSorted((a, b) => b.probability - a.probability)[0].action);

  const episodes = await agent.playHeldOut(0, 6);
  expect(await agent.playHeldOut(4, 6)).toEqual(episodes.slice(4));
  expect(episodes.filter(({ success }) => success).length / 6).toBeAllClose(run.history.after.success, 1e-9);
});
