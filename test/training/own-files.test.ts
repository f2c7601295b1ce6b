/** Whole runs on what people load: tiny, pretrained and chat models. */
import { describe, expect, it } from 'vitest';
import { ALGORITHMS } from '../../src/algorithms/registry.ts';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { range } from '../../src/core/arrays.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { readOpenAction } from '../../src/prompting/free-replies.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { estimateCalls } from '../../src/training/cost/call-estimate.ts';
import { roomFor } from '../../src/training/cost/context-length.ts';
import { estimateCost } from '../../src/training/cost/cost-estimate.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { scriptedChat, textOf } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import { edited, modelFolder } from '../support/pretrained.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';
import { SHOP_FILES } from '../support/shop.ts';
import { contentOf } from '../support/worlds.ts';

const device = await open('cpu');
const csv = (rows) => ({ 'tasks.csv': rows.map((row) => row.join(',')).join('\n') });
const ECHOES = csv([['prompt', 'answer'], ...range(200).map((i) => [`Case ${i}: say ${i % 10}`, `[${i % 10}]`])]);
const WRITTEN = { name: 'own-task', choose: false, tasks: contentOf('tasks', ECHOES) };
const LEARNER = {
  model: { width: 32, heads: 2, kvHeads: 2, hidden: 32, context: 32 },
  warmStart: { steps: 80, episodes: 16, learningRate: 0.01 },
  evaluation: { episodes: 30 },
  iterations: 0,
};
const episodesIn = (events) => events.flatMap(({ result }) => result?.rollouts.map(({ episode }) => episode) ?? []);

describe('a tiny model', () => {
  it('learns to write answers to prompts that it has not seen', async () => {
    const run = startRun(device, minimalConfig({ env: WRITTEN, ...LEARNER }));
    await finish(run);
    expect(run.history.after.success).toBeGreaterThan(0.9);
  });

  it('takes its warm start from demonstrations, where prompts have no answers', async () => {
    const tasks = contentOf('tasks', csv([['prompt'], ...range(20).map((i) => [`Greet ${i}`])]));
    const demonstrations = contentOf('demonstrations', {
      'chats.json': [{ prompt: 'Greet me', completion: 'Good day!' }],
    });
    const env = { name: 'own-task', tasks, rewards: ['pattern'], pattern: '^Good day!$' };
    const runs = [env, { ...env, demonstrations }].map((some) =>
      startRun(device, minimalConfig({ env: some, ...LEARNER })),
    );
    for (const run of runs) await finish(run);
    expect(runs.map(({ history }) => [history.warmSteps, history.after.success])).toEqual([
      [0, 0],
      [80, 1],
    ]);
  });

  const methods = ALGORITHMS.filter(({ name, kind }) => kind === 'weights' && name !== 'nlac').map(({ name }) => name);
  it.each(methods)('trains on written answers with two rewards under %s', async (algorithm) => {
    const run = startRun(
      device,
      minimalConfig({ algorithm, env: { ...WRITTEN, rewards: ['exact', 'length'] }, iterations: 2 }),
    );
    await finish(run);
    expect(run.history.metrics.map(({ logprobGap }) => logprobGap < 1e-4)).toEqual([true, true]);
  });

  it('is told why NLAC cannot', async () => {
    await expect(finish(startRun(device, minimalConfig({ algorithm: 'nlac', env: WRITTEN })))).rejects.toThrow(
      /NLAC refines among listed actions/,
    );
  });

  it.each([
    { name: 'webshop', catalogue: contentOf('catalogue', SHOP_FILES) },
    { name: 'maths', agents: 2, problems: contentOf('problems', ECHOES) },
  ])('resumes on the files of $name from its checkpoint alone', async (env) => {
    const config = minimalConfig({ env, 'model.context': 128 });
    const [whole, half] = [config, { ...config, iterations: 2 }].map((some) => startRun(device, some));
    for (const run of [whole, half]) await finish(run);
    const checkpoint = decodeCheckpoint(encodeCheckpoint(await half.checkpoint()), 'test');
    const resumed = startRun(device, { ...checkpoint.config, iterations: config.iterations }, checkpoint);
    await finish(resumed);
    expect((await resumed.checkpoint()).weights).toEqual((await whole.checkpoint()).weights);
  });

  it('gets room for the longest prompt and answer', async () => {
    const long = contentOf(
      'tasks',
      csv([['prompt', 'answer'], ...range(4).map((i) => ['word '.repeat(100) + i, '1234567890 '.repeat(3) + i])]),
    );
    const config = minimalConfig({ env: { name: 'own-task', tasks: long } });
    await expect(finish(startRun(device, config))).rejects.toThrow(/Train with a larger context/);
    expect(roomFor(config)).toEqual([
      ['rollout.maxReplyTokens', 33],
      ['model.context', 144],
    ]);
    expect(await finish(startRun(device, withSettings(config, roomFor(config))))).not.toEqual([]);
  });
});

