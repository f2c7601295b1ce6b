import { describe, expect, it, vi } from 'vitest';
import { mean, range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { WeightLayout } from '../../src/models/architecture.ts';
import { available } from '../support/available.ts';
import { onEachPath, open } from '../support/devices.ts';
import {
  ADAM,
  CLIPPED,
  CROSS_ENTROPY,
  ODD,
  randomLearner,
  randomTokens,
  randomWeights,
  tinyLearner,
} from '../support/models.ts';

/** Sparse targets, half of them masked, with ratios inside the clip range and well outside it. */
async function policyRows(learner, temperature) {
  const random = new Random('rows');
  const rows = [3, 9, 20].map((length) => {
    const tokens = randomTokens(random, length);
    const positions = range(length).filter((position) => position % 3 === 2);
    const mask = (position) => (position % 2 ? [...new Set([tokens[position], 1, 4, 7])] : undefined);
    return { tokens, targets: positions.map((position) => ({ position, allowed: mask(position) })) };
  });
  const logprobs = await learner.score(rows, temperature);
  rows.forEach(({ targets }, i) =>
    targets.forEach((target, j) => {
      target.logprob = logprobs[i][j] + [0.05, -0.6, 0.6, -1.6][j % 4];
      target.referenceLogprob = logprobs[i][j] + 0.5 * random.normal();
      target.advantage = random.normal();
      target.weight = random.uniform();
    }),
  );
  return rows;
}

const CRITIC = { ...ODD, valueHead: true };

/** Adds predictions and values, at positions of their own and at shared ones, with values on both sides of the clip. */
async function withReadouts(learner, rows) {
  const places = ({ tokens }, every) =>
    range(tokens.length).flatMap((position) => (position % every === 1 ? { position } : []));
  const values = await learner.values(rows.map((row) => ({ ...row, targets: places(row, 4) })));
  return rows.map((row, i) => ({
    ...row,
    predictions: places(row, 2).map((place) => ({ ...place, weight: 0.3 })),
    values: places(row, 4).map((place, j) => {
      const value = values[i][j];
      return { ...place, weight: 0.5, target: value + 1, old: value + [0.1, -2, 3][j % 3], clip: 0.5 };
    }),
  }));
}

onEachPath('the learner', (on) => {
  async function measure(weights, rows, loss, architecture = ODD) {
    const learner = tinyLearner(on.device, architecture, weights);
    const report = await learner.forwardBackward(rows, loss);
    const gradient = await on.device.read(learner.gradient);
    learner.close();
    return { ...report, gradient };
  }

  it('has gradients that agree with finite differences, for every weight matrix and every term of the loss', async () => {
    const loss = { ...CLIPPED, temperature: 0.7, entropy: 0.3, kl: 0.4 };
    const head = new WeightLayout(CRITIC).policyLength;
    const weights = randomWeights(CRITIC).map((weight, i) => (i < head ? weight : 0.3 * Math.sin(i)));
    const learner = tinyLearner(on.device, CRITIC, weights);
    const rows = await withReadouts(learner, await policyRows(learner, loss.temperature));
    const { gradient, clipFraction, valueLoss } = await measure(weights, rows, loss, CRITIC);
    // Every value misses by 1, and the loss takes the clipped value's miss where that is larger.
    expect(valueLoss).toBeAllClose(0.5 * mean([1, 1, 2.5 ** 2, 1, 2.5 ** 2, 1.5 ** 2, 1, 2.5 ** 2]), 1e-4);
    expect(clipFraction).toBeGreaterThan(0);
    expect(clipFraction).toBeLessThan(1);

    const random = new Random('directions');
    for (const { name, offset, length } of learner.layout.named) {
      // Partly along the gradient, so that the slope is far above the rounding noise.
      const size = Math.hypot(...gradient.subarray(offset, offset + length));
      const direction = weights.map((_, i) =>
        i >= offset && i < offset + length ? gradient[i] / size + (0.5 * random.normal()) / Math.sqrt(length) : 0,
      );
      const lossAt = async (step) =>
        (
          await measure(
            weights.map((weight, i) => weight + step * direction[i]),
            rows,
            loss,
            CRITIC,
          )
        ).loss;
      const numeric = ((await lossAt(2e-3)) - (await lossAt(-2e-3))) / 4e-3;
      expect(numeric / sum(direction.map((along, i) => along * gradient[i])), name).toBeAllClose(1, 0.01);
    }
  });

  it('gives the same loss and gradient under any split into micro-batches', async () => {
    const rows = await policyRows(randomLearner(on.device), 1);
    const whole = await measure(randomWeights(), rows, CLIPPED);
    const budget = vi.spyOn(on.device, 'tokenBudget', 'get').mockReturnValue(1);
    const split = await measure(randomWeights(), rows, CLIPPED);
    budget.mockRestore();
    expect(split.loss).toBeAllClose(whole.loss, 1e-6);
    expect(split.gradient).toBeAllClose(whole.gradient, 1e-5);
  });

  it('scores with a named copy as it was when it was taken', async () => {
    const learner = randomLearner(on.device);
    const rows = await policyRows(learner, 1);
    const before = await learner.score(rows, 1);
    learner.copyWeights('old');
    await learner.forwardBackward(rows, CROSS_ENTROPY);
    await learner.optimStep(ADAM);
    expect(await learner.score(rows, 1, 'old')).toEqual(before);
    expect(await learner.score(rows, 1)).not.toBeAllClose(before, 1e-3);
  });

  it('takes an empty batch as a loss of 0, with finite metrics', async () => {
    const learner = randomLearner(on.device);
    const report = await learner.forwardBackward([{ tokens: [1, 2], targets: [] }], CLIPPED);
    expect(report).toEqual({ loss: 0, entropy: 0, kl: 0, clipFraction: 0, logprobGap: 0, predictionLosses: [0] });
    expect(await learner.optimStep(ADAM)).toBe(0);
    expect((await learner.save()).weights).toEqual(randomWeights());
  });

  it('refuses a loss or gradient that is not finite, and keeps its weights', async () => {
    const learner = randomLearner(on.device);
    const rows = [{ tokens: [1, 2], targets: [{ position: 1, weight: Infinity }] }];
    await expect(learner.forwardBackward(rows, CROSS_ENTROPY)).rejects.toThrow(
      /loss is not finite.*lower learning rate/,
    );
    await expect(learner.optimStep(ADAM)).rejects.toThrow(/gradient is not finite/);
    expect((await learner.save()).weights).toEqual(randomWeights());
  });

  it('leaks no tensors', async () => {
    const before = on.device.tensorsInUse;
    const learner = randomLearner(on.device);
    await learner.forwardBackward(await policyRows(learner, 1), CLIPPED);
    await learner.optimStep(ADAM);
    const sampler = learner.sampler(1);
    await sampler.sample([{ slot: 0, prompt: [1], reply: { stop: [], maxTokens: 3 }, random: new Random(1) }], 1);
    sampler.close();
    learner.close();
    expect(on.device.tensorsInUse).toBe(before);
  });
});

describe.runIf(available.gpu)('a lost GPU', () => {
  it('gives a message with a remedy, and no numbers', async () => {
    const device = await open('gpu');
    const learner = randomLearner(device);
    const rows = await policyRows(learner, 1);
    device.close();
    await expect(learner.forwardBackward(rows, CLIPPED)).rejects.toThrow(/GPU was lost.*"cpu"/);
    await expect(learner.save()).rejects.toThrow(/GPU was lost/);
  });
});
