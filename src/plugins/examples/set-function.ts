/**
 * What a set of episodes is worth under one reward function. ROSA pays each episode what
 * the set would lose without it. This is the built-in softmax: Σ r · e^(r/τ) / Σ e^(r/τ).
 * The built-in max is `Math.max(...rewards)`.
 */
import { sum } from '../../core/arrays.ts';

export const settings = { temperature: 1 };

export function setFunction(rewards: number[], { temperature }: typeof settings): number {
  const top = Math.max(...rewards);
  const weights = rewards.map((reward) => Math.exp((reward - top) / temperature));
  return sum(weights.map((weight, i) => weight * rewards[i])) / sum(weights);
}
