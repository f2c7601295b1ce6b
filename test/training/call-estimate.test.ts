/** The estimate of a run's calls, against those that it then makes of a double. */
import { expect, it } from 'vitest';
import { Random } from '../../src/core/random.ts';
import { estimateCalls } from '../../src/training/cost/call-estimate.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { scriptedChat } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const sorting = { name: 'sorting' };
const NLAC = { name: 'nlac', backups: 4, refinements: 3, futures: 2, targets: 2, headStart: 0, refinement: 'rewrite' };
const CHAT_CRITIC = { evaluator: 'chat', refiner: 'chat', backup: 'chat' };

it.each([
  ['judges', { env: sorting, 'judges.criteria': ['Good.', 'Brief.'] }],
  ['a teacher', { env: sorting, 'warmStart.teacher': 'chat', algorithm: 'imitation' }],
  ['the judge of a task', { env: { name: 'own-task', rewards: ['judge'] } }],
  ['a customer', { env: { name: 'tau-bench', customer: 'chat', maxSteps: 2 }, 'model.context': 256 }],
  [
    'NLAC’s critic',
    { env: sorting, algorithm: { ...NLAC, ...CHAT_CRITIC }, 'warmStart.roles': 2, 'optimizer.minibatches': 2 },
  ],
])('counts the calls of %s', async (_, changes) => {
  const config = minimalConfig({ iterations: 2, ...changes });
  const chat = scriptedChat(({ choices, seed }) => (choices ? new Random(seed).pick(choices) : 'Hm.'));
  await finish(startRun(device, config, undefined, { chat, envs: new LocalEnvBatch(chat) }));
  const { inAll } = await estimateCalls(config);
  expect(chat.requests.length).toBeLessThanOrEqual(inAll);
  expect(chat.requests.length).toBeGreaterThan(inAll / 3);
});
