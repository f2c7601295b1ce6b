/**
 * GiGPO (arXiv 2505.10978). estimator.ts has the maths, as the editor offers it, and this file all the rest.
 *
 * Departures: states match exactly, never by similarity, and the environment says what a state is.
 */
import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import type { Trajectory } from '../../core/episode.ts';
import type { Cell, Line, Working } from '../credit/estimator.ts';
import { added, episodeWorking, pooled } from '../credit/explain.ts';
import { Figure, given } from '../credit/figures.ts';
import type { WeightMethod } from '../method.ts';
import { policyGradient } from '../update/policy-gradient.ts';
import { poolingFields, stepTermFields } from '../update/settings.ts';
import { discountedReturns, estimator, stateKeys, termWeights } from './estimator.ts';

const settings = z.strictObject({
  name: z.literal('gigpo'),
  ...stepTermFields,
  ...poolingFields({ statsOver: 'steps', normalizeByStd: false }),
});
type Params = z.infer<typeof settings>;

function explain(group: readonly Trajectory[], params: Params, cell: Cell): Working[] {
  const { i, t } = cell;
  const values = group.map((episode) => discountedReturns(episode, params.gamma));
  const gamma = given(params.gamma);
  const paid = group[i].steps.slice(t).flatMap(({ reward }, wait) => (reward ? { reward: given(reward), wait } : []));
  const own = new Figure(values[i][t], [gamma, ...paid.map(({ reward }) => reward)], ([discount, ...rewards]) =>
    sum(rewards.map((reward, k) => reward * discount ** paid[k].wait)),
  );
  const addends = (): string[] => paid.map(({ reward, wait }) => `${reward.operand} × ${gamma}^${wait}`);
  const opening = (): Line[] =>
    paid.length
      ? ['The rewards from here on are discounted.', added('X', addends(), own)]
      : ['No reward follows, so X = 0.'];
  const part = pooled(group, { own, values, keys: group.map(stateKeys) }, params, cell, 'taken from this state');
  return [
    episodeWorking(group, params, cell),
    { ...part, title: 'State term', lines: () => [...opening(), ...part.lines()], weight: params.stepWeight },
  ];
}

export const gigpo: WeightMethod<Params> = {
  name: 'gigpo',
  title: 'GiGPO',
  settings,
  explain,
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
