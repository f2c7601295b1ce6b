/** Cross-entropy on a teacher's actions: the warm start, and the baseline that simply keeps doing that. */
import { z } from 'zod';
import type { Rollout } from '../core/episode.ts';
import type { Algorithm, DynamicsWeights, UpdateReport } from './method.ts';
import { CROSS_ENTROPY, update, type UpdateContext } from './update/update.ts';

export function imitate(
  context: UpdateContext,
  demonstrations: readonly Rollout[],
  dynamics: DynamicsWeights,
): Promise<UpdateReport> {
  return update(context, demonstrations, { loss: CROSS_ENTROPY, aggregation: 'token-mean', dynamics });
}

export const imitation: Algorithm<{ name: 'imitation' }> = {
  name: 'imitation',
  title: 'Imitation',
  settings: z.strictObject({ name: z.literal('imitation') }),
  async iterate(context) {
    // Played only so that the success curve means the same as the other methods'.
    const rollouts = await context.rollout({ ...context.batch, groupSize: 1 });
    return { rollouts, update: await imitate(context, await context.demonstrate(), context.dynamics) };
  },
};
