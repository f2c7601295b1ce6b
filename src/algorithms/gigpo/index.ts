/**
 * GiGPO (arXiv 2505.10978). plain/gigpo.ts has the maths, and this file its settings and kernels.
 *
 * Departures: states match exactly, never by similarity, and the environment says what a state is.
 */
import { z } from 'zod';
import type { Algorithm } from '../method.ts';
import { policyGradient } from '../update/policy-gradient.ts';
import { poolingFields, stepTermFields } from '../update/settings.ts';
import { estimator, stateKeys, termWeights } from './estimator.ts';

const settings = z.strictObject({
  name: z.literal('gigpo'),
  ...stepTermFields,
  ...poolingFields({ statsOver: 'steps', normalizeByStd: false }),
});
type Params = z.infer<typeof settings>;

export const gigpo: Algorithm<Params> = {
  name: 'gigpo',
  title: 'GiGPO',
  settings,
  ...policyGradient<Params>({
    readsStateKeys: true,
    termWeights,
    terms: estimator,
    gpuTerms(steps, params) {
      const returns = steps.discounted(
        params.gamma,
        ({ reward }) => reward ?? 0,
        () => false,
      );
      return { episode: steps.episodeTerm(params), state: steps.stepTerm(returns, stateKeys, params) };
    },
  }),
};
