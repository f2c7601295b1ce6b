/** The command line runs a plugin only when --plugin names its file. */
import { basename } from 'node:path';
import { InputError } from '../core/errors.ts';
import { pluginEnvironment } from '../envs/plugin.ts';
import { Plugin } from '../plugins/plugin.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { MAX_PLUGIN_BYTES, normalisedCode, type Part } from '../plugins/settings.ts';
import type { Change } from '../training/config-edits.ts';
import type { Config } from '../training/config.ts';
import { partsUsed } from '../training/plugin-use.ts';
import type { Purpose } from '../training/roles.ts';
import { readText } from './files.ts';
import { openVmSandbox } from './sandbox.ts';

export interface PluginFile {
  parts: Part[];
  /** Those that put it into a config, apart from the algorithm. */
  changes: Change[];
}

const codeIn = (path: string): string => normalisedCode(readText(path, MAX_PLUGIN_BYTES));

export async function readPluginFile(path?: string): Promise<PluginFile | undefined> {
  if (path === undefined) return;
  const [name, code] = [basename(path).slice(-100), codeIn(path)];
  const { parts } = await Plugin.open({ name, code }, openVmSandbox);
  const changes = Object.entries({
    'plugin.name': name,
    'plugin.code': code,
    'plugin.reward': parts.includes('reward'),
    ...(parts.includes('environment') && { 'env.name': pluginEnvironment.name }),
  });
  return { parts, changes };
}

/** A sandbox, if the config needs one and the file at `path` holds the same code. `where` says where to find that. */
export function sandboxFor(
  config: Config,
  path: string | undefined,
  where: string,
  purpose: Purpose = 'train',
): OpenSandbox | undefined {
  const needsCode = partsUsed(config, purpose).length > 0;
  if (!config.plugin && path !== undefined) throw new InputError(`Nothing here uses ${path}. Leave out --plugin.`);
  if (!config.plugin || !needsCode) return;
  if (path === undefined) {
    throw new InputError(`This run has code of its own, in ${where}. Read it, and name it with --plugin to run it.`);
  }
  if (codeIn(path) !== normalisedCode(config.plugin.code)) {
    throw new InputError(`${path} is not the code of this run. Name that, which is in ${where}, or start a new run.`);
  }
  return openVmSandbox;
}
