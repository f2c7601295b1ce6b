/** The baselines of prompting alone. A frozen chat model plays, and nothing is learned. */
import { z } from 'zod';
import { integer } from '../core/settings.ts';
import { ADOPTION_METRICS, adoptIfBetter } from './instructions/adoption.ts';
import type { PromptMethod } from './method.ts';

/**
 * ReAct (arXiv 2210.03629): a thought and then an action. It is LangMARL's fixed prompt.
 *
 * Departures: there are no worked examples in the prompt, and the action is held to the admissible ones.
 */
export const react: PromptMethod<{ name: 'react' }> = {
  kind: 'prompts',
  name: 'react',
  title: 'ReAct',
  settings: z.strictObject({ name: z.literal('react') }),
  iterate: async (context) => ({ rollouts: await context.rollout() }),
};

const chainSettings = z.strictObject({
  name: z.literal('cot'),
  tokens: integer([8, 2048], 256, 'Reasoning length', 'The most tokens of reasoning before each action.'),
});

/** Zero-shot chain of thought (arXiv 2205.11916). */
export const chainOfThought: PromptMethod<z.infer<typeof chainSettings>> = {
  kind: 'prompts',
  name: 'cot',
  title: 'Chain of thought',
  settings: chainSettings,
  thinking: ({ tokens }) => ({ thinking: tokens, thinkingPrompt: 'Think step by step.' }),
  iterate: async (context) => ({ rollouts: await context.rollout() }),
};

/** It adopts the environment's own instructions. If those gain little, no method that learns in text can gain more. */
export const wellWritten: PromptMethod<{ name: 'well-written' }> = {
  kind: 'prompts',
  name: 'well-written',
  title: 'Well-written instructions',
  settings: z.strictObject({ name: z.literal('well-written') }),
  needsWellWritten: true,
  metrics: ADOPTION_METRICS,
  cost: () => ({}),
  async iterate(context) {
    const rollouts = await context.rollout();
    const { revision, metrics } = await adoptIfBetter(
      context,
      { credits: [], advice: {}, after: context.wellWritten! },
      0,
    );
    return { rollouts, revision, metrics };
  },
};
