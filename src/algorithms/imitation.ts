/** Cross-entropy on the scripted player's actions: the warm start, and the baseline that simply keeps doing that. */
import { z } from 'zod';
import type { Rollout } from '../core/episode.ts';
import type { Algorithm, UpdateReport } from './types.ts';
import { update, type UpdateContext } from './update.ts';

export function imitate(context: UpdateContext, demonstrations: readonly Rollout[]): Promise<UpdateReport> {
  return update(context, demonstrations, { kind: 'crossEntropy', temperature: 1 }, 'token-mean');
}

export const imitation: Algorithm<{ name: 'imitation' }> = {
  name: 'imitation',
  title: 'Imitation',
  settings: z.strictObject({ name: z.literal('imitation') }),
  async iterate(context) {
    // Played only so that the success curve means the same as the other methods'.
    const episodes = (await context.rollout(1)).map(({ episode }) => episode);
    return { episodes, update: await imitate(context, await context.demonstrate()) };
  },
};
