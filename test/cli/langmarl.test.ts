import { join } from 'node:path';
import { expect, it } from 'vitest';
import { fixture, scratchFolder } from '../support/available.ts';
import { ablePlayer } from '../support/chat.ts';
import { copyOf } from '../support/pretrained.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, INTERRUPTED, launch, readJson } from '../support/program.ts';
import { serveTeam } from '../support/servers.ts';

const LEARNED = { Ada: 'Do what brings the goal nearer.', Ben: 'Copy the number that you hear.' };
const flagsFor = (url, ...settings) => [
  ...['--preset', 'langmarl-maths', '--iterations', 1, '--device', 'cpu'],
  ...['chat.provider=openai', `chat.url=${url}`, 'evaluation.episodes=4', ...settings].flatMap((setting) => [
    '--set',
    setting,
  ]),
];

it('estimates its calls, writes policies that start another run, and sends the key to one server only', async () => {
  const [actors, critics, out] = [await serveTeam(), await serveTeam(), scratchFolder()];
  const flags = flagsFor(actors.url, `cast.critic.url=${critics.url}`);
  expect((await gymlet(['train', ...flags, '--dry-run'])).stdout).toMatch(/about 24 calls .* and 40 in all/);
  expect(actors.requests).toEqual([]);

  await gymlet(['train', ...flags, '--out', out], { env: { GYMLET_API_KEY: 'sk-secret' } });
  expect(readJson(out, 'policies.json')).toEqual({ format: 1, policies: LEARNED });
  expect(readJson(out, 'revisions.json').revisions).toMatchObject([{ kept: true, after: LEARNED }]);
  expect(actors.requests[0].headers.authorization).toBe('Bearer sk-secret');
  expect(critics.requests.map(({ headers }) => headers.authorization)).toEqual(Array(4).fill(undefined));
  expect((await gymletJson(['eval', out, '--json'])).success).toBe(1);

  const again = [
    'train',
    ...flags,
    '--algorithm',
    'react',
    '--policies',
    join(out, 'policies.json'),
    '--out',
    scratchFolder(),
  ];
  expect((await gymletJson(again)).before.success).toBe(1);
  await expectRefusal(
    ['train', '--preset', 'overcooked', '--policies', fileWith({ Blue: 'Cook.' }), '--out', scratchFolder()],
    /reads no policies/,
  );
});

it('drops a call at Ctrl-C, and resumes with the replies that it had', async () => {
  const [whole, out] = [await serveTeam(), scratchFolder()];
  await gymletJson(['train', ...flagsFor(whole.url), '--out', scratchFolder()]);
  const cut = await serveTeam((count) => count === 20 && started.stop());
  const started = launch(['train', ...flagsFor(cut.url), '--out', out]);
  expect((await started.ended).code).toBe(INTERRUPTED);
  expect((await gymletJson(['train', '--resume', out])).after.success).toBe(1);
  expect(cut.requests.length).toBe(whole.requests.length + 1);
});

it('checks a model in each role, and says in its status whether it passed', async () => {
  const able = await serveTeam(undefined, ablePlayer);
  const rude = await serveTeam(undefined, () => 'All did\u001b[2J badly.');
  const flags = ['check', '--set', 'chat.provider=openai', '--set', `chat.url=${able.url}`, '--device', 'cpu'];
  expect(await gymletJson([...flags, '--json'])).toMatchObject({ actor: { instructed: 1 }, critic: { found: 10 } });
  expect(able.requests.length).toBe(70);

  const { code, stdout } = await launch([...flags, '--set', `cast.critic.url=${rude.url}`]).ended;
  expect([code, stdout.includes('\u001b')]).toEqual([1, false]);
  expect(stdout).toMatch(/The actor passes[^]*The critic fails[^]*Ben erred, and the critic wrote: All did/);
  await expectRefusal([...flags, '--set', 'env=maths'], /cannot change "env"/);
});

it('plays a team by hand, an agent a line', async () => {
  const { stdout } = await gymlet(['play', 'pistonball', '--set', 'env.agents=2', '--json'], { input: 'down\nup\n' });
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).agent),
  ).toEqual([0, 1, 0]);
});

it.each(['nlac-format-2', 'overcooked-format-1', 'pistonball-format-1'])(
  'opens and resumes the stored run %s',
  async (name) => {
    const folder = copyOf(fixture(name));
    expect(await gymletJson(['eval', folder, '--json', '--device', 'cpu'])).toMatchObject(
      readJson(folder, 'summary.json').after,
    );
    expect((await gymletJson(['train', '--resume', folder, '--iterations', 3])).iterations).toBe(3);
  },
);

it('opens a stored run of LangMARL whole', async () => {
  const [stored, folder] = [fixture('langmarl-format-2'), copyOf(fixture('langmarl-format-2'))];
  await gymletJson(['train', '--resume', folder]);
  for (const file of ['summary.json', 'policies.json', 'revisions.json']) {
    expect(readJson(folder, file)).toEqual(readJson(stored, file));
  }
});
