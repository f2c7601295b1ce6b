/** A run's own credit assignment, for episodes that another trainer has played. */
import { assignCredit } from '../../algorithms/credit/assign.ts';
import { algorithmNamed, estimatorOf, needsValueHead } from '../../algorithms/registry.ts';
import { agentsOf, type Scoring } from '../../core/env.ts';
import { rewardsOf, type Episode, type PerStep } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Plugin } from '../../plugins/plugin.ts';
import type { Config } from '../config/config.ts';
import { runScoring } from '../rollout/judges.ts';

/** Why the run's learning is more than advantages on one agent's episodes, if it is. */
export function obstacleTo({ algorithm, env, judges }: Config): string | undefined {
  const method = algorithmNamed(algorithm.name);
  const estimator = estimatorOf(method);
  if (!estimator || needsValueHead(method)) return `${method.title} is more than an advantage for each step`;
  const own = estimator.unservable?.(algorithm);
  if (own) return own;
  if (agentsOf(environmentNamed(env.name), env).length > 1) return 'it trains a team';
  if (judges.criteria.length > 0) return 'a chat model judges its episodes';
}

function checkRewardCounts(episodes: readonly Episode[], { weights }: Scoring): void {
  const odd = episodes.findIndex((episode) => rewardsOf(episode).length !== weights.length);
  if (odd >= 0) throw new InputError(`episodes.${odd}.rewards: give ${weights.length}, one per reward function.`);
}

export async function servedAdvantages(config: Config, played: Episode[], plugin?: Plugin): Promise<PerStep> {
  const obstacle = obstacleTo(config);
  if (obstacle) {
    throw new InputError(
      `This run lends no advantages: ${obstacle}. Use a run of another kind, such as the default preset's.`,
    );
  }
  const { algorithm: params } = config;
  const rule = { estimator: estimatorOf(algorithmNamed(params.name))!, params, scoring: runScoring(config) };
  const episodes = config.plugin?.reward ? await plugin!.reward(played) : played;
  if (rule.estimator.readsEachReward) checkRewardCounts(episodes, rule.scoring);
  return (await assignCredit(rule, episodes, { plugin })).advantages;
}
