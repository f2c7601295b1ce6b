/** Training on OpenEnv servers that misbehave, or that want a token. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { openEnv } from '../../src/envs/openenv.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { decodeLink, encodeLink } from '../../src/training/config/link.ts';
import { describedRemote, RemoteEnvBatch } from '../../src/training/rollout/openenv/batch.ts';
import { playTogether } from '../../src/training/rollout/rollouts.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { openEnvDouble, send } from '../support/openenv-double.ts';
import { expectRefusal, gymlet, INTERRUPTED, launch, readJson } from '../support/program.ts';
import { unzipped } from '../support/zip.ts';
import '../../src/cli/websocket.ts';

const envAt = (url, settings) => parseConfig({ env: { name: 'openenv', url, sessions: 4, ...settings } }, 'test').env;

/** Twelve episodes by a player who reads the colour off, and so wins them all. */
async function playWell(env) {
  const envs = await RemoteEnvBatch.open(env);
  const assignments = range(12).map((seed) => ({ task: openEnv.task(env, 'train', seed), group: '' }));
  const decide = (turns) => turns.map(({ observation }) => ({ action: observation.text.slice(4, -1) }));
  return playTogether({ envs, settings: env }, assignments, decide).finally(() => envs.close());
}

const changing = (change) => (frame, request) => {
  if (frame.type === 'observation') change(frame.data);
  send(frame, request);
};

const SMALL = ['--preset=openenv', '--device=cpu', '--set=evaluation.episodes=4', '--set=rollout.tasks=2'];
const trainOn = (url, out = scratchFolder(), iterations = 1) => [
  'train',
  ...SMALL,
  `--iterations=${iterations}`,
  `--set=env.url=${url}`,
  `--out=${out}`,
];

describe('a server that repeats a reply', () => {
  it.each([
    ['every step’s', ({ type }) => type === 'step'],
    ['every one', () => true],
    ['one in mid-episode', ({ type, count }) => type === 'step' && count === 2],
    ['one at an episode’s end', ({ type, count }) => type === 'step' && count === 7],
  ])('is refused: %s', async (_, repeats) => {
    // The copy comes as late as it can: just before the next reply.
    const held = new Map();
    function deliver(frame, request) {
      if (held.get(request.socket)) send(held.get(request.socket), request);
      held.set(request.socket, repeats(request) && frame);
      send(frame, request);
    }
    await expect(playWell(envAt((await openEnvDouble({ deliver })).url))).rejects.toThrow(/was not asked for/);
  });

  it('3 ms late ends the run with an error', async () => {
    function deliver(frame, request) {
      send(frame, request);
      if (request.type === 'step') setTimeout(() => send(frame, request), 3);
    }
    const { code, stderr } = await gymlet(trainOn((await openEnvDouble({ deliver })).url));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .* was not asked for/)]);
  });
});

it('counts the episodes in which a server sends no reward', async () => {
  const { url } = await openEnvDouble({ deliver: changing((data) => delete data.reward) });
  const out = scratchFolder();
  expect((await gymlet(trainOn(url, out))).stderr).toMatch(/no reward in 100 of 100 trial episodes/);
  expect((await gymlet(['eval', out, '--device=cpu'])).stderr).toMatch(/no reward in 4 of 4 episodes/);
});

it('has nothing to say of a server that keeps to its seeds, and pays only at the end', async () => {
  const deliver = changing((data) => (data.reward = data.done ? data.reward : null));
  const { url } = await openEnvDouble({ deliver, isHidden: true });
  expect(openEnv.describe(await describedRemote(envAt(url)))).toBeUndefined();
});

it.each([true, false])('finds that a server ignores seeds, with its secret hidden: %s', async (isHidden) => {
  const random = new Random('its own');
  const { url } = await openEnvDouble({ draw: () => random, isHidden });
  expect((await gymlet(trainOn(url))).stderr).toMatch(/The server ignores seeds/);
});

it.each([
  ['a blank action', ['red', ''], /"actions" of .* has a blank action/],
  ['an action of spaces', ['red', ' \n'], /has a blank action/],
  ['a long action', ['x'.repeat(10_001)], /within 10000 characters/],
  ['too many actions', range(20_001), /has 20001 actions. List at most 20000/],
])('refuses %s', async (_, actions, message) => {
  const { url } = await openEnvDouble({ deliver: changing(({ observation }) => (observation.actions = actions)) });
  await expectRefusal(trainOn(url), message);
});

it('refuses a frame over the limit', async () => {
  const deliver = changing(({ observation }) => (observation.text = 'x'.repeat(4 * 2 ** 20)));
  await expect(playWell(envAt((await openEnvDouble({ deliver })).url))).rejects.toThrow(/of up to 4 MB/);
});

