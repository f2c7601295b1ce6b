/** Known faults of RL losses, each with its right value. */
import { expect, it } from 'vitest';
import { tokenWeights } from '../../src/algorithms/update/update.ts';
import { range, sum } from '../../src/core/arrays.ts';
import { Arena } from '../../src/kernels/device.ts';
import { LOSS_OUTPUTS } from '../../src/kernels/signatures.ts';
import { tokenLoss, tokenResults } from '../../src/models/readouts.ts';
import { onEachPath } from '../support/devices.ts';
import { CLIPPED } from '../support/models.ts';

const HALF = Math.log(0.5);

onEachPath('the loss', (on) => {
  /** Every target has these logits, and is token 0 with weight 1 unless it says otherwise. */
  async function evaluate(logits, targets, settings = {}) {
    const weighted = targets.map((target) => ({ token: 0, weight: 1, ...target }));
    const [outputs, gradient] = await Arena.scoped(on.device, (arena) => {
      const tokens = weighted.map(({ token }) => token);
      const written = arena.empty(LOSS_OUTPUTS.length * tokens.length);
      const rows = arena.floats(tokens.flatMap(() => logits));
      const dLogits = tokenLoss(arena, rows, tokens, weighted, { ...CLIPPED, ...settings }, written);
      return Promise.all([on.device.read(written), on.device.read(dLogits)]);
    });
    const results = tokenResults(outputs);
    return { results, gradient, loss: sum(results.map(({ loss }, i) => loss * weighted[i].weight)) };
  }

  /** The log-probability that the sampling kernel reports for the token that `draw` lands on. */
  function sampled(logits, allowed, temperature, draw) {
    return Arena.scoped(on.device, async (arena) => {
      const draws = arena.floats([draw]);
      const trie = {
        starts: arena.ints([0, allowed.length]),
        allowed: arena.ints(allowed),
        edges: arena.ints(allowed.flatMap((token) => [token, 0])),
        sources: arena.ints([0]),
        nodes: arena.ints([0]),
      };
      on.device.run('sampleToken', {
        ...trie,
        logits: arena.floats(logits),
        tokens: arena.empty(1),
        draws,
        rows: 1,
        vocabulary: logits.length,
        temperature,
      });
      return (await on.device.read(draws))[0];
    });
  }

  it.each([
    ['seq-mean-token-mean', 0],
    ['token-mean', 0.6],
    ['seq-mean-token-sum-norm', 0.375],
    ['seq-mean-token-sum', 3],
  ])('aggregates advantages +1 and −1 over 2 and 8 tokens by %s to %f', async (aggregation, expected) => {
    const lengths = [2, 8];
    const weights = tokenWeights(lengths, aggregation, 8);
    const targets = lengths.flatMap((length, i) =>
      range(length).map(() => ({ advantage: [1, -1][i], weight: weights[i], logprob: HALF })),
    );
    expect((await evaluate([0, 0], targets)).loss).toBeAllClose(expected, 1e-6);
  });

  it('weighs one token of loss 1 and three of loss 0 as 0.25, though computed apart', async () => {
    const [weight] = tokenWeights([1, 3], 'token-mean', 8);
    const first = await evaluate([0, 0], [{ advantage: -1, weight, logprob: HALF }]);
    const second = await evaluate(
      [0, 0],
      range(3).map(() => ({ advantage: 0, weight, logprob: HALF })),
    );
    expect(first.loss + second.loss).toBeAllClose(0.25, 1e-6);
  });

  it('applies the temperature when sampling and when training', async () => {
    const { results } = await evaluate([2, 0], [{ token: 1 }], { temperature: 0.5 });
    expect([await sampled([2, 0], [], 0.5, 0.999), results[0].logprob]).toBeAllClose([-4.01815, -4.01815], 1e-5);
  });

  it('renormalises over the allowed tokens on both sides, and gives the others no gradient', async () => {
    const logits = [0.5, 0.3, 0.2].map(Math.log);
    const logprob = await sampled(logits, [0, 1], 1, 0.1);
    const { loss, gradient } = await evaluate(logits, [{ allowed: [0, 1], advantage: -1, logprob }]);
    expect([Math.exp(logprob), loss]).toBeAllClose([0.625, 1], 1e-6);
    expect(gradient).toBeAllClose([0.375, -0.375, 0], 1e-6);
  });

  it.each([
    [1, 1.1, -1.1, true],
    [1, 1.5, -1.28, false],
    [1, 0.5, -0.5, true],
    [-1, 0.5, 0.8, false],
    [-1, 2, 2, true],
    [-1, 5, 3, false],
  ])('turns advantage %f at ratio %f into loss %f', async (advantage, ratio, expected, learns) => {
    const { loss, gradient, results } = await evaluate([0, 0], [{ advantage, logprob: HALF - Math.log(ratio) }], {
      clipHigh: 0.28,
    });
    expect([loss, gradient[0], results[0].clipped]).toBeAllClose(
      [expected, learns ? expected / 2 : 0, Number(!learns)],
      1e-5,
    );
  });

  it('keeps the KL estimate and its gradient finite however far the reference is', async () => {
    const targets = [0, 1, 100, -100].map((distance) => ({ logprob: HALF, referenceLogprob: HALF + distance }));
    const { results, gradient } = await evaluate([0, 0], targets, { kl: 1 });
    expect(results.map(({ kl }) => kl)).toBeAllClose([0, 0.71828, 10, 10], 1e-5);
    expect(gradient).toBeAllClose([0, 0, -0.85914, 0.85914, 0, 0, 0, 0], 1e-5);
  });

  it('has a live gradient at a loss of 0', async () => {
    const targets = [1, -1].map((advantage, token) => ({ token, advantage, weight: 0.5, logprob: HALF }));
    const { loss, gradient } = await evaluate([0, 0], targets);
    expect([loss, gradient[0] + gradient[2], gradient[1] + gradient[3]]).toBeAllClose([0, -0.5, 0.5], 1e-6);
  });

  it('stays finite for huge logits', async () => {
    const { results, gradient } = await evaluate([7e4, -7e4], [{ token: 1, advantage: 1, logprob: -1 }], {
      entropy: 1,
    });
    expect([results[0].logprob, results[0].entropy, ...gradient]).toBeAllClose([-14e4, 0, 0, 0], 1e-3);
  });
});

it.each(['token-mean', 'seq-mean-token-mean'])(
  '%s leaves replies with no trained tokens out of the divisor',
  (aggregation) => {
    expect(tokenWeights([2, 0], aggregation, 8)).toEqual([0.5, 0]);
    expect(tokenWeights([0, 0], aggregation, 8)).toEqual([0, 0]);
  },
);
