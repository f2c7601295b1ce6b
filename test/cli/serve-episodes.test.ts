import { expect, it } from 'vitest';
import { scratchFolder } from '../support/available.ts';
import { fileWith } from '../support/program.ts';
import { serveEnv } from '../support/serving.ts';

async function clientOf(...args) {
  const url = await serveEnv(...args);
  async function post(route, body) {
    const response = await fetch(`${url}/${route}`, { method: 'POST', body: JSON.stringify(body) });
    return { status: response.status, ...(await response.json()) };
  }
  return { post, state: async (query = '') => (await fetch(`${url}/state${query}`)).json() };
}

const action = { message: 'Is it alive?' };

it('moves the episode that a step names, and otherwise the latest', async () => {
  const { post, state } = await clientOf('twenty-questions');
  for (const episode_id of ['A', 'B']) await post('reset', { episode_id });
  await post('step', { action, episode_id: 'A' });
  await post('step', { action: { ...action, metadata: { episode_id: 'A' } } });
  await post('step?episode_id=A', { action });
  expect([await state('?episode_id=A'), await state()]).toEqual([
    { episode_id: 'A', step_count: 3 },
    { episode_id: 'B', step_count: 0 },
  ]);
  await post('step', { action });
  expect(await state('?episode_id=B')).toEqual({ episode_id: 'B', step_count: 1 });
});

it('answers 409 for an episode that is unknown, replaced or pushed out, and moves no other', async () => {
  const { post, state } = await clientOf('twenty-questions', '--max-sessions', 2);
  await post('reset', {});
  const { episode_id: replaced } = await state();
  await post('reset', {});
  expect((await post('step', { action, episode_id: replaced })).status).toBe(409);
  for (const episode_id of ['A', 'B', 'C']) await post('reset', { episode_id });
  for (const episode_id of ['A', 'nobody']) expect((await post('step', { action, episode_id })).status).toBe(409);
  expect([await state('?episode_id=B'), await state()]).toMatchObject([{ step_count: 0 }, { step_count: 0 }]);
});

const FAULTY = `
  const helper = async () => { throw new Error('the helper failed'); };
  const seen = { text: 'Go.', actions: ['stay', 'wait'] };
  export const environment = {
    create: () => ({
      reset: () => seen,
      step(action) {
        if (action === 'reject') helper();
        if (action === 'throw') throw new Error('the step failed');
        return { observation: seen };
      },
    }),
  };`;

it.each([
  ['reject', 'the helper failed'],
  ['throw', 'the step failed'],
])('keeps its other clients when a plugin’s step does %s', async (message, cause) => {
  const { post } = await clientOf('plugin', '--plugin', fileWith(FAULTY, 'faulty.ts'));
  const step = (episode_id, message) => post('step', { episode_id, action: { message } });
  for (const episode_id of ['A', 'B']) await post('reset', { episode_id });
  expect((await step('A', message)).detail).toContain(cause);
  expect((await step('B', 'stay')).status).toBe(200);
  await post('reset', { episode_id: 'A' });
  expect((await step('A', 'stay')).status).toBe(200);
});

it('tells another trainer how many held-out tasks a person’s file has, so that none is played twice', async () => {
  const rows = (words) => words.map((word) => JSON.stringify({ prompt: `Say ${word}.`, answer: word })).join('\n');
  const folder = scratchFolder();
  fileWith(rows(['ant', 'bee', 'cat', 'dog']), 'train.jsonl', folder);
  fileWith(rows(['eel', 'fox', 'gnu']), 'test.jsonl', folder);
  const url = await serveEnv('--config', fileWith({ env: { name: 'own-task', tasks: folder } }));
  expect(await (await fetch(`${url}/evaluation`)).json()).toEqual({ tasks: 3 });
});
