/**
 * Reward function k pays 1 for arm k. One of them, drawn by the weights, is the true one,
 * and nobody is told which.
 */
import { range, shares } from '../../core/arrays.ts';
import type { Rules } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { OneStepEnv } from '../one-step.ts';

type Settings = { weights: number[]; emptyArms: number };

/** `trueFunction` decides success, which is only measured. No reward depends on it. */
export type Round = { kind: string; trueFunction: number };

export const PROMPT = 'Choose an arm.';

export const armsOf = ({ weights, emptyArms }: Settings): string[] =>
  range(weights.length + emptyArms).map((arm) => String.fromCharCode(97 + arm));

export const environment: Rules<Settings, Round> = {
  briefing: (chosen) =>
    `One arm pays, and you are not told which. The arms are: ${armsOf(chosen).join(', ')}.`,
  task: ({ weights }, split, seed) => ({
    kind: 'pull',
    trueFunction: new Random('bandit', split, seed).weighted(
      range(weights.length),
      (k) => weights[k],
    ),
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
  scoring: (chosen) => ({
    floor: 0,
    weights: shares(chosen.weights),
    modes: armsOf(chosen).filter((_, arm) => chosen.weights[arm] > 0),
  }),
};
