/** How many calls a chat policy's run will make, before it makes any. */
import { algorithmNamed } from '../algorithms/registry.ts';
import { agentsOf } from '../core/env.ts';
import { isPluginEnv } from '../envs/plugin.ts';
import { environmentNamed } from '../envs/registry.ts';
import { trainingBatch } from './batches.ts';
import type { Config } from './config.ts';
import { LocalEnvBatch } from './env-batch.ts';
import { playTogether } from './rollouts.ts';

const SAMPLE_EPISODES = 4;

/** Of a player who acts at random, as an untrained one nearly does. */
async function callsPerEpisode(config: Config): Promise<number> {
  // An estimate must run nobody's code.
  if (isPluginEnv(config.env)) return config.env.maxSteps * (config.chat.thinking > 0 ? 2 : 1);
  const assignments = trainingBatch(config, 'forecast', 0, { tasks: SAMPLE_EPISODES, groupSize: 1 });
  let calls = 0;
  await playTogether({ envs: new LocalEnvBatch(), settings: config.env }, assignments, (turns) =>
    turns.map(({ slot, observation: { actions, open } }) => {
      calls += config.chat.thinking > 0 && !open ? 2 : 1;
      return { action: assignments[slot].random.pick(actions) };
    }),
  );
  return calls / SAMPLE_EPISODES;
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
