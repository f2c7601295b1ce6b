import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { initialWeights } from '../../src/models/initial-weights.ts';
import { TinyLearner } from '../../src/models/tiny-learner.ts';

export const ODD = { vocabulary: 11, width: 12, layers: 2, heads: 2, kvHeads: 1, hidden: 9, context: 32 };

export const CLIPPED = { kind: 'clipped', temperature: 1, clipLow: 0.2, clipHigh: 0.2, dualClip: 3, entropy: 0, kl: 0 };
export const CROSS_ENTROPY = { kind: 'crossEntropy', temperature: 1 };
export const ADAM = { learningRate: 0.01, beta1: 0.9, beta2: 0.99, weightDecay: 0, maxGradNorm: 1 };

export function randomWeights(architecture = ODD) {
  return initialWeights(architecture, new Random('test'));
}

export const randomLearner = (device, architecture = ODD) =>
  new TinyLearner(device, architecture, randomWeights(architecture));

export const randomTokens = (random, length, architecture = ODD) =>
  range(length).map(() => random.between(0, architecture.vocabulary - 1));