it.each([WRITTEN, ...['webshop', 'scienceworld', 'tau-bench'].map((name) => ({ name, maxSteps: 2 }))])(
  'trains a pretrained model on $name',
  async (env) => {
    const roomy = edited(modelFolder(), 'config.json', { max_position_embeddings: 4096 });
    const base = await loadPretrained(device, folderFiles(roomy));
    const config = minimalConfig({
      env,
      iterations: 1,
      pretrained: { model: 'fixture', rank: 2, context: 4096 },
      rollout: { tasks: 1, groupSize: 2 },
      warmStart: { steps: 1, episodes: 1 },
      evaluation: { episodes: 1 },
    });
    const run = startRun(device, config, undefined, { base });
    const events = await finish(run);
    expect([events[0].loss > 0, run.history.metrics[0].logprobGap < 1e-3]).toEqual([true, true]);
  },
);

it.each([WRITTEN, { ...WRITTEN, rewards: ['judge'] }, { name: 'plugin' }, { name: 'openenv' }])(
  'estimates the time and the calls of a run without its code, its server or its judge (%#)',
  async (env) => {
    const config = minimalConfig({ env, pretrained: { model: 'fixture' } });
    expect((await estimateCost(device, folderFiles(modelFolder()), config)).secondsPerIteration).toBeGreaterThan(0);
    expect((await estimateCalls(minimalConfig({ env, algorithm: 'react' }))).perIteration).toBeGreaterThanOrEqual(12);
  },
);

describe('a chat model', () => {
  const played = async (env, answer, changes) => {
    const chat = scriptedChat(answer);
    const config = minimalConfig({ algorithm: 'react', env, iterations: 1, 'chat.thinking': 0, ...changes });
    return { chat, episodes: episodesIn(await finish(startRun(device, config, undefined, { chat }))) };
  };

  it('writes a whole answer, of several lines, to a file’s problem', async () => {
    const problems = contentOf('problems', {
      'test.json': range(9).map((i) => ({ question: `Halve ${i}.`, answer: `It is <<${i}/2>>.\n#### ${i / 2}` })),
    });
    const { chat, episodes } = await played(
      { name: 'maths', problems },
      (request) => `So \\boxed{\\frac{${/Halve (\d)/.exec(textOf(request))[1]}}{2}}\nDone in 1 step.`,
    );
    expect(episodes.map(({ success }) => success)).toEqual(range(12).map(() => true));
    expect(chat.requests.filter(({ choices }) => choices)).toEqual([]);
  });

  it('calls a tool that is not listed, in a fenced block', async () => {
    const call = '```json\n{"name": "calculate",\n "arguments": {"expression": "6 * 7"}}\n```';
    const { episodes } = await played({ name: 'tau-bench', maxSteps: 1 }, () => call, { 'rollout.actions': 'free' });
    expect(episodes[0].steps[0].observation).toBe('42.0');
    expect(readOpenAction('Hm.\n**Action:** search[red lamp]')).toBe('search[red lamp]');
  });
});
