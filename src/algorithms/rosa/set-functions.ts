/** ROSA's functions of a set of rewards, as plain functions. setGains.wgsl does the same. */
import { sum } from '../../core/arrays.ts';
import type { SET_FUNCTIONS } from '../../kernels/signatures.ts';

export interface SetFunction {
  setFunction: (typeof SET_FUNCTIONS)[number];
  /** Of softmax. */
  temperature: number;
  /** For concave: F(1), F(2) and so on. F(0) is 0, and F stays at its last value. */
  hitValues: number[];
}

/** What the first hit adds, what the second adds, and so on. */
export function hitGains(hitValues: readonly number[]): number[] {
  return hitValues.map((value, i) => value - (hitValues[i - 1] ?? 0));
}

const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b));

/** Σ r · e^(r/τ) / Σ e^(r/τ), and its two sums, counted from the largest reward so that nothing overflows. */
function softmaxOf(rewards: readonly number[], temperature: number): { weights: number[]; total: number; f: number } {
  const top = largest(rewards);
  const weights = rewards.map((reward) => Math.exp((reward - top) / temperature));
  const total = sum(weights);
  return { weights, total, f: top + sum(weights.map((weight, i) => weight * (rewards[i] - top))) / total };
}

export function setValue(rewards: readonly number[], { setFunction, temperature, hitValues }: SetFunction): number {
  if (setFunction === 'concave') return hitValues.slice(0, rewards.filter((reward) => reward > 0).length).at(-1) ?? 0;
  return setFunction === 'max' ? largest(rewards) : softmaxOf(rewards, temperature).f;
}

/** f(all) − f(all but i), for each of two or more rewards, in linear time. */
export function marginalGains(
  rewards: readonly number[],
  { setFunction, temperature, hitValues }: SetFunction,
): number[] {
  if (setFunction === 'concave') {
    const gain = hitGains(hitValues)[rewards.filter((reward) => reward > 0).length - 1] ?? 0;
    return rewards.map((reward) => (reward > 0 ? gain : 0));
  }
  const best = rewards.indexOf(largest(rewards));
  const rest = rewards.toSpliced(best, 1);
  if (setFunction === 'max') return rewards.map((reward, i) => (i === best ? reward - largest(rest) : 0));

  const { weights, total, f } = softmaxOf(rewards, temperature);
  // The best member may be nearly all of the total, so only the others can be subtracted from it.
  return rewards.map((reward, i) =>
    i === best ? f - softmaxOf(rest, temperature).f : (weights[i] * (reward - f)) / (total - weights[i]),
  );
}
