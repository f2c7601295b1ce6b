/** The environments whose rules run outside Gymlet: a plugin's in its sandbox, and an OpenEnv server's. */
import type { EnvSettings } from '../../core/env.ts';
import type { OpenEnvSettings } from '../../envs/openenv.ts';
import type { PluginEnvSettings } from '../../envs/plugin.ts';
import { withPlugin, type Plugin } from '../../plugins/plugin.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import { stageConfigs, type Config } from '../config/config.ts';
import { openPlugin } from '../config/plugin-use.ts';
import { fittedToSurvey } from '../config/surveyed.ts';
import type { EnvBatch } from './env-batch.ts';
import type { RemoteAccess } from './openenv/socket.ts';
import { describedEnv, PluginEnvBatch } from './plugin-env.ts';

interface Access {
  openSandbox?: OpenSandbox;
  remote?: RemoteAccess;
  /** The config's plugin, if it is open already. It stays open. */
  plugin?: Plugin;
  /** The most episodes that will be played at a time, if that is known. */
  episodes?: number;
}

export interface Connection {
  envs: EnvBatch;
  close(): unknown;
}

interface Connector {
  connect(config: Config, access: Access): Promise<Connection>;
  /** The environment's settings, with what some trial episodes show of it. */
  survey(config: Config, access: Access): Promise<EnvSettings>;
}

/** By the environment's name. The page fetches the OpenEnv client only when it is used. */
const CONNECTORS: Record<string, Connector> = {
  plugin: {
    async connect(config, { openSandbox, plugin: shared }) {
      const plugin = shared ?? (await openPlugin(config, ['environment'], openSandbox));
      return { envs: new PluginEnvBatch(plugin), close: () => shared ?? plugin.close() };
    },
    survey: (config, { openSandbox }) =>
      withPlugin(openPlugin(config, ['environment'], openSandbox), (plugin) =>
        describedEnv(
          plugin,
          config.env as PluginEnvSettings,
          stageConfigs(config)
            .slice(0, -1)
            .map((stage) => ({ env: stage.env as PluginEnvSettings, settings: stage.plugin!.settings })),
        ),
      ),
  },
  openenv: {
    async connect(config, { remote, episodes }) {
      const { RemoteEnvBatch } = await import('./openenv/batch.ts');
      const env = config.env as OpenEnvSettings;
      const envs = await RemoteEnvBatch.open({ ...env, sessions: episodes ?? env.sessions }, remote);
      return { envs, close: () => envs.close() };
    },
    async survey({ env }, { remote }) {
      const { describedRemote } = await import('./openenv/batch.ts');
      return describedRemote(env as OpenEnvSettings, remote);
    },
  },
};

/** Undefined for an environment that runs here. */
export async function connectEnv(config: Config, access: Access): Promise<Connection | undefined> {
  return CONNECTORS[config.env.name]?.connect(config, access);
}

/** What a new run needs of an external environment goes into its config, so that nothing else has to ask. */
export async function withDescribedEnv(
  config: Config,
  openSandbox?: OpenSandbox,
  remote?: RemoteAccess,
): Promise<Config> {
  const env = await CONNECTORS[config.env.name]?.survey(config, { openSandbox, remote });
  return env ? fittedToSurvey({ ...config, env }) : config;
}
