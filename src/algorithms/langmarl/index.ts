/**
 * LangMARL (arXiv 2604.00722): no weights change. Each agent's policy is its instructions, and an iteration is
 *
 *   play → a central critic credits each agent in words → each credit becomes advice → the advice rewrites the policy
 *
 * Departures: the critic's reply is structured, and one that cannot be read gives no credit; an agent that helped gets no
 * advice from that episode; and by default a rewrite must do no worse on validation episodes.
 */
import { z } from 'zod';
import { mean } from '../../core/arrays.ts';
import { percent } from '../../core/format.ts';
import { integer } from '../../core/settings.ts';
import {
  keepIfNoWorse,
  validationField,
  validationScoreSchema,
  type ValidationScore,
  type WordCredit,
} from '../instructions/revision.ts';
import type { PromptMethod } from '../method.ts';
import { creditEpisode, WHOLE_TEAM } from './critic.ts';
import { gradientsOf, rewritePolicies } from './optimiser.ts';

export const langmarlFields = z.strictObject({
  validation: validationField,
  retries: integer(
    [0, 10],
    2,
    'Critic’s retries',
    'Of a reply that cannot be read. After them it counts as a failure.',
  ),
  policyTokens: integer([8, 2048], 96, 'Policy length', 'The most tokens in a rewritten policy.'),
});
type Params = z.infer<typeof langmarlFields> & { name: string };

function variant(name: string, title: string, isGlobal: boolean): PromptMethod<Params, ValidationScore> {
  return {
    kind: 'prompts',
    name,
    title,
    settings: z.strictObject({ name: z.literal(name), ...langmarlFields.shape }),
    metrics: {
      creditsParsed: { title: 'Credits parsed', description: 'Episodes whose credit could be read.', format: percent },
    },
    reasoning: 'revisions',
    memory: validationScoreSchema,
    chatRoles: () => ['critic', 'gradient', 'optimizer'],
    cost: ({ validation }, { episodes, agents }) => ({
      calls: episodes + (isGlobal ? 1 : agents) * (episodes + 1) + agents,
      validations: validation,
    }),
    async iterate(context, { validation, retries, policyTokens }, known) {
      const { agents, policies, batch, random } = context;
      const seed = random.between(0, 2 ** 24);
      const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });

      const credited = isGlobal ? [WHOLE_TEAM] : agents;
      const credits: WordCredit[] = [];
      for (const [i, { episode }] of rollouts.entries()) {
        context.report?.({ text: `The critic reads episode ${i + 1} of ${rollouts.length}` });
        credits.push(await creditEpisode(context, episode, { credited, retries, seed: seed + i }));
      }
      const gradients = await gradientsOf(context, policies, credits, seed);
      const rewritten = await rewritePolicies(context, policies, gradients, { policyTokens, seed });

      const creditsParsed = mean(credits.map(({ failure }) => Number(failure === undefined)));
      const tested = await keepIfNoWorse(context, { credits, ...rewritten }, validation, known);
      return { rollouts, ...tested, metrics: { creditsParsed } };
    },
  };
}

export const langmarl = variant('langmarl', 'LangMARL', false);

/** The paper's ablation: one critique and one piece of advice for everybody. */
export const langmarlGlobal = variant('langmarl-global', 'Global critique', true);
