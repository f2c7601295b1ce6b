/** The command line runs a plugin only when --plugin names its file, and a task's tests only with --allow-tests. */
import { basename } from 'node:path';
import { InputError } from '../core/errors.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { MAX_PLUGIN_BYTES, normalisedCode } from '../plugins/settings.ts';
import type { Config } from '../training/config/config.ts';
import { examinePlugin, partsUsed, type PluginFile } from '../training/config/plugin-use.ts';
import type { Purpose } from '../training/config/roles.ts';
import { testsOf } from '../training/rollout/script-runner.ts';
import { readText } from './files.ts';
import { openVmSandbox } from './sandbox.ts';

export const codeIn = (path: string): string => normalisedCode(readText(path, MAX_PLUGIN_BYTES));

export async function readPluginFile(path?: string): Promise<PluginFile | undefined> {
  return path === undefined ? undefined : examinePlugin(basename(path).slice(-100), codeIn(path), openVmSandbox);
}

/** A sandbox, if the config needs one and the flags allow all of its code. `where` says where to find its plugin. */
export function sandboxFor(
  config: Config,
  { plugin: path, allowTests }: { plugin?: string; allowTests?: boolean },
  where: string,
  purpose: Purpose = 'train',
): OpenSandbox | undefined {
  const tests = testsOf(config);
  if (tests && !allowTests) {
    throw new InputError(`${tests.name} would run here, with the model’s code. If you trust it, add --allow-tests.`);
  }
  const needsCode = partsUsed(config, purpose).length > 0;
  if (!config.plugin && path !== undefined) throw new InputError(`Nothing here uses ${path}. Leave out --plugin.`);
  if (!config.plugin || !needsCode) return tests && openVmSandbox;
  if (path === undefined) {
    throw new InputError(`This run has code of its own, in ${where}. Read it, and name it with --plugin to run it.`);
  }
  if (codeIn(path) !== normalisedCode(config.plugin.code)) {
    throw new InputError(`${path} is not the code of this run. Name that, which is in ${where}, or start a new run.`);
  }
  return openVmSandbox;
}
