import fc from 'fast-check';
import { expect, it } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { mean, range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { Arena } from '../../src/kernels/device.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { embed, linear } from '../../src/models/operations.ts';
import { AdapterLayout, loraNetwork } from '../../src/models/pretrained/lora.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { quantise } from '../../src/models/quantise.ts';
import { onEachPath } from '../support/devices.ts';
import { CROSS_ENTROPY } from '../support/models.ts';
import { expectedOf, FAMILIES, loadFixture, modelFolder } from '../support/pretrained.ts';

/** By the description in kernels/signatures.ts alone. */
function decoded(words, format, count) {
  const view = new DataView(words.buffer);
  const bf16 = (at) => new Float32Array(new Uint32Array([view.getUint16(at, true) << 16]).buffer)[0];
  return range(count).map((i) => {
    const block = Math.floor(i / 32) * (format === 'Q8' ? 36 : 20);
    const byte = view.getUint8(block + 4 + (i % (format === 'Q8' ? 32 : 16)));
    const code = format === 'Q8' ? byte : i % 32 < 16 ? byte % 16 : byte >> 4;
    return bf16(block + 2) + bf16(block) * code;
  });
}

const normals = (count, ...seed) => {
  const random = new Random(...seed);
  return Float32Array.from(range(count), () => random.normal());
};

it.each([
  ['Q8', 9, 0.005],
  ['Q4', 5, 0.077],
])('%s takes %d bits a weight, and misses normal numbers by under %d of their spread', (format, bits, limit) => {
  const values = normals(32_000, 'weights');
  const words = quantise(values, format);
  expect(32 * words.length).toBe(bits * values.length);
  const misses = decoded(words, format, values.length).map((value, i) => (value - values[i]) ** 2);
  expect(Math.sqrt(mean(misses))).toBeLessThan(limit);
});

it.each(['Q8', 'Q4'])('%s keeps blocks of one value, a lone outlier, and a short last block', (format) => {
  const values = new Float32Array([...Array(32).fill(0), ...Array(32).fill(-1.5), 60, ...Array(31).fill(0), 2, -2]);
  expect(decoded(quantise(values, format), format, values.length)).toBeAllClose(values, 0.25);
});

onEachPath('quantised weights', (on) => {
  it('are looked up, multiplied and differentiated as the numbers that they stand for', async () => {
    const side = fc.oneof(fc.integer({ min: 1, max: 45 }), fc.constantFrom(32, 64, 288));
    const shapes = fc.tuple(fc.integer({ min: 1, max: 6 }), side, side, fc.constantFrom('Q8', 'Q4'));
    await fc.assert(
      fc.asyncProperty(shapes, async ([rows, inputs, outputs, format]) => {
        const words = quantise(normals(inputs * outputs, 'w'), format);
        const w = decoded(words, format, inputs * outputs);
        const [x, dOut] = [normals(rows * inputs, 'x'), normals(rows * outputs, 'd')];
        const found = await Arena.scoped(on.device, (arena) => {
          const matrix = { inputs, outputs, pieces: [{ values: arena.ints(words), format, first: 0, count: outputs }] };
          const { out, backward } = linear(arena, arena.floats(x), matrix);
          const tensors = [embed(arena, matrix, arena.ints(range(outputs))), out, backward(arena.floats(dOut))];
          return Promise.all(tensors.map((tensor) => on.device.read(tensor)));
        });
        const product = (columns, depth, term) =>
          range(rows).flatMap((row) => range(columns).map((j) => sum(range(depth).map((k) => term(row, j, k)))));
        expect(found[0]).toBeAllClose(w, 1e-6);
        expect(found[1]).toBeAllClose(
          product(outputs, inputs, (row, j, k) => x[row * inputs + k] * w[j * inputs + k]),
          2e-4,
        );
        expect(found[2]).toBeAllClose(
          product(inputs, outputs, (row, j, k) => dOut[row * outputs + k] * w[k * inputs + j]),
          2e-4,
        );
      }),
      { numRuns: on.kind === 'cpu' ? 60 : 12 },
    );
  });

  it.each(FAMILIES)('give %s nearly its log-probabilities, and the same when sampling as in training', async (name) => {
    const { base, adapter } = await loadFixture(on.device, name);
    base.close();
    const { tokens } = expectedOf(name);
    const scores = {};
    for (const precision of [16, 8, 4]) {
      const rounded = await loadPretrained(on.device, folderFiles(modelFolder(name)), {}, precision);
      const network = loraNetwork(rounded, new AdapterLayout(adapter.shape), 64);
      const learner = new DeviceLearner(on.device, network, adapter.weights);
      [scores[precision]] = await learner.score(
        [{ tokens, targets: tokens.slice(1).map((_, i) => ({ position: i + 1 })) }],
        1,
      );

      const sampler = learner.sampler(2);
      const prompt = tokens.slice(0, 5);
      const kinds = [{ stop: [], maxTokens: 2 }, { choices: [[9], [7, 1], [7, 2]] }];
      for (const reply of kinds) {
        const [drawn] = await sampler.sample([{ slot: 0, prompt, reply, random: new Random(1) }], 1);
        const targets = drawn.targets.map((target) => ({ ...target, weight: 1 }));
        const report = await learner.forwardBackward(
          [{ tokens: [...prompt, ...drawn.tokens], targets }],
          CROSS_ENTROPY,
        );
        expect(report.logprobGap).toBeLessThan(1e-4);
      }
      for (const held of [sampler, learner, rounded]) held.close();
    }
    const change = (precision) => mean(scores[precision].map((logprob, i) => Math.abs(logprob - scores[16][i])));
    expect(change(8)).toBeGreaterThan(0);
    expect(change(8)).toBeLessThan(0.05);
    expect(change(4)).toBeGreaterThan(4 * change(8));
    expect(change(4)).toBeLessThan(0.8);
  });
});
