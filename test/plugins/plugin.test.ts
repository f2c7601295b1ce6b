import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { plainCredit } from '../../src/algorithms/credit/assign.ts';
import { algorithmNamed } from '../../src/algorithms/registry.ts';
import { STARTERS } from '../../src/plugins/starters.ts';
import * as toolkit from '../../src/plugins/toolkit.ts';
import { anyGroup, ruleOf } from '../support/credit.ts';
import { pluginOf, starter, tuned } from '../support/plugins.ts';

const episode = (...rewards) => ({
  group: 'g',
  intro: '',
  success: true,
  task: {},
  steps: rewards.map((reward) => ({ stateKey: '', reward })),
});
const GROUP = [episode(0, 1), episode(0, 0, 0)];
const creditOf = async (code, group = GROUP, settings) => (await pluginOf(code, settings)).credit(group);
const returning = (expression) => `\nexport const estimator = (group) => ${expression};`;

describe('what a plugin is told', () => {
  async function logsOf(code) {
    const plugin = await pluginOf(code);
    const lines = [];
    plugin.onLog = (line) => lines.push(line);
    await plugin.credit(GROUP);
    await plugin.credit(GROUP);
    return lines;
  }

  it('names an import that the toolkit lacks, at the line that uses it', async () => {
    const code = `import { std } from 'gymlet/plugin';${returning('group.map(() => std([1]))')}`;
    await expect(creditOf(code)).rejects.toThrow(/line 2: 'gymlet\/plugin' has no 'std'.*variance/);
    const whole = `import * as kit from 'gymlet/plugin';${returning('group.map(() => kit.sum([1, 2]))')}`;
    expect((await creditOf(whole)).advantages[0]).toEqual([3, 3]);
  });

  it('logs maps and sets with their contents', async () => {
    const values = "new Map([['a', new Set([1])]]), new Map([[[1], NaN]]), new Error('no')";
    const [line] = await logsOf(returning(`(console.log(${values}), [0, 0])`));
    expect(line).toBe('Map(1) {"a":[1]} Map(1) [[[1],"NaN"]] "Error: no"');
  });

  it('says once that weights have no effect', async () => {
    const weights = 'export const termWeights = () => ({ episode: 2 });';
    expect(await logsOf(weights + returning('[1, 1]'))).toEqual([expect.stringMatching(/no effect.*plain list/)]);
    expect(await logsOf(weights + returning('({ step: [1, 1] })'))).toEqual([expect.stringMatching(/names .episode/)]);
    expect(await logsOf(weights + returning('({ episode: [1, 1] })'))).toEqual([]);
    for (const name of ['beacon', 'gigpo', 'grpo']) expect(await logsOf(starter(name))).toEqual([]);
  });
});

describe('starters', () => {
  it.each(Object.keys(STARTERS))('%s loads, with one part', async (name) => {
    const plugin = await pluginOf(starter(name));
    expect(plugin.parts).toHaveLength(1);
    expect(await plugin.review()).toBeUndefined();
  });

  it.each(['beacon', 'gigpo', 'grpo'])('%s gives exactly the built-in credit', async (name) => {
    const plugin = await pluginOf(starter(name));
    await fc.assert(
      fc.asyncProperty(anyGroup, async (group) => {
        const { advantages } = plainCredit(ruleOf(algorithmNamed(name).estimator, tuned(name)), group);
        expect((await plugin.credit(group)).advantages).toBeAllClose(advantages, 0);
      }),
    );
  });

  it('softmax gives the built-in gains', async () => {
    const plugin = await pluginOf(starter('softmax'));
    const rewards = fc.array(fc.array(fc.integer({ min: -3, max: 3 }), { minLength: 2, maxLength: 2 }), {
      minLength: 1,
      maxLength: 5,
    });
    await fc.assert(
      fc.asyncProperty(rewards, rewards, async (...groups) => {
        const all = groups.flatMap((rows, g) => rows.map((row) => ({ ...episode(0, 0), group: `${g}`, rewards: row })));
        const params = { weights: [0.7, 0.3], setFunction: 'softmax', temperature: 1 };
        const { advantages } = plainCredit(ruleOf(algorithmNamed('rosa').estimator, params), all);
        expect((await plugin.setCredit(all, params.weights)).advantages).toBeAllClose(advantages, 1e-9);
      }),
    );
  });
});

it('keeps every name that a stored plugin may import', () => {
  expect(Object.keys(toolkit).sort().join(' ')).toBe(
    'OneStepEnv Random episodeTerm groupBy mean range scoreOf shares stack stepTerm sum variance',
  );
});

