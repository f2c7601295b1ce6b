/** A run's own credit assignment, for episodes that another trainer has played. */
import { plainCredit } from '../algorithms/credit.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { pluginEstimator, pluginSetFunction } from '../algorithms/plugin.ts';
import type { PerStep } from '../algorithms/types.ts';
import { agentsOf, scoringOf } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Plugin } from '../plugins/plugin.ts';
import type { Config } from './config.ts';

/** Why the run's learning is more than advantages on one agent's episodes, if it is. */
export function obstacleTo({ algorithm, env, judges }: Config): string | undefined {
  const { estimator, needsValueHead, title } = algorithmNamed(algorithm.name);
  const isPlugin = [pluginEstimator.name, pluginSetFunction.name].includes(algorithm.name);
  if (needsValueHead || !(estimator || isPlugin)) return `${title} is more than an advantage for each step`;
  if ('sampled' in algorithm && algorithm.sampled) return 'it samples its reward functions';
  if (agentsOf(environmentNamed(env.name), env).length > 1) return 'it trains a team';
  if (judges.criteria.length > 0) return 'a chat model judges its episodes';
}

export async function lentAdvantages(config: Config, played: Episode[], plugin?: Plugin): Promise<PerStep> {
  const obstacle = obstacleTo(config);
  if (obstacle) throw new InputError(`This run lends no advantages: ${obstacle}. Use one with BEACON or GRPO, say.`);
  const { algorithm, env } = config;
  const episodes = config.plugin?.reward ? await plugin!.reward(played) : played;
  const usual = config.plugin?.reward ? [1] : scoringOf(environmentNamed(env.name), env).weights;
  const { weights = usual } = algorithm as { weights?: number[] };
  if (algorithm.name === pluginEstimator.name) return (await plugin!.credit(episodes)).advantages;
  if (algorithm.name === pluginSetFunction.name) return (await plugin!.setCredit(episodes, weights)).advantages;
  const params = { ...algorithm, weights };
  return plainCredit(algorithmNamed(algorithm.name).estimator!, params, episodes).advantages;
}
