import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { range, sum } from '../../src/core/arrays.ts';
import { tinyNetwork, WeightLayout } from '../../src/models/architecture.ts';
import { readSafetensors } from '../../src/models/safetensors.ts';
import { fixture } from '../support/available.ts';
import { onEachPath } from '../support/devices.ts';
import { CROSS_ENTROPY, logitsOf, tinyLearner } from '../support/models.ts';

onEachPath("against Hugging Face's Llama in PyTorch", (on) => {
  describe.each(readdirSync(fixture('llama')))('%s', (name) => {
    const file = readSafetensors(readFileSync(fixture(`llama/${name}`)), name);
    const { architecture, rows: sequences, optimizer, steps } = JSON.parse(file.metadata.case);
    const layout = new WeightLayout(architecture);
    const stored = (prefix) => layout.flatten(file, name, prefix);
    const weight = 1 / sum(sequences.map((tokens) => tokens.length - 1));
    const rows = sequences.map((tokens) => ({
      tokens,
      targets: range(tokens.length - 1).map((i) => ({ position: i + 1, weight })),
    }));

    it('gives the same logits', async () => {
      const logits = await logitsOf(on.device, tinyNetwork(architecture), stored(''), sequences, ({ length }) =>
        range(length - 1),
      );
      expect(logits).toBeAllClose(file.tensors.get('logits').values, 5e-5);
    });

    it('gives the same gradients', async () => {
      const learner = tinyLearner(on.device, architecture, stored(''));
      await learner.forwardBackward(rows, CROSS_ENTROPY);
      expect(await on.device.read(learner.gradient)).toBeAllClose(stored('gradient/'), 1e-5);
    });

    it('reaches the same weights by AdamW with clipping and decay', async () => {
      const learner = tinyLearner(on.device, architecture, stored(''));
      for (let step = 0; step < steps; step++) {
        await learner.forwardBackward(rows, CROSS_ENTROPY);
        expect(await learner.optimStep(optimizer)).toBeGreaterThan(optimizer.maxGradNorm);
      }
      expect((await learner.save()).weights).toBeAllClose(stored('trained/'), 2e-4);
    });
  });
});
