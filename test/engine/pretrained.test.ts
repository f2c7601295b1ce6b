import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { Arena } from '../../src/kernels/device.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import * as passes from '../../src/models/passes.ts';
import { uploadFrozen } from '../../src/models/pretrained/frozen.ts';
import { openInference } from '../../src/models/pretrained/inference.ts';
import { AdapterLayout, loraNetwork, noAdapter } from '../../src/models/pretrained/lora.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { openWeights } from '../../src/models/pretrained/weight-files.ts';
import { ropeAngles } from '../../src/models/rope.ts';
import { forward } from '../../src/models/transformer.ts';
import { onEachPath } from '../support/devices.ts';
import { CROSS_ENTROPY, logitsOf } from '../support/models.ts';
import {
  expectedOf,
  FAMILIES,
  loadFixture,
  modelFolder,
  REAL_SHAPES,
  writeRandomModel,
} from '../support/pretrained.ts';

const rowOf = (tokens) => ({
  tokens,
  targets: range(tokens.length - 1).map((i) => ({ position: i + 1, weight: 1 / (tokens.length - 1) })),
});
const networkOf = (base, adapter) => loraNetwork(base, new AdapterLayout(adapter.shape), 64);

async function gradientOf(device, network, weights, ...batches) {
  const learner = new DeviceLearner(device, network, weights);
  for (const rows of batches) await learner.forwardBackward(rows, CROSS_ENTROPY);
  return device.read(learner.gradient).finally(() => learner.close());
}

/** How many tokens went through the model during `work`. */
async function tokensComputed(work) {
  const pack = vi.spyOn(passes, 'pack');
  await work();
  const counts = pack.mock.results.map(({ value }) => value.rows);
  pack.mockRestore();
  return sum(counts);
}

