import fc from 'fast-check';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { stack, Vector } from '../../src/plugins/vectors.ts';

export const LOSS_STARTERS = ['clipped-loss', 'gspo', 'cispo', 'high-entropy', 'pairwise'];

/** Two groups of three episodes with two actions each. Log-ratios have about this `spread`. */
export function randomActions(seed, spread = 0.5) {
  const random = new Random('actions', seed);
  return range(6).flatMap((episode) => {
    const advantage = random.normal();
    return range(2).map((step) => {
      const tokens = range(random.between(1, 5));
      const logprobs = tokens.map(() => -3 * random.uniform());
      const near = () => logprobs.map((logprob) => logprob + spread * random.normal());
      const entropies = tokens.map(() => 0.01 + random.uniform());
      const place = { group: `task ${episode % 2}`, episode, step };
      return { logprobs, oldLogprobs: near(), referenceLogprobs: near(), entropies, tokens, advantage, ...place };
    });
  });
}

/** Each stays finite on any input. loss_oracles.py has the same. */
export const OPERATIONS = {
  ...Object.fromEntries(['add', 'sub', 'mul', 'min', 'max'].map((name) => [name, (a, b) => a[name](b)])),
  ...Object.fromEntries(['neg', 'sum', 'mean', 'detach'].map((name) => [name, (a) => a[name]()])),
  div: (a, b) => a.div(b.mul(b).add(1)),
  clip: (a) => a.clip(-0.5, 0.5),
  exp: (a) => a.clip(-3, 3).exp(),
  log: (a) => a.mul(a).add(1).log(),
};

/** Each step works on two vectors that are already there. */
export const programs = (names, inputs) =>
  fc.record({ inputs, steps: fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(20), fc.nat(20)), { maxLength: 8 }) });

export const differentiate = ({ inputs, steps }) =>
  Vector.differentiate(inputs, (leaves) => {
    const made = [...leaves];
    for (const [name, a, b] of steps) made.push(OPERATIONS[name](made[a % made.length], made[b % made.length]));
    return stack(made.map((vector) => vector.mean())).sum();
  });
