import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { Arena } from '../../src/kernels/device.ts';
import { tinyNetwork } from '../../src/models/architecture.ts';
import { initialWeights } from '../../src/models/initial-weights.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { gatherRows, linear } from '../../src/models/operations.ts';
import { pack, sharePrefixes } from '../../src/models/passes.ts';
import { ropeAngles } from '../../src/models/rope.ts';
import { infer } from '../../src/models/transformer.ts';

export const ODD = { vocabulary: 11, width: 12, layers: 2, heads: 2, kvHeads: 1, hidden: 9, context: 32 };

export const CLIPPED = { kind: 'clipped', temperature: 1, clipLow: 0.2, clipHigh: 0.2, dualClip: 3, entropy: 0, kl: 0 };
export const CROSS_ENTROPY = { kind: 'crossEntropy', temperature: 1 };
export const ADAM = { learningRate: 0.01, beta1: 0.9, beta2: 0.99, weightDecay: 0, maxGradNorm: 1 };

export function randomWeights(architecture = ODD) {
  return initialWeights(architecture, new Random('test'));
}

export const tinyLearner = (device, architecture, weights) =>
  new DeviceLearner(device, tinyNetwork(architecture), weights);

export const randomLearner = (device, architecture = ODD) =>
  tinyLearner(device, architecture, randomWeights(architecture));

export const randomTokens = (random, length, architecture = ODD) =>
  range(length).map(() => random.between(0, architecture.vocabulary - 1));

/** At the `wanted` offsets of each sequence. */
export function logitsOf(device, network, weights, sequences, wanted) {
  return Arena.scoped(device, (arena) => {
    const model = {
      ...network.bind(arena.floats(weights)),
      angles: arena.floats(ropeAngles(network.shape, network.rope)),
    };
    const { segments, ids } = sharePrefixes(sequences);
    const asked = sequences.flatMap((tokens, i) => wanted(tokens).map((offset) => segments[i].keyRows[offset]));
    const packing = pack(arena, segments, asked);
    const outputs = infer(arena, model, ids, packing);
    const hidden = gatherRows(arena, outputs, arena.ints(packing.outputs), network.shape.width);
    return device.read(linear(arena, hidden, model.head).out);
  });
}
