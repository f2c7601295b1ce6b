/** An environment by itself, for `play` and `serve`. */
import type { Env } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { createEnv, environmentNamed, isExternal } from '../envs/registry.ts';
import { chatSettingsFor } from '../models/chat/settings.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { Config } from '../training/config/config.ts';
import type { Change } from '../training/config/edits.ts';
import { chatDemand } from '../training/devices/demand.ts';
import { openRole } from '../training/resources.ts';
import { singleEnv } from '../training/rollout/env-batch.ts';
import { connectEnv } from '../training/rollout/external-envs.ts';
import { runnerFor } from '../training/rollout/script-runner.ts';
import { readAssignment } from './config-flags.ts';
import { nodePlatform } from './platform.ts';
import { withDevice } from './resources.ts';

export type OpenWorld = () => Promise<Env & { close?(): unknown }>;

export function worldChanges(assignments: readonly string[] = []): Change[] {
  const changes = assignments.map(readAssignment);
  const foreign = changes.find(([path]) => !/^(env|chat|plugin\.settings)\.(?!name$)/.test(path));
  if (!foreign) return changes;
  throw new InputError(`${quote(foreign[0])} is not a setting of the environment. Set only env.… and chat.… here.`);
}

/** `work` may open any number of copies, which share only a chat model. */
export function withWorlds<T>(
  config: Config,
  openSandbox: OpenSandbox | undefined,
  work: (open: OpenWorld) => Promise<T>,
): Promise<T> {
  const { env } = config;
  if (isExternal(env)) {
    return work(async () => {
      const { envs, close } = (await connectEnv(config, { openSandbox, remote: nodePlatform(), episodes: 1 }))!;
      return { ...singleEnv(envs, env), close };
    });
  }
  const runScript = runnerFor(config, openSandbox);
  if (!environmentNamed(env.name).needsChat?.(env)) return work(async () => createEnv(env, undefined, runScript));
  const platform = nodePlatform();
  const demand = () => chatDemand(chatSettingsFor(config, 'oracle'), platform);
  return withDevice({ choice: 'auto', demand }, async (device) => {
    const chat = await openRole(device, config, 'oracle', platform);
    return work(async () => createEnv(env, chat, runScript));
  });
}
