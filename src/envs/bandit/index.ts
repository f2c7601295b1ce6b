import { z } from 'zod';
import type { Environment } from '../../core/env.ts';
import { integer, weightList } from '../../core/settings.ts';
import { plainView } from '../one-step.ts';
import { armsOf, environment, PROMPT, type Round } from './rules.ts';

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

export const bandit: Environment<BanditSettings, Round> = {
  name: 'bandit',
  settings,
  stateless: true,
  ...environment,
  view: (chosen) => plainView([PROMPT, ...armsOf(chosen)]),
};
