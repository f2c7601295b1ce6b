/**
 * A baseline in the style of TextGrad (arXiv 2406.07496): no critic reads the whole episode. The loss is its ending and its
 * score. That is passed back from the last agent to the first, and each gets feedback from its own turns and from the
 * feedback on those who heard it. One step of descent then rewrites each policy from all of its feedback.
 *
 * Departures: an agent's turns are one node of the graph, and the prompts are our own.
 */
import { z } from 'zod';
import { seenBefore, turnsOf, type Episode } from '../core/episode.ts';
import { accountsOf } from './instructions/account.ts';
import {
  ADOPTION_METRICS,
  adoptIfBetter,
  validationField,
  validationScoreSchema,
  type ValidationScore,
} from './instructions/adoption.ts';
import { adviceTokensField, consult, policyTokensField, rewritePolicy } from './instructions/revision.ts';
import type { PromptContext, PromptMethod } from './method.ts';

const settings = z.strictObject({
  name: z.literal('textgrad'),
  validation: validationField,
  adviceTokens: adviceTokensField,
  policyTokens: policyTokensField,
});

/** As a whole name, since “Piston 12” does not name Piston 1. */
export const namesAgent = (text: string, agent: string): boolean =>
  text
    .split(agent)
    .slice(1)
    .some((rest) => !/^[\p{L}\p{N}]/u.test(rest));

/** Feedback for each agent. One has heard another if an observation of its own names that other. */
async function backward(context: PromptContext, episode: Episode, adviceTokens: number): Promise<string[]> {
  const { agents, policies } = context;
  const feedback = agents.map(() => '');
  for (const [i, agent] of [...agents.entries()].reverse()) {
    const hasHeard = (listener: number): boolean =>
      turnsOf(episode, listener).some((t) => namesAgent(seenBefore(episode, t), agent));
    const passedBack = feedback.flatMap((text, listener) =>
      text && hasHeard(listener) ? `Feedback for ${agents[listener]}, who heard ${agent}: ${text}\n` : [],
    );
    const question = `From what was said in the end, what must ${agent} do in every game? Answer briefly.`;
    const requests = accountsOf(episode, agents, { turns: turnsOf(episode, i) }).map(
      (account, cuts) =>
        `${account}\n\n${agent}'s instructions: ${policies[agent]}\n${passedBack.slice(0, cuts ? 1 : undefined).join('')}\n${question}`,
    );
    feedback[i] = await consult(context, 'gradient', requests, adviceTokens);
  }
  return feedback;
}

export const textgrad: PromptMethod<z.infer<typeof settings>, ValidationScore> = {
  kind: 'prompts',
  name: 'textgrad',
  title: 'TextGrad',
  settings,
  metrics: ADOPTION_METRICS,
  reasoning: 'revisions',
  memory: validationScoreSchema,
  chatRoles: () => ['gradient', 'optimizer'],
  cost: ({ validation }, { episodes, agents }) => ({ calls: agents * (episodes + 1), validations: validation }),
  async iterate(context, { validation, adviceTokens, policyTokens }, known) {
    const { agents, batch, policies } = context;
    const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });
    const gradients: string[][] = [];
    for (const { episode } of rollouts) gradients.push(await backward(context, episode, adviceTokens));

    const advice: Record<string, string> = {};
    const after = { ...policies };
    for (const [i, agent] of agents.entries()) {
      const summed = [...new Set(gradients.map((feedback) => feedback[i]))].join(' ').trim();
      if (!summed) continue;
      advice[agent] = summed;
      after[agent] = await rewritePolicy(context, { agent, policy: policies[agent], advice: summed }, policyTokens);
    }
    return { rollouts, ...(await adoptIfBetter(context, { credits: [], advice, after }, validation, known)) };
  },
};
