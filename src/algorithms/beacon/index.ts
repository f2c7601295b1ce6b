/**
 * BEACON (arXiv 2605.06078). plain/beacon.ts has the maths, and this file its settings and kernels.
 *
 * This is what the released code computes: a segment that was never finished stays in its pool, with X = 0.
 * `finishersOnly` leaves it out, which rewards speed but no longer rewards getting there.
 * Departures: milestones are state predicates and not an expert's action list, and M is a setting.
 */
import { z } from 'zod';
import { flag, real } from '../../core/settings.ts';
import type { Algorithm } from '../method.ts';
import { policyGradient } from '../update/policy-gradient.ts';
import { poolingFields, stepTermFields } from '../update/settings.ts';
import { estimator, isMilestone, segmentKeys, termWeights } from './estimator.ts';

const settings = z.strictObject({
  name: z.literal('beacon'),
  ...stepTermFields,
  milestoneReward: real([0, 1000], 1, 'Milestone reward', 'Best kept equal to what a success pays.'),
  finishersOnly: flag(false, 'Finishers only', 'Compare a segment only among the episodes that completed it.'),
  ...poolingFields({ statsOver: 'steps', normalizeByStd: false }),
});
type Params = z.infer<typeof settings>;

export const beacon: Algorithm<Params> = {
  name: 'beacon',
  title: 'BEACON',
  settings,
  ...policyGradient<Params>({
    readsMilestones: true,
    termWeights,
    terms: estimator,
    gpuTerms(steps, params) {
      const shaped = steps.discounted(
        params.gamma,
        (step) => (isMilestone(step) ? params.milestoneReward : 0),
        isMilestone,
      );
      const segment = steps.stepTerm(shaped, (trajectory) => segmentKeys(trajectory, params), params);
      return { episode: steps.episodeTerm(params), segment };
    },
  }),
};
