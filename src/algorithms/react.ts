/**
 * ReAct (arXiv 2210.03629): a frozen chat model writes a thought and then an action. Nothing is learned, so it is the
 * baseline of prompting alone, and LangMARL's fixed prompt.
 *
 * Departures: there are no worked examples in the prompt, and the action is held to the admissible ones.
 */
import { z } from 'zod';
import type { PromptMethod } from './method.ts';

export const react: PromptMethod<{ name: 'react' }> = {
  kind: 'prompts',
  name: 'react',
  title: 'ReAct',
  settings: z.strictObject({ name: z.literal('react') }),
  iterate: async (context) => ({ rollouts: await context.rollout() }),
};