onEachPath('a pretrained model', (on) => {
  describe.each(FAMILIES)('%s, against transformers and PEFT', (name) => {
    const expected = expectedOf(name);
    const lastFour = ({ length }) => range(4).map((i) => length - 4 + i);
    const logits = (model, used) =>
      logitsOf(on.device, networkOf(model, used), used.weights, [expected.tokens], lastFour);
    let base, adapter;
    beforeAll(async () => void ({ base, adapter } = await loadFixture(on.device, name)));
    afterAll(() => base.close());

    it('has the same tokens and prompt', () => {
      expect(base.tokenizer.encode(expected.text)).toEqual(expected.tokens);
      expect(base.tokenizer.decode([...expected.tokens, base.config.shape.vocabulary - 1])).toBe(expected.text);
      expect(base.tokenizer.prompt(expected.conversation)).toBe(expected.prompt);
    });

    it('has the same logits, without and with the adapter', async () => {
      expect(await logits(base, noAdapter(base.config))).toBeAllClose(expected.values('logits'), 1e-4);
      expect(await logits(base, adapter)).toBeAllClose(expected.values('adapted'), 1e-4);
    });

    it.each([
      ['whole', undefined],
      ['split into pieces', 300],
    ])('has the same LoRA gradients, with its matrices %s', async (_, pieceBytes) => {
      const memory = new Arena(on.device);
      const weights = await openWeights(folderFiles(modelFolder(name)), base.config);
      const frozen = await uploadFrozen(memory, base.config, weights, { pieceBytes });
      expect(frozen.head.pieces.length > 1).toBe(pieceBytes !== undefined);
      const network = networkOf({ ...base, frozen }, adapter);
      const gradient = await gradientOf(on.device, network, adapter.weights, [rowOf(expected.tokens)]);
      memory.release();
      expect(Math.max(...gradient)).toBeGreaterThan(0.05);
      expect(gradient).toBeAllClose(network.layout.flatten(expected.file, name, 'gradient/'), 5e-5);
    });
  });

  describe('in use', () => {
    let base, adapter, network;
    beforeAll(async () => {
      ({ base, adapter } = await loadFixture(on.device, 'qwen3'));
      network = networkOf(base, adapter);
    });

    it('learns the same from rows that share their starts as from each alone', async () => {
      const tokens = fc.array(fc.integer({ min: 5, max: 6 }), { minLength: 2, maxLength: 7 });
      await fc.assert(
        fc.asyncProperty(fc.array(tokens, { minLength: 2, maxLength: 6 }), async (sequences) => {
          const rows = sequences.map(rowOf);
          const apart = await gradientOf(on.device, network, adapter.weights, ...rows.map((row) => [row]));
          expect(await gradientOf(on.device, network, adapter.weights, rows)).toBeAllClose(apart, 5e-5);
        }),
        { numRuns: on.kind === 'cpu' ? 50 : 5 },
      );
    });

    it('computes a group’s prompt once, when sampling and when training', async () => {
      const learner = new DeviceLearner(on.device, network, adapter.weights);
      const prompt = range(30).map((i) => 10 + i);
      const reply = { choices: range(20).map((i) => [50 + i]) };
      const sampler = learner.sampler(8);
      let replies;
      const requests = range(8).map((slot) => ({ slot, prompt, reply, random: new Random(slot) }));
      expect(await tokensComputed(async () => (replies = await sampler.sample(requests, 1)))).toBe(30);
      expect(new Set(replies.map(({ choice }) => choice)).size).toBeGreaterThan(1);

      // Every slot must have got the shared keys, or its next turn would differ from the trainer's.
      const next = requests.map((request, i) => ({ ...request, prompt: [...prompt, ...replies[i].tokens, 7] }));
      const rows = (await sampler.sample(next, 1)).map(({ tokens, targets }, i) => ({
        tokens: [...next[i].prompt, ...tokens],
        targets: targets.map((target) => ({ ...target, weight: 1 })),
      }));
      let report;
      const trained = await tokensComputed(async () => (report = await learner.forwardBackward(rows, CROSS_ENTROPY)));
      expect(trained).toBe(30 + 2 * new Set(replies.map(({ choice }) => choice)).size);
      expect(report.logprobGap).toBeLessThan(1e-5);
    });

    it('gets the same gradient from recomputed activations, with fewer tensors kept', async () => {
      async function pass(keptBytes) {
        return Arena.scoped(on.device, async (arena) => {
          const gradient = arena.zeros(adapter.weights.length);
          const angles = arena.floats(ropeAngles(network.shape, network.rope));
          const model = { ...network.bind(arena.floats(adapter.weights), gradient), angles };
          const packing = passes.pack(arena, [{ keyRows: range(9), fresh: 9 }], [3, 8], true);
          const { hidden, backward } = forward(arena, model, range(9), packing, keptBytes);
          const kept = on.device.tensorsInUse;
          backward(arena.clone(hidden));
          return { kept, gradient: await on.device.read(gradient) };
        });
      }
      const stored = await pass(Infinity);
      const recomputed = await pass(0);
      expect(recomputed.gradient).toEqual(stored.gradient);
      expect(stored.gradient.some(Boolean)).toBe(true);
      expect(recomputed.kept).toBeLessThan(stored.kept - 20);
    });

    it('scores a vocabulary whose logits would not fit a binding, a chunk at a time', async () => {
      const sizes = {
        hidden_size: 4,
        intermediate_size: 4,
        num_hidden_layers: 1,
        num_attention_heads: 1,
        num_key_value_heads: 1,
      };
      const wide = await loadPretrained(
        on.device,
        folderFiles(writeRandomModel({ ...REAL_SHAPES['Qwen2.5-0.5B'], ...sizes })),
      );
      const learner = openInference(on.device, wide, 256);
      const tokens = range(230).map((i) => (i * 659) % 151936);
      const [all] = await learner.score([rowOf(tokens)], 1);
      const [some] = await learner.score([{ tokens, targets: [1, 100, 229].map((position) => ({ position })) }], 1);
      expect([all[0], all[99], all[228]]).toBeAllClose(some, 1e-5);
    });
  });
});
