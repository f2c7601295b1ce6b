import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ALGORITHMS } from '../../src/algorithms/registry.ts';
import { openVmSandbox } from '../../src/cli/sandbox.ts';
import { groupBy } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { withPlugin } from '../../src/plugins/plugin.ts';
import { takesOwnLoss, unitRatioNote } from '../../src/training/config/own-loss.ts';
import { examinePlugin, partsUsed } from '../../src/training/config/plugin-use.ts';
import { ownMetrics } from '../../src/training/metrics.ts';
import { onEachDevice, open } from '../support/devices.ts';
import { differentiate, LOSS_STARTERS, OPERATIONS, programs, randomActions } from '../support/losses.ts';
import { pluginOf, starter } from '../support/plugins.ts';
import { loadFixture } from '../support/pretrained.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const STEP = 1e-6;
const nudged = (lists, i, j, by) => lists.with(i, lists[i].with(j, lists[i][j] + by));

describe('a loss’s gradient', () => {
  it('is the finite difference of any program', () => {
    const inputs = fc.nat().map((seed) => {
      const random = new Random(seed);
      return [3, 3, 1].map((length) => Array.from({ length }, () => random.normal()));
    });
    const smooth = Object.keys(OPERATIONS).filter((name) => name !== 'detach');
    fc.assert(
      fc.property(programs(smooth, inputs), (program) => {
        const at = (...place) => differentiate({ ...program, inputs: nudged(program.inputs, ...place) }).value;
        const slopes = program.inputs.map((list, i) =>
          list.map((_, j) => (at(i, j, STEP) - at(i, j, -STEP)) / (2 * STEP)),
        );
        expect(differentiate(program).gradients).toBeAllClose(slopes, 1e-5);
      }),
    );
  });

  // CISPO's weight is detached, so its gradient is meant to be another than its value's.
  it.each(LOSS_STARTERS.filter((name) => name !== 'cispo'))('is the finite difference of the starter %s', (name) =>
    withPlugin(pluginOf(starter(name)), async ({ loss }) => {
      const actions = randomActions(1);
      const all = actions.map(({ logprobs }) => logprobs);
      const at = async (...place) =>
        (await loss.evaluate(nudged(all, ...place).map((logprobs, i) => ({ ...actions[i], logprobs })))).loss;
      const { gradients } = await loss.evaluate(actions);
      expect(gradients.flat().filter(Boolean).length).toBeGreaterThan(3);
      for (const [i, list] of gradients.entries()) {
        for (const [j, gradient] of list.entries()) {
          expect(gradient).toBeAllClose(((await at(i, j, STEP)) - (await at(i, j, -STEP))) / (2 * STEP), 1e-7);
        }
      }
    }),
  );

  it('reaches only the highest-entropy fifth of the tokens, under that starter', async () => {
    const actions = randomActions(2, 0);
    const { gradients } = await withPlugin(pluginOf(starter('high-entropy')), ({ loss }) => loss.evaluate(actions));
    const entropies = actions.flatMap((action) => action.entropies);
    const reached = entropies.filter((_, k) => gradients.flat()[k] !== 0);
    expect(reached.sort()).toEqual(entropies.toSorted().slice(-Math.ceil(entropies.length / 5)));
  });

  it('is 0, and not NaN, behind an overflow that was clipped', async () => {
    const code = 'export const loss = ([{ logprobs }]) => logprobs.add(1000).exp().min(2).sum();';
    const { gradients } = await withPlugin(pluginOf(code), ({ loss }) => loss.evaluate(randomActions(1)));
    expect(new Set(gradients.flat())).toEqual(new Set([0]));
  });
});

