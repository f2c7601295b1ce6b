/**
 * LangMARL (arXiv 2604.00722): no weights change. Each agent's policy is its instructions, and an iteration is
 *
 *   play → a central critic credits each agent in words → each credit becomes advice → the advice rewrites the policy
 *
 * Departures: the critic's reply is structured, and one that cannot be read gives no credit. The prompts are our own.
 */
import { z } from 'zod';
import { mean } from '../../core/arrays.ts';
import { percent } from '../../core/format.ts';
import { integer } from '../../core/settings.ts';
import {
  ADOPTION_METRICS,
  adoptIfBetter,
  validationField,
  validationScoreSchema,
  type ValidationScore,
} from '../instructions/adoption.ts';
import { adviceTokensField, policyTokensField, type WordCredit } from '../instructions/revision.ts';
import type { PromptMethod } from '../method.ts';
import { creditEpisode, MAX_NOTE_TOKENS } from './critic.ts';
import { addGradients, rewritePolicies, type Gradients } from './optimiser.ts';

export const langmarlFields = z.strictObject({
  validation: validationField,
  retries: integer(
    [0, 10],
    2,
    'Critic’s retries',
    'Of a reply that cannot be read. After them it counts as a failure.',
  ),
  noteTokens: integer([8, MAX_NOTE_TOKENS], 256, 'Note length', 'The most tokens in the critic’s note on one agent.'),
  adviceTokens: adviceTokensField,
  policyTokens: policyTokensField,
});
type Params = z.infer<typeof langmarlFields> & { name: string };

function variant(name: string, title: string, isGlobal: boolean): PromptMethod<Params, ValidationScore> {
  return {
    kind: 'prompts',
    name,
    title,
    settings: z.strictObject({ name: z.literal(name), ...langmarlFields.shape }),
    metrics: {
      ...ADOPTION_METRICS,
      creditsParsed: { title: 'Credits parsed', description: 'Episodes whose credit could be read.', format: percent },
    },
    reasoning: 'revisions',
    memory: validationScoreSchema,
    chatRoles: () => ['critic', 'gradient', 'optimizer'],
    cost: ({ validation }, { episodes, agents }) => ({
      calls: episodes + (isGlobal ? 1 : agents) * (episodes + 1) + agents,
      validations: validation,
    }),
    critique: (coaching, episode, params, seed) => creditEpisode(coaching, episode, { ...params, isGlobal }, seed),
    async iterate(context, params, known) {
      const { policies, batch, random } = context;
      const seed = random.between(0, 2 ** 24);
      const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });

      const credits: WordCredit[] = [];
      const gradients: Gradients = {};
      for (const [i, { episode }] of rollouts.entries()) {
        context.report?.({ text: `The critic reads episode ${i + 1} of ${rollouts.length}` });
        const credit = await creditEpisode(context, episode, { ...params, isGlobal }, seed + i);
        credits.push(credit);
        await addGradients(context, gradients, { policies, credit, episode }, params.adviceTokens);
      }
      const rewritten = await rewritePolicies(context, policies, gradients, params);

      const creditsParsed = mean(credits.map(({ failure }) => Number(failure === undefined)));
      const adopted = await adoptIfBetter(context, { credits, ...rewritten }, params.validation, known);
      return { rollouts, ...adopted, metrics: { ...adopted.metrics, creditsParsed } };
    },
  };
}

export const langmarl = variant('langmarl', 'LangMARL', false);

/** The paper's ablation: one critique and one piece of advice for everybody. */
export const langmarlGlobal = variant('langmarl-global', 'Global critique', true);
