/** Which parts of its plugin a config uses. */
import type { Method } from '../../algorithms/method.ts';
import { PLUGIN_ALGORITHMS } from '../../algorithms/plugin.ts';
import { algorithmNamed, estimatorOf } from '../../algorithms/registry.ts';
import { InputError } from '../../core/errors.ts';
import { isPluginEnv, pluginEnvironment } from '../../envs/plugin.ts';
import { withoutOtherColumns } from '../../envs/questions/set.ts';
import { tryLoss } from '../../plugins/loss-trials.ts';
import { Plugin, withPlugin } from '../../plugins/plugin.ts';
import { PluginError, type OpenSandbox } from '../../plugins/sandbox.ts';
import { PARTS, type Part } from '../../plugins/settings.ts';
import type { Config } from './config.ts';
import type { Change } from './edits.ts';
import { usesOwnLoss } from './own-loss.ts';
import type { Purpose } from './roles.ts';

function partCalledBy(method: Method): Part | undefined {
  const estimator = estimatorOf(method);
  return estimator && 'part' in estimator ? estimator.part : undefined;
}

/** A trained agent plays without its estimator, its reward and its loss. */
export function partsUsed(config: Config, purpose: Purpose = 'train'): Part[] {
  const { algorithm, env, plugin } = config;
  const called = partCalledBy(algorithmNamed(algorithm.name));
  const used = {
    estimator: called === 'estimator',
    setFunction: called === 'setFunction',
    reward: plugin?.reward,
    loss: usesOwnLoss(config),
    environment: isPluginEnv(env),
  };
  return PARTS.filter((part) => used[part] && (purpose === 'train' || part === 'environment'));
}

/** The algorithms that these parts add. */
export function algorithmsFor(parts: readonly Part[]): string[] {
  return PLUGIN_ALGORITHMS.filter((method) => parts.includes(partCalledBy(method)!)).map(({ name }) => name);
}

export interface PluginFile {
  parts: Part[];
  /** Its exported settings. */
  defaults: Plugin['defaults'];
  /** Those that put it into a config, apart from the algorithm. */
  changes: Change[];
}

export async function examinePlugin(name: string, code: string, openSandbox: OpenSandbox): Promise<PluginFile> {
  const { parts, defaults } = await withPlugin(Plugin.open({ name, code }, openSandbox), async (plugin) => {
    const note = await plugin.review();
    if (note) console.warn(note);
    if (plugin.parts.includes('loss')) await tryLoss(plugin, name);
    return plugin;
  });
  const changes = Object.entries({
    'plugin.name': name,
    'plugin.code': code,
    'plugin.reward': parts.includes('reward'),
    'plugin.loss': parts.includes('loss'),
    ...(parts.includes('environment') && { 'env.name': pluginEnvironment.name }),
  });
  return { parts, defaults, changes };
}

/** So that a baseline beside a plugin is an ordinary run, which needs nobody's consent and holds nothing for a plugin. */
export function withoutIdlePlugin(config: Config): Config {
  const { plugin, ...rest } = config;
  const parts = partsUsed(config);
  const env = parts.includes('reward') ? config.env : withoutOtherColumns(config.env);
  return plugin && parts.length > 0 ? { ...config, env } : { ...rest, env };
}

export async function openPlugin({ plugin }: Config, parts: Part[], openSandbox?: OpenSandbox): Promise<Plugin> {
  if (!plugin || !openSandbox) {
    throw new InputError(
      `These settings need a plugin's ${parts[0]}. Name its file with --plugin, or write it in the Editor.`,
    );
  }
  const opened = await Plugin.open(plugin, openSandbox);
  const missing = parts.find((part) => !opened.parts.includes(part));
  if (!missing) return opened;
  opened.close();
  throw new PluginError(plugin.name, `It exports no ${missing}, which these settings need. Add one.`);
}
