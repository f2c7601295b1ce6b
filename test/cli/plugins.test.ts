import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../support/available.ts';
import { starter } from '../support/plugins.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';

const CPU = ['--device', 'cpu'];
const weightsOf = (folder) => readFileSync(join(folder, 'model/model.safetensors'));

async function train(flags, config = MINIMAL) {
  const out = join(scratchFolder(), 'run');
  await gymletJson(['train', '--config', fileWith(config), ...CPU, '--out', out, ...flags]);
  return out;
}

describe('--plugin', () => {
  it('trains BEACON’s own source to BEACON’s weights, and resumes only when that code is named', async () => {
    const file = fileWith(`\uFEFF${starter('beacon').replaceAll('\n', '\r\n')}`, 'mine.ts');
    const builtIn = await train(['--set', 'algorithm.gamma=0.9', '--set', 'algorithm.stepWeight=10']);
    const own = await train(['--plugin', file, '--iterations', 2]);
    expect(readJson(own, 'config.json')).toMatchObject({ algorithm: { name: 'plugin' }, plugin: { name: 'mine.ts' } });

    const resume = ['train', '--resume', own, '--iterations', 4];
    await expectRefusal(resume, /code of its own, in .*plugin\.ts\. Read it, and name it with --plugin/);
    await expectRefusal([...resume, '--plugin', fileWith(starter('grpo'), 'mine.ts')], /is not the code of this run/);
    await expectRefusal(
      ['train', '--config', join(own, 'config.json'), '--out', scratchFolder()],
      /name it with --plugin/,
    );
    await gymletJson([...resume, '--plugin', join(own, 'plugin.ts')]);
    expect(weightsOf(own).equals(weightsOf(builtIn))).toBe(true);
    expect((await gymletJson(['eval', own, '--json', ...CPU])).episodes).toBe(6);
  });

  it('lets a reward change what is learned, by its settings', async () => {
    const flags = ['--plugin', fileWith(starter('reward'), 'reward.ts')];
    const neutral = ['--set', 'plugin.settings={"milestoneBonus":0,"stepCost":0}'];
    const [plain, same, shaped] = [await train([]), await train([...flags, ...neutral]), await train(flags)].map(
      weightsOf,
    );
    expect([same.equals(plain), shaped.equals(plain)]).toEqual([true, false]);
  });

  it('learns, evaluates and plays an environment', async () => {
    const flags = ['--plugin', fileWith(starter('key-and-door'), 'door.ts')];
    const config = {
      ...MINIMAL,
      iterations: 25,
      rollout: { tasks: 4 },
      optimizer: { learningRate: 0.01 },
      warmStart: { steps: 1 },
      evaluation: { episodes: 50, every: 0 },
    };
    const out = await train([...flags, '--set', 'env.maxSteps=4'], config);
    const { before, after } = readJson(out, 'summary.json');
    expect(after.success).toBeGreaterThan(before.success + 0.1);
    await expectRefusal(['eval', out], /name it with --plugin/);
    expect((await gymletJson(['eval', out, '--json', ...CPU, ...flags])).success).toBe(after.success);

    const input = 'read note\nlift box\nunlock door\n';
    const { stdout } = await gymlet(['play', 'plugin', ...flags, '--set', 'plugin.settings.places=["box"]'], { input });
    expect(stdout).toMatch(/try box[^]*key[^]*You won/);
  });

  it('compares a set function with a baseline that holds no code, in a plugin’s bandit or the built-in one', async () => {
    const flags = [
      'compare',
      '--preset',
      'rosa-bandit',
      '--seeds',
      1,
      '--iterations',
      3,
      '--algorithms',
      'rosa-plugin,pg',
      ...CPU,
    ];
    const out = scratchFolder();
    const { stdout, stderr } = await gymlet([...flags, '--plugin', fileWith(starter('softmax'), 'f.ts'), '--out', out]);
    expect(stdout, stderr).toMatch(/rosa-plugin +\| \d+%[^]*pg +\| \d+%/);
    expect(['rosa-plugin', 'pg'].map((label) => existsSync(join(out, label, 'seed-1/plugin.ts')))).toEqual([
      true,
      false,
    ]);

    const both = `${starter('bandit')}\nexport const setFunction = (rewards: number[]) => Math.max(...rewards);`;
    const again = [...flags, '--plugin', fileWith(both, 'both.ts'), '--out', scratchFolder()];
    const first = await gymlet(again);
    expect(first.stdout, first.stderr).toMatch(/Modes covered[^]*scripted player/);
    expect((await gymlet(again)).stdout).toBe(first.stdout);
  });

  const environment = (step, more = '') =>
    `export const environment = { ${more} create: () => ({ reset: () => ({ text: 'a', actions: ['b'] }),\n step: () => (${step}) }) };`;

  it.each([
    [
      environment("{ observation: { text: 'a' }, done: true, reward: NaN }"),
      /line 2: step gave a wrong result, at reward: it is NaN/,
    ],
    [environment("{ observation: { text: 'a', actions: 'b' } }"), /at observation.actions/],
    [environment("{ observation: 'a' }"), /at observation: use an object/],
    [environment("{ observation: { text: 'a' }, done: true, rewards: [1, 2] }"), /each of the 1 weights/],
    [environment('{}', "scriptedPlayer: () => () => 'c',"), /scriptedPlayer gave a wrong result: use one of: b/],
    ['x'.repeat(300_000), /larger than the limit of 0.25 MB/],
  ])('refuses bad code %#, and writes nothing', async (code, message) => {
    const out = join(scratchFolder(), 'run');
    await expectRefusal(
      ['train', '--preset', 'alfworld-quick', '--plugin', fileWith(code, 'bad.ts'), '--out', out],
      message,
    );
    expect(existsSync(out)).toBe(false);
  });

  it('refuses a plugin that nothing uses, and an algorithm that lacks one', async () => {
    const flags = ['train', '--preset', 'alfworld-quick', '--out', scratchFolder(), ...CPU];
    await expectRefusal(
      [...flags, '--algorithm', 'grpo', '--plugin', fileWith(starter('grpo'), 'a.ts')],
      /Nothing here uses/,
    );
    await expectRefusal([...flags, '--algorithm', 'plugin'], /need a plugin's estimator/);
  });
});
