/** The baseline that goes on doing what the warm start does: cross-entropy on a teacher's actions. */
import { z } from 'zod';
import type { WeightMethod } from './method.ts';
import { ENTROPY, LIKELIHOOD, update } from './update/update.ts';

export const imitation: WeightMethod<{ name: 'imitation' }> = {
  kind: 'weights',
  name: 'imitation',
  title: 'Imitation',
  settings: z.strictObject({ name: z.literal('imitation') }),
  imitates: true,
  fixedLoss: true,
  metrics: { entropy: ENTROPY },
  cost: (_, { episodes }) => ({ demonstrations: episodes }),
  async iterate(context) {
    // Played only so that the success curve means the same as the other methods'.
    const rollouts = await context.rollout({ ...context.batch, groupSize: 1 });
    return { rollouts, metrics: await update(context, await context.demonstrate(), LIKELIHOOD) };
  },
};
