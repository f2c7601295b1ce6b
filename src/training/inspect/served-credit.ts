/** A run's own credit assignment, for episodes that another trainer has played. */
import { plainCredit, resolvedParams } from '../../algorithms/credit/assign.ts';
import type { PerStep } from '../../algorithms/method.ts';
import { pluginEstimator, pluginSetFunction } from '../../algorithms/plugin.ts';
import { algorithmNamed } from '../../algorithms/registry.ts';
import { rewardsOf, weightsFor } from '../../algorithms/rosa/index.ts';
import { agentsOf, type Scoring } from '../../core/env.ts';
import type { Episode } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Plugin } from '../../plugins/plugin.ts';
import type { Config } from '../config/config.ts';
import { runScoring } from '../rollout/judges.ts';

/** Why the run's learning is more than advantages on one agent's episodes, if it is. */
export function obstacleTo({ algorithm, env, judges }: Config): string | undefined {
  const { estimator, needsValueHead, title } = algorithmNamed(algorithm.name);
  const isPlugin = [pluginEstimator.name, pluginSetFunction.name].includes(algorithm.name);
  if (needsValueHead || !(estimator || isPlugin)) return `${title} is more than an advantage for each step`;
  if ('sampled' in algorithm && algorithm.sampled) return 'it samples its reward functions';
  if (agentsOf(environmentNamed(env.name), env).length > 1) return 'it trains a team';
  if (judges.criteria.length > 0) return 'a chat model judges its episodes';
}

function checkRewardCounts(episodes: readonly Episode[], { weights }: Scoring): void {
  const odd = episodes.findIndex((episode) => rewardsOf(episode).length !== weights.length);
  if (odd >= 0) throw new InputError(`episodes.${odd}.rewards: give ${weights.length}, one per reward function.`);
}

export async function servedAdvantages(config: Config, played: Episode[], plugin?: Plugin): Promise<PerStep> {
  const obstacle = obstacleTo(config);
  if (obstacle) throw new InputError(`This run lends no advantages: ${obstacle}. Use one with BEACON or GRPO, say.`);
  const { algorithm } = config;
  const episodes = config.plugin?.reward ? await plugin!.reward(played) : played;
  if (algorithm.name === pluginEstimator.name) return (await plugin!.credit(episodes)).advantages;
  const scoring = runScoring(config);
  const { estimator } = algorithmNamed(algorithm.name);
  if (!estimator || estimator.readsEachReward) checkRewardCounts(episodes, scoring);
  if (!estimator) return (await plugin!.setCredit(episodes, weightsFor(algorithm as object, scoring))).advantages;
  return plainCredit(estimator, resolvedParams(estimator, algorithm, scoring), episodes).advantages;
}
