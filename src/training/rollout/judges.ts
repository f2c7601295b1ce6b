/** A chat model's scores as rewards. It reads what the agent read and wrote, and is not told whether the agent won. */
import { mean, range } from '../../core/arrays.ts';
import { firstThatFits, halvings } from '../../core/chat.ts';
import { scoringOf, type Scoring } from '../../core/env.ts';
import type { Episode, Verdict } from '../../core/episode.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { deliberate, type ChatClient } from '../../prompting/deliberation.ts';
import type { Config } from '../config/config.ts';

const TOP_SCORE = 10;
const SCORES = range(TOP_SCORE + 1).map(String);

const judgedScoring = (criteria: readonly string[]): Scoring => ({
  floor: 0,
  weights: criteria.map(() => 1 / criteria.length),
});

/** With its last `kept` steps, which hold the outcome. */
function account({ intro, steps }: Episode, kept: number): string {
  const lines = steps.slice(-kept).map(({ action, observation }) => `> ${action}\n${observation}`);
  const omitted = steps.length - lines.length;
  return [intro, ...(omitted ? [`[${omitted} steps are left out]`] : []), ...lines].join('\n');
}

export async function verdictOn(client: ChatClient, episode: Episode, criterion: string): Promise<Verdict> {
  const { thought = '', answer } = await firstThatFits(halvings(episode.steps.length).filter(Boolean), (kept) =>
    deliberate(client, {
      history: [{ role: 'system', content: 'You judge how an agent played a text game. Its actions follow ">".' }],
      situation: `${account(episode, kept)}\n\nCriterion: ${criterion}`,
      think: 'In one or two sentences, say how well the agent met the criterion.',
      answer: `Give a score from 0 (not met at all) to ${TOP_SCORE} (fully met), and nothing else.`,
      choices: SCORES,
      maxTokens: 4,
      temperature: 0,
      seed: 0,
    }),
  );
  return { criterion, reason: thought, score: Number(answer) / TOP_SCORE };
}

/** Each criterion is a reward function, and their mean is paid at the last step. Equal episodes are judged once. */
export async function judge(
  client: ChatClient,
  criteria: readonly string[],
  episodes: readonly Episode[],
): Promise<Episode[]> {
  const known = new Map<string, Verdict[]>();
  const judged: Episode[] = [];
  for (const episode of episodes) {
    const key = account(episode, episode.steps.length);
    const verdicts = known.get(key) ?? [];
    known.set(key, verdicts);
    for (const criterion of criteria.slice(verdicts.length)) {
      const { reason, score } = verdicts[verdicts.push(await verdictOn(client, episode, criterion)) - 1];
      client.report?.({
        text: `Judged ${Math.round(TOP_SCORE * score)} of ${TOP_SCORE}. ${reason}`,
        share: (judged.length + 1) / episodes.length,
      });
    }
    const rewards = verdicts.map(({ score }) => score);
    const steps = episode.steps.map((step, t) => ({
      ...step,
      reward: t === episode.steps.length - 1 ? mean(rewards) : 0,
    }));
    judged.push({ ...episode, steps, rewards, verdicts });
  }
  return judged;
}

/** Of the rewards that a run learns from, which judges or a plugin may have put in place of the environment's. */
export function runScoring({ env, judges, plugin }: Config): Scoring {
  const scoring = judges.criteria.length ? judgedScoring(judges.criteria) : scoringOf(environmentNamed(env.name), env);
  return plugin?.reward ? { ...scoring, weights: [1] } : scoring;
}
