/**
 * ReAct (arXiv 2210.03629): a frozen chat model writes a thought and then an action. Nothing is learned, so it is the
 * baseline of prompting alone, and LangMARL's fixed prompt.
 *
 * Departures: there are no worked examples in the prompt, and the action is held to the admissible ones.
 */
import { z } from 'zod';
import type { Algorithm, UpdateReport } from './method.ts';

export const NO_UPDATE: UpdateReport = { loss: 0, entropy: 0, clipFraction: 0, logprobGap: 0, gradNorm: 0, tokens: 0 };

export const react: Algorithm<{ name: 'react' }> = {
  name: 'react',
  title: 'ReAct',
  settings: z.strictObject({ name: z.literal('react') }),
  playsByChat: true,
  iterate: async (context) => ({ rollouts: await context.rollout(), update: NO_UPDATE }),
};
