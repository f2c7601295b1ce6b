/** Starting from a run's weights, learning from a trained agent, and a person's own environment. */
import { existsSync, openAsBlob, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { range } from '../../src/core/arrays.ts';
import { pluginEnvironment } from '../../src/envs/plugin.ts';
import { readGroups } from '../../src/training/files/episode-lines.ts';
import { unpackRun } from '../../src/training/files/run-archive.ts';
import { PluginEnvBatch } from '../../src/training/rollout/plugin-env.ts';
import { available, fixture, scratchFolder } from '../support/available.ts';
import { pluginOf, starter } from '../support/plugins.ts';
import { modelFolder } from '../support/pretrained.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';

const sets = (changes) =>
  Object.entries(changes).flatMap(([path, value]) => ['--set', `${path}=${JSON.stringify(value)}`]);
const weightsIn = (folder, file = 'model/model.safetensors') => readFileSync(join(folder, file));
const metricsIn = (folder) => readFileSync(join(folder, 'metrics.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
const episodesIn = (folder) => readGroups(readFileSync(join(folder, 'recent-episodes.jsonl'), 'utf8'), 'test').flat();

async function train(...flags) {
  const folder = join(scratchFolder(), 'run');
  const { code, stdout, stderr } = await gymlet(['train', ...flags, '--device', 'cpu', '--out', folder]);
  expect(code, stderr).toBe(0);
  return { folder, stderr, summary: JSON.parse(stdout) };
}

describe('train --from', () => {
  let source;
  beforeAll(async () => {
    const curriculum = [{ steps: 1, set: { 'env.maxSteps': 2 } }];
    source = await train('--config', fileWith({ ...MINIMAL, curriculum }));
    expect(source.stderr).toMatch(/Stage 1 of 2: env.maxSteps=2[^]*Stage 2 of 2/);
  });

  it('begins with the weights and the settings of a folder or a zip, without its warm start or curriculum', async () => {
    const zip = join(scratchFolder(), 'first.zip');
    await gymlet(['export', source.folder, '--out', zip]);
    for (const [from, name] of [
      [source.folder, 'run'],
      [zip, 'first.zip'],
    ]) {
      const { folder, summary } = await train('--from', from, '--iterations', 0);
      expect(weightsIn(folder)).toEqual(weightsIn(source.folder));
      expect(summary).toMatchObject({ startedFrom: name, before: source.summary.after });
      expect(readJson(folder, 'config.json')).toMatchObject({
        env: MINIMAL.env,
        curriculum: [],
        warmStart: { steps: 0 },
      });
    }
  });

  it('takes another preset and method, keeps its own shape, and resumes exactly', async () => {
    const flags = [
      '--from',
      source.folder,
      '--preset',
      'alfworld-quick',
      '--algorithm',
      'ppo',
      ...sets({ 'evaluation.episodes': 4 }),
    ];
    const whole = await train(...flags, '--iterations', 2);
    expect(readJson(whole.folder, 'config.json')).toMatchObject({
      model: { width: 8, context: 128 },
      env: { kinds: ['look'] },
    });
    expect(whole.summary.parameters).toBe(source.summary.parameters + 8);
    const { folder } = await train(...flags, '--iterations', 0);
    await gymletJson(['train', '--resume', folder, '--iterations', 2]);
    expect(weightsIn(folder)).toEqual(weightsIn(whole.folder));
    const back = await train('--from', whole.folder, '--algorithm', 'grpo', '--iterations', 0);
    expect(back.summary).toMatchObject({ parameters: source.summary.parameters, before: whole.summary.after });
  });

  it('goes on from an adapter', async () => {
    const config = {
      ...MINIMAL,
      iterations: 0,
      env: 'sorting',
      pretrained: { model: modelFolder(), rank: 2 },
      evaluation: { episodes: 2 },
    };
    const first = await train('--config', fileWith(config));
    const second = await train(
      '--from',
      first.folder,
      '--preset',
      'smollm-lora',
      '--iterations',
      0,
      ...sets({ 'evaluation.episodes': 2 }),
    );
    const file = 'adapter/adapter_model.safetensors';
    expect(weightsIn(second.folder, file)).toEqual(weightsIn(first.folder, file));
  });

  it('reads a plugin’s text by the words of a model that 0.1.0 stored', async () => {
    const stored = fixture('plugin-format-1');
    const { folder } = await train(
      '--from',
      join(stored, 'run.zip'),
      '--plugin',
      join(stored, 'plugin.ts'),
      '--iterations',
      1,
    );
    const { vocabulary, config } = await unpackRun(await openAsBlob(join(stored, 'run.zip')), 'test');
    const policy = new RunFolder(folder).readPolicy();
    expect([policy.vocabulary, policy.config.env.described]).toEqual([vocabulary, config.env.described]);
  });

  it.each([
    [['--set', 'model.width=16'], /need model.width=8/],
    [['--preset', 'webshop'], /vocabulary of run lacks \d+ of the words/],
    [['--set', 'env.view=whole'], /cuts text in another way/],
    [['--algorithm', 'react'], /trains no weights/],
    [['--set', 'pretrained.model=a/b'], /need pretrained.model=""/],
  ])('refuses %j, and leaves nothing behind', async (flags, message) => {
    const out = join(scratchFolder(), 'run');
    await expectRefusal(['train', '--from', source.folder, ...flags, '--device', 'cpu', '--out', out], message);
    expect(existsSync(out)).toBe(false);
  });
});

describe('an agent as the teacher', () => {
  const SMALL = {
    ...MINIMAL,
    iterations: 0,
    env: { ...MINIMAL.env, view: 'whole' },
    model: { context: 128, hidden: 32 },
  };
  const taught = (agent, steps) => [
    '--config',
    fileWith({ ...SMALL, evaluation: { episodes: 60 }, warmStart: { teacher: 'agent', agent, steps } }),
  ];

  it('teaches a model that reads another view', async () => {
    const [cold, warm] = [await train(...taught('alfworld-zero', 0)), await train(...taught('alfworld-zero', 120))];
    expect(warm.summary.before.success).toBeGreaterThan(cold.summary.before.success + 0.15);
  });

  it.each([
    ['', /Name one in warmStart.agent/],
    ['nobody', /neither a folder nor an agent that ships/],
    [fixture('maths-format-1'), /not a tiny model that plays alfworld/],
  ])('refuses the agent %j', (agent, message) =>
    expectRefusal(['train', ...taught(agent, 1), '--out', scratchFolder()], message),
  );
});

describe('a person’s own environment', () => {
  const WRITING = `
import { Random } from 'gymlet/plugin';
const SOUNDS = { cat: 'miaow', dog: 'woof', 牛: 'muh' };
export const environment = {
  briefing: () => 'Say miaow, woof or muh.',
  task: (_, split, seed) => ({ animal: new Random(split, seed).pick(Object.keys(SOUNDS)) }),
  create() {
    let animal;
    return {
      reset: (task) => ({ text: 'The ' + (animal = task.animal) + ' says' }),
      step: (action) => ({ observation: { text: '' }, done: true, reward: +(action === SOUNDS[animal]), success: action === SOUNDS[animal] }),
    };
  },
};`;
  const SHORT = { 'rollout.tasks': 16, 'evaluation.episodes': 30, 'evaluation.every': 0 };
  const trainOn = (code, changes) =>
    train('--preset', 'plugin', '--plugin', fileWith(code, 'mine.ts'), ...sets({ ...SHORT, ...changes }));

  it('is learned from reward when it lists no actions', async () => {
    const { folder, summary, stderr } = await trainOn(WRITING, { iterations: 80 });
    expect(stderr).toMatch(/the model writes its own/);
    expect([summary.before.success < 0.3, summary.after.success, summary.warning]).toEqual([true, 1, undefined]);
    expect(episodesIn(folder).map(({ steps }) => steps[0].action)).toContain('woof');
  });

  it('has a scripted player’s written answer imitated whole, however odd and long', async () => {
    const answer = 'Ünï-€ 40917/x_y, {"a": [1]}';
    const code = WRITING.replaceAll('SOUNDS[animal]', `'${answer}'`).replace(
      '  create()',
      `  scriptedPlayer: () => () => '${answer}',\n  create()`,
    );
    const { summary } = await trainOn(code, { iterations: 0, 'warmStart.steps': 60 });
    expect(summary.after.success).toBe(1);
  });

  it('is said to give no reward, at once and at the end, and leaves episodes to read', async () => {
    const { folder, summary, stderr } = await trainOn(WRITING.replaceAll('SOUNDS[animal]', 'null'), { iterations: 12 });
    expect(stderr.match(/No reward yet: none of the last 1,280 episodes/g)).toHaveLength(2);
    expect(summary.warning).toMatch(/^No reward yet.*list the actions/);
    expect(episodesIn(folder)).toHaveLength(16);
  });

  it('gets each stage’s settings and the run’s state, and its held-out tasks get neither', async () => {
    const code = `
export const settings = { level: 'full' };
export const environment = {
  task: ({ level }, split, seed, { progress, success }) => ({ kind: [level, progress, Object.values(success)].join(' ') }),
  create: () => ({ reset: () => ({ text: 'hi', actions: ['a', 'b'] }), step: () => ({ observation: { text: '' }, done: true, success: true }) }),
};`;
    const curriculum = [{ steps: 1, set: { 'plugin.settings.level': 'easy' } }];
    const { folder, summary } = await trainOn(code, { iterations: 2, curriculum, 'evaluation.every': 1 });
    expect(metricsIn(folder).flatMap(({ byKind, heldOut }) => Object.keys({ ...byKind, ...heldOut.byKind }))).toEqual([
      'easy 0 ',
      'full 1 ',
      'full 0.5 1',
      'full 1 ',
    ]);
    expect(summary.after.byKind).toEqual({ 'full 1 ': 1 });
    const wrong = sets({ curriculum: [{ steps: 1, set: { 'plugin.settings.levl': 'easy' } }] });
    await expectRefusal(
      ['train', '--preset', 'plugin', '--plugin', fileWith(code, 'mine.ts'), ...wrong, '--out', scratchFolder()],
      /no setting "levl"/,
    );
  });

  it('Countdown holds out whole sets of numbers, and grows harder with success', async () => {
    const plugin = await pluginOf(starter('countdown'));
    const env = pluginEnvironment.settings.parse({ name: 'plugin' });
    async function numbersIn(split, success) {
      const tasks = range(600).map((seed) => pluginEnvironment.task(env, split, seed, { progress: 0, success }));
      return (await new PluginEnvBatch(plugin).reset(env, tasks)).map(({ text }) => text.split(' make')[0]);
    }
    const [first, later, heldOut] = [
      await numbersIn('train', {}),
      await numbersIn('train', { '2 numbers': 1 }),
      await numbersIn('heldOut', {}),
    ];
    plugin.close();
    const hardShare = (sets) => sets.filter((numbers) => numbers.split(' ').length === 3).length / sets.length;
    expect([first, later, heldOut].map(hardShare)).toBeAllClose([0, 0.95, 1], 0.04);
    expect(heldOut.filter((numbers) => later.includes(numbers))).toEqual([]);
  });
});

describe.each([
  ['alfworld-zero', 500_000, 0.93],
  ['alfworld-zero-text', 2e6, 0.9],
])('the shipped agent %s', (name, mostParameters, least) => {
  const folder = join('public/agents', name);

  it('is within its size, and had no scripted player', () => {
    const { warmStart, rollout } = readJson(folder, 'config.json');
    expect(readJson(folder, 'summary.json').parameters).toBeLessThan(mostParameters);
    expect([warmStart.steps > 0 && warmStart.teacher, rollout.actions]).toEqual(
      name === 'alfworld-zero' ? [false, 'constrained'] : ['agent', 'free'],
    );
  });

  it.runIf(available.data)('wins real games', async () => {
    const { success } = await gymletJson([
      'eval',
      folder,
      '--games',
      join(available.data.games, 'new'),
      '--json',
      '--device',
      'cpu',
    ]);
    expect(success).toBeGreaterThan(least);
  });
});
