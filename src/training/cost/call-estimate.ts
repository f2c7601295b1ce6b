/** How many calls a run will make of its chat models, in every role, before it makes any. */
import { algorithmNamed } from '../../algorithms/registry.ts';
import { mean, sum } from '../../core/arrays.ts';
import { agentsOf } from '../../core/env.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Config } from '../config/config.ts';
import { valueAt } from '../config/edits.ts';
import { chatRoles, policyKind, thinkingOf, warmStepsOf } from '../config/roles.ts';
import { heldOutCount } from '../rollout/batches.ts';
import { warmStartSkipsScores } from '../rollout/warm-start-scores.ts';
import { sampleEpisodes, type SampleTurn } from './sample-episodes.ts';

const SAMPLE_EPISODES = 4;

/** By a chat model that plays the episode, and by one that serves its environment. */
async function callsPerEpisode(config: Config): Promise<{ playing: number; serving: number }> {
  const episodes = await sampleEpisodes(config, SAMPLE_EPISODES);
  // In a team that speaks freely, the reasoning is the action.
  const callsFor = ({ open, agent }: SampleTurn): number =>
    thinkingOf(config, 'policy').thinking > 0 && !(open && agent !== undefined) ? 2 : 1;
  // An environment asks at most once a step, and a customer also speaks first.
  const { env } = config;
  const mostQuestions = environmentNamed(env.name).scoredOutside?.(env) ? 1 : (valueAt(env, 'maxSteps') as number) + 1;
  return {
    playing: mean(episodes.map((turns) => sum(turns.map(callsFor)))),
    serving: chatRoles(config).includes('oracle') ? mostQuestions : 0,
  };
}

export async function estimateCalls(config: Config): Promise<{ perIteration: number; inAll: number }> {
  const { algorithm, env, rollout, evaluation, budget, judges, chat, optimizer, warmStart } = config;
  const isChatPolicy = policyKind(config) === 'chat';
  const { playing, serving } = await callsPerEpisode(config);
  const perEpisode = serving + (isChatPolicy ? playing : 0);
  const perDemonstration = serving + (chatRoles(config).includes('teacher') ? playing : 0);
  const perVerdict = chat.thinking > 0 ? 2 : 1;

  const played = rollout.tasks * rollout.groupSize;
  const agents = agentsOf(environmentNamed(env.name), env).length;
  const workload = { episodes: played, agents, optimizerSteps: optimizer.epochs * optimizer.minibatches };
  const cost = algorithmNamed(algorithm.name).cost?.(algorithm, workload);
  const { calls = 0, validations: validated = 0, demonstrations = 0 } = cost ?? {};
  const episodes = played * rollout.rounds + validated;
  const perJudgedEpisode = perEpisode + perVerdict * judges.criteria.length;
  const perIteration = episodes * perJudgedEpisode + demonstrations * perDemonstration + calls;

  const iterations = Math.min(config.iterations, budget.episodes ? Math.ceil(budget.episodes / episodes) : Infinity);
  // A policy that never changes is measured once.
  const changes = !isChatPolicy || cost;
  const evaluations = 1 + (changes ? Math.ceil(iterations / (evaluation.every || iterations || 1)) : 0);
  const once =
    (warmStartSkipsScores(config) ? 0 : warmStepsOf(config) * warmStart.episodes * perDemonstration) +
    evaluations * heldOutCount(config) * evaluation.samples * perEpisode +
    validated * perJudgedEpisode;
  return { perIteration: Math.round(perIteration), inAll: Math.round(iterations * perIteration + once) };
}

/** For a config that has chat roles. */
export async function describeCalls(config: Config): Promise<string> {
  const { perIteration, inAll } = await estimateCalls(config);
  const [each, all] = [perIteration, inAll].map((count) => count.toLocaleString('en'));
  return `Expect up to about ${each} calls of the chat model in an iteration, and ${all} in all. A repeated call is made once.`;
}
