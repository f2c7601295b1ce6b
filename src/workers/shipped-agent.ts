/** The agent that comes with the site, in public/agents. */
import type { Episode } from '../core/episode.ts';
import { RunError } from '../core/errors.ts';
import { createAgent } from '../training/agent.ts';
import { parseConfig } from '../training/config/config.ts';
import { tinyPolicy } from '../training/files/saved-run.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { playTasks, type Tasks } from './agent-tasks.ts';
import { withBrowserDevice } from './browser-resources.ts';

/** `folder` is its address. So small a model is quickest on the CPU. */
export async function playShipped(folder: string, tasks: Tasks): Promise<Episode[]> {
  async function fetched(name: string): Promise<Response> {
    const response = await fetch(`${folder}/${name}`).catch(() => undefined);
    if (!response?.ok) {
      throw new RunError('The ready-made agent could not be loaded. Check the connection, and try again.');
    }
    return response;
  }
  const [config, tokenizer, weights] = await Promise.all(
    ['config.json', 'model/tokenizer.json', 'model/model.safetensors'].map(fetched),
  );
  const policy = tinyPolicy(
    parseConfig(await config.json(), folder),
    [await tokenizer.json(), folder],
    [new Uint8Array(await weights.arrayBuffer()), folder],
  );
  return withBrowserDevice('cpu', (device) =>
    playTasks(createAgent({ device, envs: new LocalEnvBatch() }, policy), tasks),
  );
}
