/**
 * GRPO (DeepSeekMath, arXiv 2402.03300): every step gets its episode's score, standardised within the group.
 *
 *   A_it = (R_i − μ) / (sd + ε)
 *
 * By default an episode counts once in μ and sd. verl-agent counts it once per step, which is `statsOver: 'steps'`.
 */
import { z } from 'zod';
import { policyGradient } from './policy-gradient.ts';
import { episodeTerm } from './pools.ts';
import { poolingFields } from './settings.ts';
import type { Algorithm } from './types.ts';

const settings = z.strictObject({
  name: z.literal('grpo'),
  ...poolingFields({ statsOver: 'trajectories', normalizeByStd: true }),
});
type Params = z.infer<typeof settings>;

export const grpo: Algorithm<Params> = {
  name: 'grpo',
  title: 'GRPO',
  settings,
  ...policyGradient<Params>({
    termWeights: () => ({ episode: 1 }),
    terms: (group, params) => ({ episode: episodeTerm(group, params) }),
    gpuTerms: (steps, params) => ({ episode: steps.episodeTerm(params) }),
  }),
};
