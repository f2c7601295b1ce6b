/** What `serve` and `advantages` give for a batch must be what the run itself learned from it. */
import { expect, it } from 'vitest';
import { ALGORITHMS } from '../../src/algorithms/registry.ts';
import { rewardsOf, withLogprobs } from '../../src/core/episode.ts';
import { deriveSeed } from '../../src/core/random.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { obstacleTo } from '../../src/training/inspect/served-credit.ts';
import { open } from '../support/devices.ts';
import { pluginOf, starter } from '../support/plugins.ts';
import { fileWith, gymlet, gymletJson } from '../support/program.ts';
import { MINIMAL, startRun } from '../support/runs.ts';
import { serveEnv } from '../support/serving.ts';

/** Every score is negative, a win's too. */
const QUIZ = { name: 'twenty-questions', objects: 4, maxSteps: 4 };
/** It has several reward functions, of unequal weights. */
const BANDIT = { name: 'bandit', weights: [0.7, 0.2, 0.1] };
const GROUP_SIZE = 4;

const configOf = (settings) =>
  parseConfig(
    {
      ...MINIMAL,
      rollout: { tasks: 3, groupSize: GROUP_SIZE, rounds: 1 },
      warmStart: { steps: 0 },
      evaluation: { episodes: 1, every: 0 },
      ...settings,
    },
    'test',
  );

/** A real iteration's episodes as the environment paid them, and the advantages that trained. */
async function firstIteration(config) {
  const plugin = config.plugin && (await pluginOf(config.plugin.code));
  const device = await open('cpu');
  const run = startRun(device, config, undefined, { plugin });
  const played = [];
  const play = run.agent.play.bind(run.agent);
  await run.advance();
  run.agent.play = async (...given) => {
    const rollouts = await play(...given);
    played.push(...rollouts.map(withLogprobs));
    return rollouts;
  };
  const { advantages } = (await run.advance()).result.credit;
  device.close();
  plugin?.close();
  expect(new Set(advantages.flat()).size).toBeGreaterThan(1);
  return { played, advantages };
}

const asSent = (config, played) =>
  played.map(({ group, intro, success, rewards, steps }, i) => ({
    group,
    seed: deriveSeed(config.seed, 'rollout') + config.rollout.tasks + Math.floor(i / GROUP_SIZE),
    intro,
    success,
    rewards,
    steps: steps.map(({ stateKey, ...step }) => ({ ...step, state_key: stateKey })),
  }));

async function lenderOf(config) {
  const consent = config.plugin ? ['--plugin', fileWith(config.plugin.code, 'mine.ts')] : [];
  const url = await serveEnv('--config', fileWith(config), ...consent);
  return async (episodes) =>
    (await fetch(`${url}/advantages`, { method: 'POST', body: JSON.stringify({ episodes }) })).json();
}

const LENT = ALGORITHMS.map(({ name }) => name).filter((algorithm) => !obstacleTo(configOf({ algorithm })));

it.each([
  ...LENT.map((name) => [name, QUIZ]),
  [{ name: 'rosa', setFunction: 'softmax' }, BANDIT],
  [{ name: 'rft', threshold: -2 }, QUIZ],
])('serves and prints the advantages that %j trains with', async (algorithm, env) => {
  const config = configOf({ algorithm, env });
  const { played, advantages } = await firstIteration(config);
  const { name, ...params } = config.algorithm;
  // The command draws no reward functions, and takes no such setting.
  delete params.sampled;
  const trajectories = played.map((episode) => ({ ...episode, rewards: rewardsOf(episode) }));
  const file = fileWith({ algorithm: name, params, env, trajectories });
  expect(await (await lenderOf(config))(asSent(config, played))).toEqual({ advantages });
  expect(await gymletJson(['advantages', file, '--device', 'cpu'])).toEqual(advantages);
});

it('lends RFT’s advantages among the others', () => {
  expect(LENT).toEqual(expect.arrayContaining(['rft', 'beacon', 'grpo', 'rosa']));
});

const BY_TASK = 'export const reward = ({ task, steps }) => task.object * steps.length;';

it.each([
  ['estimator', { algorithm: 'plugin', env: QUIZ }, starter('by-step-index'), false],
  ['set function', { algorithm: 'rosa-plugin', env: BANDIT }, starter('softmax'), false],
  ['reward', { algorithm: 'drgrpo', env: QUIZ }, BY_TASK, true],
])('serves the advantages of a plugin’s %s', async (_, settings, code, reward) => {
  const config = configOf({ ...settings, plugin: { name: 'mine.ts', code, reward } });
  const { played, advantages } = await firstIteration(config);
  const lend = await lenderOf(config);
  const episodes = asSent(config, played);
  if (reward) expect((await lend([{ ...episodes[0], seed: null }])).detail).toMatch(/episodes.0 has no seed/);
  expect(await lend(episodes)).toEqual({ advantages });
});

it('refuses to serve ROSA’s advantages without each reward function', async () => {
  const config = configOf({ algorithm: { name: 'rosa', setFunction: 'softmax' }, env: BANDIT });
  const episodes = asSent(config, (await firstIteration(config)).played).map((some) => ({ ...some, rewards: null }));
  expect((await (await lenderOf(config))(episodes)).detail).toMatch(/episodes.0.rewards: give 3/);
});

it('says that RFT’s threshold depends on the environment, where a file names none', async () => {
  const trajectories = [-1, -4].map((reward) => ({ group: 1, steps: [{ reward }] }));
  const { stderr } = await gymlet(['advantages', fileWith({ algorithm: 'rft', trajectories }), '--device', 'cpu']);
  expect(stderr).toMatch(/add the run’s "env"/);
});
