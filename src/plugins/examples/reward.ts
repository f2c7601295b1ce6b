/**
 * Replaces the rewards that any method learns from. Held-out success is still the
 * environment's. With both settings at 0, this is the environment's own reward.
 */
import type { Episode } from '../../core/episode.ts';

export const settings = { milestoneBonus: 0.2, stepCost: 0.01 };

/** A number for each step. One number is paid at the last step. */
export function reward(
  { steps }: Episode,
  { milestoneBonus, stepCost }: typeof settings,
): number[] {
  return steps.map(
    (step) => step.reward + (step.milestone ? milestoneBonus : 0) - stepCost,
  );
}
