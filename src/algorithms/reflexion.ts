/**
 * Reflexion (arXiv 2303.11366): after a failure an agent writes itself a lesson, and plays on with its latest ones.
 *
 * Departures: lessons carry over to new tasks, where the paper retries the same one; each agent of a team reflects alone, on
 * what it saw; and lessons face the same validation as LangMARL's rewrites, so that the two can be compared.
 */
import { z } from 'zod';
import { firstThatFits } from '../core/chat.ts';
import { turnsOf } from '../core/episode.ts';
import { integer } from '../core/settings.ts';
import { scoreOf } from './credit/pools.ts';
import { account, accountLengths } from './instructions/account.ts';
import {
  MAX_POLICY_LENGTH,
  keepIfNoWorse,
  validationScoreSchema,
  validationField,
  type ValidationScore,
} from './instructions/revision.ts';
import { consult } from './langmarl/optimiser.ts';
import type { Algorithm } from './method.ts';
import { NO_UPDATE } from './react.ts';

const settings = z.strictObject({
  name: z.literal('reflexion'),
  lessons: integer([1, 16], 3, 'Lessons', 'How many of the latest an agent keeps.'),
  validation: validationField,
});

const LESSON = '\nLesson: ';
const QUESTION = 'In one sentence, say what went wrong, and what to do next time.';

function withLessons(policy: string, fresh: readonly string[], most: number): string {
  const [instructions, ...lessons] = policy.split(LESSON);
  return [instructions, ...[...lessons, ...fresh].slice(-most)].join(LESSON).slice(0, MAX_POLICY_LENGTH);
}

export const reflexion: Algorithm<z.infer<typeof settings>, ValidationScore> = {
  name: 'reflexion',
  title: 'Reflexion',
  settings,
  playsByChat: true,
  memory: validationScoreSchema,
  chatRoles: () => ['critic'],
  cost: ({ lessons, validation }, episodes, agents) => ({
    calls: agents * Math.min(lessons, episodes),
    episodes: validation,
  }),
  async iterate(context, { lessons, validation }, known) {
    const { batch, random, scoring } = context;
    const team = context.team();
    const rollouts = await context.rollout({ tasks: batch.tasks * batch.groupSize, groupSize: 1 });
    const episodes = rollouts.map(({ episode }) => episode).sort((a, b) => scoreOf(a) - scoreOf(b));
    const best = scoreOf(episodes.at(-1)!);
    const failures = episodes.filter((episode) => scoreOf(episode) < best || best <= scoring.floor).slice(0, lessons);

    const [advice, after] = [{} as Record<string, string>, { ...team.policies }];
    for (const [i, agent] of team.agents.entries()) {
      const fresh: string[] = [];
      for (const episode of failures) {
        const [turns, seed] = [turnsOf(episode, i), random.between(0, 2 ** 24)];
        const lesson = await firstThatFits(accountLengths(turns), (count) =>
          consult(team, 'critic', `${account(episode, team.agents, turns, count)}\n\nYou are ${agent}. ${QUESTION}`, {
            seed,
          }),
        );
        if (lesson) fresh.push(lesson.replace(/\s+/g, ' '));
      }
      if (fresh.length) [advice[agent], after[agent]] = [fresh.join(' '), withLessons(after[agent], fresh, lessons)];
    }
    return {
      rollouts,
      ...(await keepIfNoWorse(team, { credits: [], advice, after }, validation, known)),
      update: NO_UPDATE,
    };
  },
};
