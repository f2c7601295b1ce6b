/** An environment by itself, for `play` and `serve`. */
import type { Env } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { isOpenEnv } from '../envs/openenv.ts';
import { isPluginEnv } from '../envs/plugin.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { Config } from '../training/config/config.ts';
import type { Change } from '../training/config/edits.ts';
import { openPlugin } from '../training/config/plugin-use.ts';
import { openRole } from '../training/resources.ts';
import { singleEnv } from '../training/rollout/env-batch.ts';
import { RemoteEnvBatch } from '../training/rollout/openenv/batch.ts';
import { PluginEnvBatch } from '../training/rollout/plugin-env.ts';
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
  if (isPluginEnv(env)) {
    return work(async () => {
      const plugin = await openPlugin(config, ['environment'], openSandbox);
      return { ...singleEnv(new PluginEnvBatch(plugin), env), close: () => plugin.close() };
    });
  }
  if (isOpenEnv(env)) {
    return work(async () => {
      const batch = await RemoteEnvBatch.open({ ...env, sessions: 1 }, nodePlatform());
      return { ...singleEnv(batch, env), close: () => batch.close() };
    });
  }
  const [environment, runScript] = [environmentNamed(env.name), runnerFor(config, openSandbox)];
  if (!environment.needsChat?.(env)) return work(async () => environment.create(env, undefined, runScript));
  return withDevice('auto', async (device) => {
    const chat = await openRole(device, config, 'oracle', nodePlatform());
    return work(async () => environment.create(env, chat, runScript));
  });
}