describe('a loss that is named on the command line', () => {
  const examine = (code) => examinePlugin('mine.ts', code, openVmSandbox);
  /** The expression stands on line 4, and the result on line 6. */
  const around = (expression, result = 'stack(terms).mean()') =>
    `import { stack } from 'gymlet/plugin';\nexport function loss(actions) {\n  const terms = actions.map(({ logprobs, advantage }) =>\n    ${expression},\n  );\n  return ${result};\n}`;

  it.each(LOSS_STARTERS)('passes as the starter %s', async (name) =>
    expect((await examine(starter(name))).parts).toEqual(['loss']),
  );

  it.each([
    [around('logprobs.values[0]'), /line 4: The loss has no gradient: `values`/],
    [around('logprobs.detach().sum()'), /line 4: The loss has no gradient: `detach`/],
    [around('advantage'), /line 2: The loss has no gradient/],
    [around('logprobs.sum() * advantage'), /line 4: A vector was used as a plain number/],
    [around('logprobs.log().sum()'), /line 4: log gave NaN for -0\./],
    [around('logprobs.div(0).sum()'), /line 4: div gave -Infinity/],
    [around('logprobs.mul(undefined).sum()'), /line 4: mul got undefined/],
    [around('logprobs.mul([1, 2]).sum()'), /line 4: mul got 3 and 2 numbers/],
    [around('logprobs'), /line 6: stack joins single numbers, and item 1 has 3/],
    [around('logprobs.sum()', 'stack(terms)'), /line 2: loss returned a vector of 8/],
    [around('logprobs.sum()', 'terms'), /line 2: loss returned a list of 8/],
    [around('logprobs.sum()', 'undefined'), /line 2: loss returned undefined/],
    [around('logprobs.sum()', '{ value: terms[0] }'), /line 2: .*no `loss`/],
    [around('logprobs.sum()', '{ loss: terms[0], metrics: { all: stack(terms) } }'), /metric all is not one number/],
    [around('logprobs.sum().mul(1e12)'), /line 2: loss returned .* within ±1e9/],
    [around('logprobs.sum().div(advantage)'), /line 4: It fails on a group in which every advantage is 0/],
    [around('logprobs.sum().div(logprobs.length - 1)'), /line 4: It fails on actions of one token/],
    [around('logprobs.sum()').replace('function loss', 'function lossFn'), /line 2: .*Rename it to loss/],
  ])('is refused at its line (%#)', (code, message) => expect(examine(code)).rejects.toThrow(message));
});

const WRITTEN = { 'rollout.actions': 'free', 'rollout.maxReplyTokens': 4, 'optimizer.epochs': 2 };
/** Every reply gets another reward, so every group has something to teach. */
const REWARD = '\nexport const reward = ({ steps }) => [...steps[0].action].length % 7;';

async function runWith(device, code, changes, { checkpoint, base } = {}) {
  const config = minimalConfig({ plugin: { code: code + REWARD, reward: true, loss: true }, ...WRITTEN, ...changes });
  const plugin = await pluginOf(config.plugin.code);
  onTestFinished(() => plugin.close());
  return startRun(device, config, checkpoint, { plugin, base });
}

onEachDevice('the clipped starter', (on) => {
  const LORA = {
    env: { name: 'twenty-questions', objects: 2, maxSteps: 2 },
    pretrained: { model: 'fixture', rank: 2 },
    rollout: { tasks: 2, groupSize: 4, actions: 'free', maxReplyTokens: 3 },
  };

  it.each([
    ['GRPO', { algorithm: 'grpo' }],
    ['PPO and EnvRL’s losses', { algorithm: 'ppo', 'dynamics.stateWeight': 0.2 }],
    ['RFT', { algorithm: { name: 'rft', threshold: 2 } }],
    ['LoRA', { algorithm: 'grpo', ...LORA }],
  ])('gives the fused kernel’s gradient at every step, with %s', async (_, changes) => {
    const base = changes.pretrained && (await loadFixture(on.device)).base;
    async function gradientsWith(loss) {
      const shared = {
        iterations: 1,
        'optimizer.learningRate': 0.03,
        'optimizer.wholeGroups': true,
        'loss.entropy': 0.1,
      };
      const all = { ...changes, ...shared, 'evaluation.episodes': 1, 'warmStart.steps': 1, 'plugin.loss': loss };
      const run = await runWith(on.device, starter('clipped-loss'), all, { base });
      while (run.phase !== 'learning') await run.advance();
      const { learner } = run.actor;
      const optimStep = learner.optimStep.bind(learner);
      const gradients = [];
      // Both take the same steps, since Adam would blow up the rounding of a gradient near 0.
      const start = await learner.save();
      learner.optimStep = async (settings) => {
        gradients.push([...(await on.device.read(learner.gradient))]);
        const norm = await optimStep(settings);
        const random = new Random(gradients.length);
        learner.load({ ...start, weights: start.weights.map((weight) => weight + 0.1 * random.normal()) });
        return norm;
      };
      return { gradients, metrics: (await run.advance()).metrics };
    }
    const [builtIn, own] = [await gradientsWith(false), await gradientsWith(true)];
    const largest = Math.max(...builtIn.gradients.flat().map(Math.abs));
    expect(builtIn.gradients).toHaveLength(4);
    expect(builtIn.metrics.clipFraction).toBeGreaterThan(0);
    expect(own.gradients).toBeAllClose(builtIn.gradients, 1e-4 * largest);
    expect([own.metrics.loss, own.metrics.kl]).toBeAllClose([builtIn.metrics.loss, builtIn.metrics.kl], 1e-4);
  });
});

