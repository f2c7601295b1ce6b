import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get, request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { range } from '../../src/core/arrays.ts';
import { ENVIRONMENTS } from '../../src/envs/registry.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { starter } from '../support/plugins.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { serveEnv } from '../support/serving.ts';

async function connect(url, options) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws`, options);
  onTestFinished(() => socket.terminate());
  const heard = () => once(socket, 'message').then(([bytes]) => JSON.parse(bytes));
  const first = heard();
  first.catch(() => undefined);
  await once(socket, 'open');
  return {
    socket,
    first,
    ask: (frame) => (socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame)), heard()),
  };
}

const post = (url, body, headers) =>
  fetch(url, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body), headers });
const RESET = { type: 'reset', data: { seed: 3, split: 'test' } };
const step = (message) => ({ type: 'step', data: { message } });

it.each(ENVIRONMENTS.map(({ name }) => name))('serves %s', async (name) => {
  const { ask } = await connect(await serveEnv(name));
  const { data: opening } = await ask(RESET);
  expect(opening).toMatchObject({
    reward: null,
    done: false,
    observation: { state_key: expect.any(String), briefing: expect.any(String) },
  });
  const { data } = await ask(step(opening.observation.actions[0]));
  expect([data.observation.valid, typeof data.reward]).toEqual([true, 'number']);
});

it('gives each client of a plugin its own episode, with milestones', async () => {
  const url = await serveEnv('plugin', '--plugin', fileWith(starter('key-and-door'), 'door.ts'));
  const [one, other] = [await connect(url), await connect(url)];
  await one.ask(RESET);
  const place = (await one.ask(step('read note'))).data.observation.text.replace('try', 'lift');
  await other.ask(RESET);
  expect((await one.ask(step(place))).data.observation).toMatchObject({ milestone: 'key', state_key: 'true true' });
  expect((await other.ask(step('unlock door'))).data).toMatchObject({ reward: 0, done: false });
  expect((await one.ask(step('unlock door'))).data).toMatchObject({ reward: 1, done: true });
});

describe('the server', () => {
  it('answers bad frames with OpenEnv’s codes, and goes on', async () => {
    const { ask } = await connect(await serveEnv('bandit'));
    const frames = [
      '{',
      'null',
      { type: 'dance' },
      { type: 'reset', data: { seed: -1 } },
      { type: 'step', data: { text: 'a' } },
      step('a'),
    ];
    const codes = [];
    for (const frame of frames) codes.push((await ask(frame)).data.code);
    expect(codes).toEqual([
      'INVALID_JSON',
      'VALIDATION_ERROR',
      'UNKNOWN_TYPE',
      'VALIDATION_ERROR',
      'VALIDATION_ERROR',
      'EXECUTION_ERROR',
    ]);
    await ask(RESET);
    expect([(await ask(step('a'))).data.done, (await ask(step('a'))).data.message]).toEqual([
      true,
      expect.stringMatching(/Send reset first/),
    ]);
  });

  it('limits messages and sessions, and frees the session of a client that vanishes', async () => {
    const url = await serveEnv('alfworld', '--max-sessions', 2);
    const [loud, gone] = [await connect(url), await connect(url)];
    expect((await (await connect(url)).first).data).toMatchObject({
      code: 'CAPACITY_REACHED',
      active_sessions: 2,
      max_sessions: 2,
    });

    for (const frame of range(200).map(() => RESET)) gone.socket.send(JSON.stringify(frame));
    gone.socket.terminate();
    loud.socket.send('x'.repeat(2 ** 20 + 1));
    expect((await once(loud.socket, 'close'))[0]).toBe(1009);
    const oversized = request(`${url}/reset`, { method: 'POST', headers: { 'content-length': 2 ** 20 + 1 } });
    oversized.on('error', () => undefined).flushHeaders();
    expect((await once(oversized, 'response'))[0].resume().statusCode).toBe(413);
    for (let left = 2; left > 0; left--) {
      await expect.poll(async () => (await (await connect(url)).ask(RESET)).type).toBe('observation');
    }
  });

  it('binds to loopback, and turns other origins and host names away', async () => {
    const url = await serveEnv('bandit', '--allow-origin', 'https://class.example/page/');
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    for (const origin of ['https://other.example', 'null', 'http://localhost.other.example']) {
      await expect(connect(url, { origin })).rejects.toThrow('403');
      expect((await post(`${url}/reset`, {}, { origin })).status).toBe(403);
    }
    for (const origin of ['https://class.example', 'http://localhost:5173']) {
      expect((await (await connect(url, { origin })).ask(RESET)).type).toBe('observation');
      expect((await post(`${url}/reset`, {}, { origin })).headers.get('access-control-allow-origin')).toBe(origin);
    }
    const [rebound] = await once(get(`${url}/state`, { headers: { host: 'other.example' } }), 'response');
    expect(rebound.resume().statusCode).toBe(403);
    await expectRefusal(['serve', 'bandit', '--port', new URL(url).port], /port is in use/);
  });

  it('keeps one episode over HTTP', async () => {
    const url = await serveEnv('twenty-questions');
    const statusOf = async (...given) => (await post(...given)).status;
    const ASK = { action: { message: 'Is it alive?' } };
    expect([
      await statusOf(`${url}/step`, ASK),
      await statusOf(`${url}/reset`, ''),
      await statusOf(`${url}/step`, { action: {} }),
    ]).toEqual([409, 200, 422]);
    for (const count of [1, 2]) {
      await post(`${url}/step`, ASK);
      expect((await (await fetch(`${url}/state`)).json()).step_count).toBe(count);
    }
  });

  it.each(['beacon', 'gigpo', 'rosa'])(
    'gives a run’s %s advantages, as `gymlet advantages` does',
    async (algorithm) => {
      const steps = (milestone, reward) =>
        [0, reward].map((paid, t) => ({ stateKey: `s${t}`, reward: paid, milestone: t ? undefined : milestone }));
      const trajectories = [
        ['m', 1],
        ['m', 0],
        [undefined, 0],
      ].map(([milestone, reward]) => ({ group: 'g', rewards: [reward], steps: steps(milestone, reward) }));
      const expected = await gymletJson(['advantages', fileWith({ algorithm, trajectories }), '--device', 'cpu']);
      const url = await serveEnv('--config', fileWith({ algorithm }));
      const episodes = trajectories.map((some) => ({
        ...some,
        intro: '',
        success: false,
        steps: some.steps.map(({ stateKey, ...rest }) => ({
          ...rest,
          state_key: stateKey,
          action: '',
          observation: '',
          valid: true,
        })),
      }));
      expect(await (await post(`${url}/advantages`, { episodes })).json()).toEqual({ advantages: expected });
      expect(expected.flat().some(Boolean)).toBe(true);
    },
  );
});

describe('training on a server', () => {
  const trainOn = (url, ...sets) => [
    'train',
    '--preset',
    'openenv',
    '--device',
    'cpu',
    '--out',
    scratchFolder(),
    ...[`env.url=${url}`, ...sets].flatMap((set) => ['--set', set]),
  ];

  it('gives the same weights however few sessions there are', async () => {
    const door = ['plugin', '--plugin', fileWith(starter('key-and-door'), 'door.ts'), '--set', 'env.maxSteps=4'];
    const weights = [];
    for (const sessions of [3, 32]) {
      const args = trainOn(
        await serveEnv(...door, '--max-sessions', sessions),
        'algorithm.name=beacon',
        'iterations=2',
        'evaluation.episodes=8',
      );
      await gymletJson(args);
      weights.push(readFileSync(join(args[6], 'model/model.safetensors'), 'base64'));
      expect(readJson(args[6], 'config.json').env.described).toMatchObject({
        repeats: true,
        briefing: expect.stringContaining('key'),
        text: { pieces: expect.arrayContaining([' vase']) },
      });
    }
    expect(weights[0]).toBe(weights[1]);
  });

  it('names a wrong field and a server that is not there', async () => {
    const url = await serveEnv('bandit');
    await expectRefusal(trainOn(url, 'env.actionField=move'), /refused the action .* Set env.actionField/);
    await expectRefusal(trainOn(url, 'env.textField=story'), /sends no field "story"/);
    expect(await gymlet(trainOn(`${url}/elsewhere`))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: There is no connection/),
    });
  });

  it('evaluates a stored run, at the server’s new address', async () => {
    const set = ['--set', `env.url=${await serveEnv('bandit')}`];
    expect(await gymletJson(['eval', fixture('openenv-format-1'), ...set, '--device', 'cpu', '--json'])).toMatchObject(
      readJson(fixture('openenv-format-1'), 'summary.json').after,
    );
  });
});

it('says why a plugin cannot be served', async () => {
  const [estimator, game] = ['by-step-index', 'key-and-door'].map((name) => fileWith(starter(name), 'mine.ts'));
  await expectRefusal(['serve', 'plugin', '--plugin', estimator], /mine.ts exports no environment/);
  await expectRefusal(['serve', 'bandit', '--plugin', game], /name it as plugin/);
});

it('refuses to export for TRL what it could not train', async () => {
  await expectRefusal(
    ['export', fixture('nlac-format-2'), '--to', 'trl', '--out', scratchFolder()],
    /TRL cannot go on with this run: NLAC/,
  );
  await expectRefusal(
    ['export', fixture('run-format-1'), '--to', 'trl', '--out', fixture('run-format-1')],
    /is not empty/,
  );
});

it('says what --ray needs where there is no Python', async () => {
  const args = [
    'compare',
    '--preset',
    'rosa-bandit',
    '--algorithms',
    'rosa',
    '--ray',
    'auto',
    '--out',
    scratchFolder(),
  ];
  const { code, stderr } = await gymlet(args, { env: { GYMLET_PYTHON: join(scratchFolder(), 'none') } });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/cannot be started. Set GYMLET_PYTHON/)]);
});