describe('an estimator', () => {
  it('may answer by episode, by step or by term', async () => {
    expect((await creditOf(returning('[2, new Float32Array([1, 2, 3])]'))).advantages).toEqual([
      [2, 2],
      [1, 2, 3],
    ]);
    const code = `${returning('({ a: [1, 2], b: [[1, 0], 0] })')} export const termWeights = () => ({ b: 10 });`;
    expect(await creditOf(code)).toEqual({
      advantages: [
        [11, 1],
        [2, 2, 2],
      ],
      terms: {
        a: [
          [1, 1],
          [2, 2, 2],
        ],
        b: [
          [10, 0],
          [0, 0, 0],
        ],
      },
    });
  });

  it('sees neither the task, nor success, nor an episode with a missing reward', async () => {
    const code = returning("group.map((one) => group.length + Number('task' in one || 'success' in one))");
    expect((await creditOf(code, [episode(1), episode(null), episode(0)])).advantages).toEqual([[2], [0], [2]]);
  });

  it('takes changed settings, and refuses unknown ones', async () => {
    const code = 'export const settings = { k: 1 }; export const estimator = (group, { k }) => group.map(() => k);';
    expect((await creditOf(code, GROUP, { k: 3 })).advantages[0]).toEqual([3, 3]);
    await expect(pluginOf(code, { j: 3 })).rejects.toThrow('no setting "j". Its `settings` has: k');
    await expect(pluginOf(code, { k: '0,5' })).rejects.toThrow('a value like 1');
  });

  it('draws the same random numbers for the same group', async () => {
    const plugin = await pluginOf(returning('group.map(() => Math.random())'));
    const [first, other, again] = [
      await plugin.credit(GROUP),
      await plugin.credit([episode(1)]),
      await plugin.credit(GROUP),
    ];
    expect(again).toEqual(first);
    expect(other.advantages[0][0]).not.toBe(first.advantages[0][0]);
  });

  it.each([
    ['\n\nconst a: number = ;', /line 3: Unexpected token/],
    ['const a = 1;\n\nconst a = 2;', /line 3: .*already been declared/],
    [
      'type A = {\n  b: 1;\n};\nexport function estimator(group: A[]) {\n  return group[9].b;\n}',
      /line 5: Cannot read/,
    ],
    ["import { mean } from 'gymlet/plugin';\nexport function estimator() {\n  return mean(undefined);\n}", /line 3: /],
    ["\nimport fs from 'node:fs';\nfs.rmSync;", /line 2: A plugin can import only/],
    ['export const estimater = () => 1;', /line 1: .*Rename it to estimator/],
    ['export const helper = () => 1;', /exports nothing to use/],
    [returning('[0, [0, 0 / 0, 0]]'), /line 2: estimator returned NaN for step 2 of episode 2.*division by 0/],
    [returning('({ x: [-1 / 0, 0] })'), /returned -Infinity for episode 1, in the term "x"/],
    [returning('[0]'), /returned a list of 1 for a group of 2 episodes/],
    [returning('[0, [1, 2]]'), /a list of 2 for episode 2, which has 3 steps/],
    [returning("[0, '1']"), /the text "1" for episode 2/],
    [returning('{}'), /returned nothing for a group/],
    [returning('[1e30, 0]'), /within ±1e9/],
    ['export const estimator = async () => [0, 0];', /Remove `async`/],
    [returning('process.env'), /process is not defined/],
    [returning('fetch'), /fetch is not defined/],
    [returning("{ throw new Error('a\\u001b[2J\\nb'); }"), /line 2: a \[2J b$/],
    [returning('{ for (;;); }'), /line 2: estimator ran for over 5 seconds/],
  ])('is told what is wrong with %j', async (code, message) => {
    await expect(creditOf(code)).rejects.toThrow(message);
  });
});

it('pays a reward of one number at the last step, and names a bad one', async () => {
  const [paid] = await (
    await pluginOf('export const reward = ({ steps }) => steps.length')
  ).reward([{ ...episode(5, 5), rewards: [1, 2] }]);
  expect([paid.steps.map(({ reward }) => reward), paid.rewards, paid.success]).toEqual([[0, 2], undefined, true]);
  await expect((await pluginOf('export const reward = () => NaN')).reward(GROUP)).rejects.toThrow(
    'reward returned NaN for episode 1',
  );
  await expect((await pluginOf('export const setFunction = (r) => r[1]')).setCredit(GROUP, [1])).rejects.toThrow(
    'setFunction returned nothing for [0]',
  );
});