describe('a run with a plugin’s loss', () => {
  const REPORTING = `import { stack } from 'gymlet/plugin';
    export function loss(actions) {
      const drift = stack(actions.map((one) => one.logprobs.sub(one.referenceLogprobs).mean())).mean();
      const loss = stack(actions.map((one) => one.logprobs.sum().mul(-one.advantage))).mean();
      return { loss, metrics: { drift, success: 7, constructor: 8, unmeasured: NaN } };
    }`;

  it('gives it whole groups and every field, and keeps its metrics apart from Gymlet’s', async () => {
    const run = await runWith(await open('cpu'), REPORTING, { 'loss.kl': 0, iterations: 2 });
    const { plugin } = run.resources;
    const calls = vi.spyOn(plugin, 'call');
    const events = await finish(run);
    const minibatches = calls.mock.calls.filter(([name]) => name === 'loss').map(([, actions]) => actions);
    expect(minibatches).toHaveLength(8);
    for (const own of minibatches.flatMap((actions) => [...groupBy(actions, ({ group }) => group).values()])) {
      expect(new Set(own.map(({ episode }) => episode)).size).toBe(4);
    }
    const { rollouts, credit } = events.find(({ result }) => result).result;
    for (const { episode, step, tokens, advantage, logprobs, oldLogprobs, referenceLogprobs } of minibatches[0]) {
      const sequence = rollouts[episode].sequences.find(({ replies }) => replies.some((one) => one.step === step));
      const { start, end } = sequence.replies.find((one) => one.step === step);
      expect([tokens, advantage]).toEqual([sequence.tokens.slice(start, end), credit.advantages[episode][step]]);
      expect([oldLogprobs, referenceLogprobs]).toBeAllClose([logprobs, logprobs], 1e-5);
    }
    const { metrics } = run.history;
    expect(Object.keys(ownMetrics(run.config, metrics))).toEqual(['drift', 'plugin.success', 'plugin.constructor']);
    expect(metrics[1]).toMatchObject({ success: 0, 'plugin.success': 7 });
    expect(Math.abs(metrics[1].drift)).toBeGreaterThan(1e-5);
  });

  it.each(ALGORITHMS.filter((method) => takesOwnLoss({ algorithm: method })).map(({ name }) => name))(
    'has no metric of its own unless it reports one, under %s',
    async (algorithm) => {
      const run = await runWith(await open('cpu'), starter('cispo'), { algorithm, iterations: 1 });
      await finish(run);
      expect(run.history.metrics[0].tokens).toBeGreaterThan(0);
      expect(ownMetrics(run.config, run.history.metrics)).toEqual({});
    },
  );

  it('resumes to the same weights', async () => {
    const device = await open('cpu');
    const whole = await runWith(device, starter('gspo'));
    while (whole.history.metrics.length < 2) await whole.advance();
    const resumed = await runWith(device, starter('gspo'), {}, { checkpoint: await whole.checkpoint() });
    for (const run of [whole, resumed]) await finish(run);
    expect((await resumed.checkpoint()).weights).toEqual((await whole.checkpoint()).weights);
  });

  it.each([
    [{ 'optimizer.minibatches': 1 }, true],
    [{ 'rollout.tasks': 1 }, true],
    [{ 'rollout.tasks': 1, algorithm: 'ppo' }, false],
    [{ 'optimizer.minibatches': 1, 'optimizer.epochs': 2 }, false],
    [{ 'optimizer.minibatches': 1, 'plugin.loss': false }, false],
    [{}, false],
  ])('says whether every ratio is 1 under %j', (changes, isSaid) => {
    expect(Boolean(unitRatioNote(minimalConfig({ plugin: { code: '', loss: true }, ...changes })))).toBe(isSaid);
  });

  it('is not one that was stored with an export of that name, or whose method has no clipped term', () => {
    expect(partsUsed(minimalConfig({ plugin: { code: starter('gspo') } }))).toEqual([]);
    for (const algorithm of ['nlac', 'imitation', 'react']) {
      expect(partsUsed(minimalConfig({ algorithm, plugin: { code: '', loss: true } }))).toEqual([]);
    }
  });
});