describe('a lost connection', () => {
  const droppingAt = (counts) => (frame, request) =>
    request.type === 'step' && counts.includes(request.count) ? request.socket.terminate() : send(frame, request);

  it('changes no episode, at its start, middle or end', async () => {
    const { url } = await openEnvDouble();
    const expected = await playWell(envAt(url));
    expect(expected.every(({ success }) => success)).toBe(true);
    function dropAfterEpisode(frame, request) {
      send(frame, request);
      if (frame.data.done) request.socket.close();
    }
    for (const deliver of [droppingAt([1, 8, 20]), dropAfterEpisode]) {
      expect(await playWell(envAt((await openEnvDouble({ deliver })).url))).toEqual(expected);
    }
  });

  it('in mid-episode is an error where the episode cannot be played again', async () => {
    const { url } = await openEnvDouble({ deliver: droppingAt([2]) });
    await expect(playWell(envAt(url, { described: { repeats: false } }))).rejects.toThrow(/closed the connection/);
    let episodes = 0;
    const deliver = (frame, request) => {
      if (request.type === 'reset') frame.data.observation.text += episodes++;
      droppingAt([2])(frame, request);
    };
    await expect(playWell(envAt((await openEnvDouble({ deliver })).url))).rejects.toThrow(/closed the connection/);
  });
});

it.each([
  ['the survey', 10, false],
  ['training', 400, true],
])('stops at Ctrl-C while a server stalls in %s', async (_, lastStep, isSaved) => {
  let onStall;
  const stalled = new Promise((resolve) => (onStall = resolve));
  function deliver(frame, request) {
    if (request.count < lastStep) return send(frame, request);
    request.socket.pause();
    onStall();
  }
  const out = scratchFolder();
  const { ended, stop } = launch(trainOn((await openEnvDouble({ deliver })).url, out, 50));
  await stalled;
  stop();
  const { code, stderr } = await ended;
  expect(code).toBe(INTERRUPTED);
  expect(stderr).not.toMatch(/gave no answer/);
  if (isSaved) expect(stderr).toMatch(/Saved at iteration [1-9]/);
});

describe('a token in the address', () => {
  const token = 'sesame-1234';
  async function textsUnder(folder) {
    const paths = readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile());
    const contents = [];
    for (const path of paths) {
      const bytes = readFileSync(path);
      contents.push(...(path.endsWith('.zip') ? Object.values(await unzipped(bytes)) : [bytes]));
    }
    return contents.map((bytes) => Buffer.from(bytes).toString('latin1'));
  }

  it('reaches the server and no file or message, and is given again to resume', async () => {
    const { url } = await openEnvDouble({ token });
    const whole = `${url}/?token=${token}`;
    const folder = scratchFolder();
    const run = join(folder, 'run');
    const said = [];
    async function succeed(args, env) {
      const { code, stdout, stderr } = await gymlet(args, { env });
      expect(code, stderr).toBe(0);
      said.push(stdout, stderr);
    }
    await succeed(trainOn(whole, run));
    await expectRefusal(['train', '--resume', run, '--iterations=2'], /token=\*\*\* were not stored.*GYMLET_ENV_URL/);
    await expectRefusal(['eval', run], /were not stored/, { env: { GYMLET_ENV_URL: `${url}/other?token=${token}` } });
    await succeed(['eval', run, '--device=cpu', `--set=env.url=${whole}`]);
    await succeed(['train', '--resume', run, '--iterations=3'], { GYMLET_ENV_URL: whole });
    await succeed(['export', run, '--out', join(folder, 'run.zip')]);
    await succeed(['export', run, '--to=trl', '--out', join(folder, 'trl')]);
    const compare = ['compare', ...SMALL, '--algorithms=grpo', '--seeds=1', '--iterations=1'];
    await succeed([...compare, `--set=env.url=${whole}`, '--out', join(folder, 'compared')]);

    expect(readJson(run, 'config.json').env.url).toBe(`${url}/?token=***`);
    expect(readJson(run, 'summary.json').iterations).toBe(3);
    expect([...said, ...(await textsUnder(folder))].filter((text) => text.includes(token))).toEqual([]);
  });

  it('stays out of a link, and of what a server says', async () => {
    const deliver = (_, request) => send({ type: 'error', data: { message: `No game at ${request.path}` } }, request);
    const { url } = await openEnvDouble({ token, deliver });
    const config = parseConfig({ env: { name: 'openenv', url: `${url}?token=${token}#${token}` } }, 'test');
    expect((await decodeLink(await encodeLink({ preset: 'openenv', config }))).config.env.url).toBe(`${url}?token=***`);
    await expect(playWell(config.env)).rejects.toThrow('failed: "No game at /ws?token=***"');
  });

  it('is not repeated by the refusal of a password', async () => {
    const { code, stderr } = await gymlet(trainOn(`http://me:${token}@127.0.0.1:1`));
    expect([code, stderr.includes(token), stderr]).toEqual([2, false, expect.stringMatching(/without a password/)]);
  });

  it('is dropped from a run that the first release stored with it', async () => {
    const out = join(scratchFolder(), 'run.zip');
    expect((await textsUnder(fixture('openenv-token-format-1'))).join()).toContain(token);
    expect((await gymlet(['export', fixture('openenv-token-format-1'), '--out', out])).code).toBe(0);
    expect((await textsUnder(join(out, '..'))).join()).not.toContain(token);
  });
});
