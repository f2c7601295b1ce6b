/** Reward function k pays 1 for arm k. One of them, drawn by the weights, is the true one, and nobody is told which. */
import { z } from 'zod';
import { range, shares } from '../../core/arrays.ts';
import type { Environment, Task } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { integer, weightList } from '../../core/settings.ts';
import { OneStepEnv, plainView } from '../one-step.ts';

export const MAX_WEIGHTS = 12;

const settings = z.strictObject({
  name: z.literal('bandit'),
  weights: weightList(MAX_WEIGHTS).default([0.5, 0.3, 0.2]).meta({
    title: 'Weights',
    description: 'One per reward function, each with an arm of its own. Only ratios count.',
  }),
  emptyArms: integer([0, 12], 0, 'Empty arms', 'Further arms that never pay.'),
});
export type BanditSettings = z.infer<typeof settings>;

interface Round extends Task {
  /** It decides success, which is only measured. No reward depends on it. */
  trueFunction: number;
}

const PROMPT = 'Choose an arm.';

export const armsOf = ({ weights, emptyArms }: BanditSettings): string[] =>
  range(weights.length + emptyArms).map((arm) => String.fromCharCode(97 + arm));

export const bandit: Environment<BanditSettings, Round> = {
  name: 'bandit',
  settings,
  stateless: true,
  briefing: (chosen) => `One arm pays, and you are not told which. The arms are: ${armsOf(chosen).join(', ')}.`,
  task: ({ weights }, split, seed) => ({
    kind: 'pull',
    trueFunction: new Random('bandit', split, seed).weighted(range(weights.length), (k) => weights[k]),
  }),
  create(chosen) {
    const actions = armsOf(chosen);
    return new OneStepEnv<Round>({
      actions,
      weights: shares(chosen.weights),
      prompt: () => PROMPT,
      judge: ({ trueFunction }, arm) => ({
        text: `The arm that paid was ${actions[trueFunction]}.`,
        rewards: chosen.weights.map((_, k) => Number(k === arm)),
        success: arm === trueFunction,
        mode: chosen.weights[arm] > 0 ? actions[arm] : undefined,
      }),
    });
  },
  // Nothing that it could read tells the arms apart.
  scriptedPlayer:
    (random) =>
    ({ actions }) =>
      random.pick(actions),
  view: (chosen) => plainView([PROMPT, ...armsOf(chosen)]),
  scoring: (chosen) => ({
    floor: 0,
    weights: shares(chosen.weights),
    modes: armsOf(chosen).filter((_, arm) => chosen.weights[arm] > 0),
  }),
};
