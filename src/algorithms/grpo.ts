/**
 * GRPO (DeepSeekMath, arXiv 2402.03300). plain/grpo.ts has the maths.
 *
 * By default an episode counts once in μ and sd. verl-agent counts it once per step, which is `statsOver: 'steps'`.
 */
import { z } from 'zod';
import { estimator } from './plain/grpo.ts';
import { policyGradient } from './policy-gradient.ts';
import { poolingFields, type Pooling } from './settings.ts';
import type { Algorithm, Estimator } from './types.ts';

/** Credit from the episode's score alone. */
const groupRelative: Estimator<Pooling> = {
  termWeights: () => ({ episode: 1 }),
  terms: estimator,
  gpuTerms: (steps, pooling) => ({ episode: steps.episodeTerm(pooling) }),
};

/** GRPO under a name, with its own defaults. */
export function grpoNamed(name: string, title: string, normalizeByStd = true): Algorithm<Pooling & { name: string }> {
  const fields = poolingFields({ statsOver: 'trajectories', normalizeByStd });
  return {
    name,
    title,
    settings: z.strictObject({ name: z.literal(name), ...fields }),
    ...policyGradient<Pooling & { name: string }>(groupRelative),
  };
}

export const grpo = grpoNamed('grpo', 'GRPO');
