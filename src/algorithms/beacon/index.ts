/**
 * BEACON (arXiv 2605.06078). estimator.ts has the maths, as the editor offers it, and this file all the rest.
 *
 * This is what the released code computes: a segment that was never finished stays in its pool, with X = 0.
 * `finishersOnly` leaves it out, which rewards speed but no longer rewards getting there.
 * Departures: milestones are state predicates and not an expert's action list, and M is a setting.
 */
import { z } from 'zod';
import type { Trajectory } from '../../core/episode.ts';
import { flag, real } from '../../core/settings.ts';
import type { Cell, Working } from '../credit/estimator.ts';
import { episodeWorking, pooled, stepCount } from '../credit/explain.ts';
import { Figure, given } from '../credit/figures.ts';
import type { WeightMethod } from '../method.ts';
import { policyGradient } from '../update/policy-gradient.ts';
import { poolingFields, stepTermFields } from '../update/settings.ts';
import { estimator, isMilestone, segmentKeys, shapedRewards, termWeights } from './estimator.ts';

const settings = z.strictObject({
  name: z.literal('beacon'),
  ...stepTermFields,
  milestoneReward: real([0, 1000], 1, 'Milestone reward', 'Best kept equal to what a success pays.'),
  finishersOnly: flag(false, 'Finishers only', 'Compare a segment only among the episodes that completed it.'),
  ...poolingFields({ statsOver: 'steps', normalizeByStd: false }),
});
type Params = z.infer<typeof settings>;

function explain(group: readonly Trajectory[], params: Params, cell: Cell): Working[] {
  const { i, t } = cell;
  const values = group.map((episode) => shapedRewards(episode, params));
  const keys = group.map((episode) => segmentKeys(episode, params));
  const wait = group[i].steps.slice(t).findIndex(isMilestone);
  const [reward, gamma] = [params.milestoneReward, params.gamma].map(given);
  const own = wait < 0 ? given(0) : new Figure(values[i][t], [reward, gamma], ([r, discount]) => r * discount ** wait);
  const opening = (): string[] =>
    wait < 0
      ? ['No milestone follows, so X = 0.']
      : [
          wait ? `A milestone comes ${stepCount(wait)} later.` : 'It reaches a milestone.',
          `X = ${reward} × ${gamma}^${wait} = ${own}`,
        ];
  const behind = `with ${keys[i][t]} ${keys[i][t] === 1 ? 'milestone' : 'milestones'} behind them`;
  const part = pooled(group, { own, values, keys }, params, cell, behind);
  return [
    episodeWorking(group, params, cell),
    { ...part, title: 'Segment term', lines: () => [...opening(), ...part.lines()], weight: params.stepWeight },
  ];
}

export const beacon: WeightMethod<Params> = {
  name: 'beacon',
  title: 'BEACON',
  settings,
  explain,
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
