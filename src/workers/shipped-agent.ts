import type { Episode } from '../core/episode.ts';
import { createAgent } from '../training/agent.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { playTasks, type Tasks } from './agent-tasks.ts';
import { withBrowserDevice } from './browser-resources.ts';
import { shippedPolicy } from './shipped-policy.ts';

/** So small a model is quickest on the CPU. */
export async function playShipped(site: string, name: string, tasks: Tasks): Promise<Episode[]> {
  const policy = await shippedPolicy(site, name);
  return withBrowserDevice('cpu', (device) =>
    playTasks(createAgent({ device, envs: new LocalEnvBatch() }, policy), tasks),
  );
}
