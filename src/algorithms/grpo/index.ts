/**
 * GRPO (DeepSeekMath, arXiv 2402.03300). estimator.ts has the maths, as the editor offers it.
 *
 * By default an episode counts once in μ and sd. verl-agent counts it once per step, which is `statsOver: 'steps'`.
 */
import { z } from 'zod';
import type { Estimator } from '../credit/estimator.ts';
import { episodeWorking } from '../credit/explain.ts';
import type { WeightMethod } from '../method.ts';
import { policyGradient } from '../update/policy-gradient.ts';
import { poolingFields, type Pooling } from '../update/settings.ts';
import { estimator } from './estimator.ts';

type Params = Pooling & { name: string };

/** Credit from the episode's score alone. */
const groupRelative: Estimator<Pooling> = {
  termWeights: () => ({ episode: 1 }),
  terms: estimator,
  gpuTerms: (steps, pooling) => ({ episode: steps.episodeTerm(pooling) }),
};

/** GRPO under a name, with its own defaults. */
export function grpoNamed(name: string, title: string, normalizeByStd = true): WeightMethod<Params> {
  const fields = poolingFields({ statsOver: 'trajectories', normalizeByStd });
  return {
    name,
    title,
    settings: z.strictObject({ name: z.literal(name), ...fields }),
    ...policyGradient<Params>(groupRelative),
  };
}

const explain: WeightMethod<Params>['explain'] = (group, params, cell) => [episodeWorking(group, params, cell)];

export const grpo: WeightMethod<Params> = { ...grpoNamed('grpo', 'GRPO'), explain };

/**
 * DAPO (arXiv 2503.14476): GRPO with a higher upper clip, and dynamic sampling, which replaces the groups whose scores
 * are all equal. training/rollout/batches.ts does that for any method.
 *
 * Departures: a further round plays only as many groups as are missing, and there is no length penalty.
 */
export const dapo: WeightMethod<Params> = {
  ...grpoNamed('dapo', 'DAPO'),
  recipe: { 'loss.clipHigh': 0.28, 'rollout.rounds': 10 },
};

/**
 * Dr.GRPO (arXiv 2503.20783): GRPO without the two divisions that bias it, by the group's spread and by length.
 *
 *   A_it = R_i − μ,   and token losses are summed over a constant
 */
export const drgrpo: WeightMethod<Params> = {
  ...grpoNamed('drgrpo', 'Dr.GRPO', false),
  explain,
  // Its advantages are a few times smaller than GRPO's, so the usual entropy bonus would drown them.
  recipe: { 'loss.aggregation': 'seq-mean-token-sum-norm', 'loss.entropy': 0.001 },
};
