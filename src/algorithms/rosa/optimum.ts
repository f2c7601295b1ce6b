/** The policy that ROSA should learn when reward function k pays 1 for action k and 0 for any other. */
import { dot, range, shares, sum } from '../../core/arrays.ts';
import { marginalGains, type SetFunction } from './set-functions.ts';

/** p_k = 1 − (K − 1) · w_k / Σ w, with w_k = α_k^(−1 / (n − 1)), over as many of the heaviest as stay above 0. */
function maxOptimum(weights: readonly number[], n: number): number[] {
  const used = range(weights.length)
    .filter((k) => weights[k] > 0)
    .sort((a, b) => weights[b] - weights[a]);
  const w = (k: number): number => weights[k] ** (-1 / (n - 1));
  const probability = (k: number): number => 1 - ((used.length - 1) * w(k)) / sum(used.map(w));
  while (probability(used.at(-1)!) <= 0) used.pop();
  return weights.map((_, k) => (used.includes(k) ? probability(k) : 0));
}

/** The point of [low, high] at which a falling function passes 0. */
function bisect(falling: (x: number) => number, low: number, high: number): number {
  for (let round = 0; round < 40; round++) {
    const middle = (low + high) / 2;
    if (falling(middle) > 0) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/** The chances of 0 to `trials` hits. */
function binomial(trials: number, p: number): number[] {
  let logChoose = 0;
  return range(trials + 1).map((hits) => {
    if (hits > 0) logChoose += Math.log((trials - hits + 1) / hits);
    return Math.exp(logChoose + hits * Math.log(p) + (trials - hits) * Math.log1p(-p));
  });
}

/** At the optimum, every action in use adds to the objective at the same rate. Only max has a closed form for that. */
export function optimalPolicy(weights: readonly number[], n: number, f: SetFunction): number[] {
  if (f.setFunction === 'max') return maxOptimum(weights, n);
  // F(c + 1) − F(c): a hit's gain less a miss's, when c of the others hit.
  const steps = range(n).map((hits) => {
    const others = range(n - 1).map((i) => Number(i < hits));
    return marginalGains([1, ...others], f)[0] - marginalGains([0, ...others], f)[0];
  });
  const policyAt = (logRate: number): number[] =>
    weights.map((weight) => bisect((p) => weight * dot(binomial(n - 1, p), steps) - Math.exp(logRate), 0, 1));
  return shares(policyAt(bisect((logRate) => sum(policyAt(logRate)) - 1, -200, 30)));
}
