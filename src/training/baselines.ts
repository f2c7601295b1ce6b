import type { Baselines } from '../core/env.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Config } from './config/config.ts';
import { outcomeOf } from './evaluation.ts';
import { heldOutBatch } from './rollout/batches.ts';
import type { EnvBatch } from './rollout/env-batch.ts';
import { playTogether } from './rollout/rollouts.ts';

/** Their success on the very tasks that an evaluation plays. There are none where scoring would cost calls. */
export async function measureBaselines(envs: EnvBatch, config: Config): Promise<Baselines<number> | undefined> {
  const { env, evaluation } = config;
  const environment = environmentNamed(env.name);
  const players = environment.scoredOutside?.(env) ? undefined : await environment.baselines?.(env);
  if (!players) return;
  const tasks = heldOutBatch({ ...config, evaluation: { ...evaluation, samples: 1 } });
  async function successOf(reply: (text: string) => string): Promise<number> {
    const episodes = await playTogether({ envs, settings: env }, tasks, (turns) =>
      turns.map(({ observation }) => ({ action: reply(observation.text) })),
    );
    return outcomeOf(episodes).success;
  }
  return { commonest: await successOf(players.commonest), wordCounts: await successOf(players.wordCounts) };
}
