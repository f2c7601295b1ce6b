/**
 * GiGPO (arXiv 2505.10978): besides its episode's term, a step is compared with the steps taken from the same state.
 *
 *   X_it = Σ_{u ≥ t} γ^(u − t) r_iu
 *   A_it = norm(R_i; the group) + w · norm(X_it; the group's steps with this state key)
 *
 * Departures: states match exactly, never by similarity, and the environment says what a state is.
 */
import { z } from 'zod';
import type { Trajectory } from '../core/episode.ts';
import { policyGradient } from './policy-gradient.ts';
import { episodeTerm, stepTerm } from './pools.ts';
import { poolingFields, stepTermFields } from './settings.ts';
import type { Algorithm } from './types.ts';

const settings = z.strictObject({
  name: z.literal('gigpo'),
  ...stepTermFields,
  ...poolingFields({ statsOver: 'steps', normalizeByStd: false }),
});
type Params = z.infer<typeof settings>;

function discountedReturns({ steps }: Trajectory, gamma: number): number[] {
  let later = 0;
  return steps
    .toReversed()
    .map(({ reward }) => (later = (reward ?? 0) + gamma * later))
    .reverse();
}

const stateKeys = ({ steps }: Trajectory): string[] => steps.map(({ stateKey }) => stateKey);

export const gigpo: Algorithm<Params> = {
  name: 'gigpo',
  title: 'GiGPO',
  settings,
  ...policyGradient<Params>({
    readsStateKeys: true,
    termWeights: ({ stepWeight }) => ({ episode: 1, state: stepWeight }),
    terms(group, params) {
      const returns = group.map((trajectory) => discountedReturns(trajectory, params.gamma));
      return { episode: episodeTerm(group, params), state: stepTerm(group, returns, group.map(stateKeys), params) };
    },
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
