/**
 * Reflexion (arXiv 2303.11366): after a failure an agent writes itself a lesson, and plays on with its latest ones.
 *
 * Departures: lessons carry over to new tasks, where the paper retries the same one; each agent of a team reflects alone, on
 * what it saw; and lessons can face the same validation as LangMARL's rewrites.
 */
import { z } from 'zod';
import { scoreOf, turnsOf } from '../core/episode.ts';
import { integer } from '../core/settings.ts';
import { accountsOf } from './instructions/account.ts';
import {
  ADOPTION_METRICS,
  adoptIfBetter,
  validationField,
  validationScoreSchema,
  type ValidationScore,
} from './instructions/adoption.ts';
import { adviceTokensField, consult, MAX_POLICY_LENGTH } from './instructions/revision.ts';
import type { PromptMethod } from './method.ts';

const settings = z.strictObject({
  name: z.literal('reflexion'),
  lessons: integer([1, 16], 3, 'Lessons', 'How many of the latest an agent keeps.'),
  validation: validationField,
  adviceTokens: adviceTokensField,
});

const LESSON = '\nLesson: ';
const QUESTION = 'In one sentence, say what went wrong, and what to do next time.';

function withLessons(policy: string, fresh: readonly string[], most: number): string {
  const [instructions, ...lessons] = policy.split(LESSON);
  return [instructions, ...[...lessons, ...fresh].slice(-most)].join(LESSON).slice(0, MAX_POLICY_LENGTH);
}

export const reflexion: PromptMethod<z.infer<typeof settings>, ValidationScore> = {
  kind: 'prompts',
  name: 'reflexion',
  title: 'Reflexion',
  settings,
  metrics: ADOPTION_METRICS,
  reasoning: 'revisions',
  memory: validationScoreSchema,
  chatRoles: () => ['critic'],
  cost: ({ lessons, validation }, { episodes, agents }) => ({
    calls: agents * Math.min(lessons, episodes),
    validations: validation,
  }),
  async iterate(context, { lessons, validation, adviceTokens }, known) {
    const { agents, batch } = context;
    const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });
    const episodes = rollouts.map(({ episode }) => episode).sort((a, b) => scoreOf(a) - scoreOf(b));
    const best = scoreOf(episodes.at(-1)!);
    const failures = episodes.filter((episode) => !episode.success || scoreOf(episode) < best).slice(0, lessons);

    const advice: Record<string, string> = {};
    const after = { ...context.policies };
    for (const [i, agent] of agents.entries()) {
      const fresh: string[] = [];
      for (const episode of failures) {
        const accounts = accountsOf(episode, agents, { turns: turnsOf(episode, i) });
        const requests = accounts.map((account) => `${account}\n\nYou are ${agent}. ${QUESTION}`);
        const lesson = await consult(context, 'critic', requests, adviceTokens);
        if (lesson) fresh.push(lesson.replace(/\s+/g, ' '));
      }
      if (fresh.length === 0) continue;
      advice[agent] = fresh.join(' ');
      after[agent] = withLessons(after[agent], fresh, lessons);
    }
    return {
      rollouts,
      ...(await adoptIfBetter(context, { credits: [], advice, after }, validation, known)),
    };
  },
};
