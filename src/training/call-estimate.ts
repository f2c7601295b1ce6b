/** How many calls a chat policy's run will make, before it makes any. */
import { algorithmNamed } from '../algorithms/registry.ts';
import { mean, sum } from '../core/arrays.ts';
import { agentsOf } from '../core/env.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Config } from './config.ts';
import { sampleEpisodes, type SampleTurn } from './sample-episodes.ts';

const SAMPLE_EPISODES = 4;

async function callsPerEpisode(config: Config): Promise<number> {
  // In a team that speaks freely, the reasoning is the action.
  const callsFor = ({ open, agent }: SampleTurn): number =>
    config.chat.thinking > 0 && !(open && agent !== undefined) ? 2 : 1;
  return mean((await sampleEpisodes(config, SAMPLE_EPISODES)).map((turns) => sum(turns.map(callsFor))));
}

export async function estimateCalls(config: Config): Promise<{ perIteration: number; inAll: number }> {
  const { algorithm, env, rollout, evaluation, budget, judges } = config;
  const played = rollout.tasks * rollout.groupSize;
  const cost = algorithmNamed(algorithm.name).cost?.(
    algorithm,
    played,
    agentsOf(environmentNamed(env.name), env).length,
  );
  const perEpisode = await callsPerEpisode(config);
  const episodes = played + (cost?.episodes ?? 0);
  const perIteration = episodes * perEpisode + (cost?.calls ?? 0) + 2 * played * judges.criteria.length;

  const iterations = Math.min(config.iterations, budget.episodes ? Math.ceil(budget.episodes / episodes) : Infinity);
  // Policies that never change are measured once.
  const evaluations = 1 + (cost ? Math.ceil(iterations / (evaluation.every || iterations || 1)) : 0);
  const measuring = evaluations * evaluation.episodes * evaluation.samples + (cost?.episodes ?? 0);
  return {
    perIteration: Math.round(perIteration),
    inAll: Math.round(iterations * perIteration + measuring * perEpisode),
  };
}

export async function describeCalls(config: Config): Promise<string> {
  const { perIteration, inAll } = await estimateCalls(config);
  const [each, all] = [perIteration, inAll].map((count) => count.toLocaleString('en'));
  return `Expect up to about ${each} calls of the chat model in an iteration, and ${all} in all.`;
}
