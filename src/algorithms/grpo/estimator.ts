/**
 * GRPO: every step gets its episode's score, standardised within the group.
 *
 *   A_it = (R_i − μ) / (sd + ε)
 */
import type { Trajectory } from '../../core/episode.ts';
import { episodeTerm } from '../credit/pools.ts';
import type { Pooling } from '../update/settings.ts';

/** A number for each step of each episode. Further terms are added to this one. */
export function estimator(
  group: readonly Trajectory[],
  settings: Pooling,
): Record<string, number[][]> {
  return { episode: episodeTerm(group, settings) };
}
