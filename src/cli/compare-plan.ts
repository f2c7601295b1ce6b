/** From `gymlet compare`'s flags to a config and a folder for each method and seed. */
import { join } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { isOpenEnv } from '../envs/openenv.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { planRuns, type PlannedRun } from '../training/comparison/plan.ts';
import type { Change } from '../training/config-edits.ts';
import type { Config } from '../training/config.ts';
import { algorithmsFor, withDescribedEnv } from '../training/plugin-use.ts';
import { configFromFlags, readAssignment, withChanges, type ConfigFlags } from './config-flags.ts';
import { readPluginFile, sandboxFor } from './plugin-flag.ts';
import { changedSection, RunFolder } from './run-folder.ts';

export interface PlanOptions extends Omit<ConfigFlags, 'algorithm' | 'seed'> {
  algorithms?: string[];
  variant?: string[];
  seeds: number[];
  steps?: number;
  out: string;
}

export interface FolderRun extends PlannedRun {
  folder: RunFolder;
  openSandbox?: OpenSandbox;
}

interface Method {
  label: string;
  algorithm: string;
  changes: Change[];
}

function readVariant(text: string): Method {
  const [label, algorithm, ...assignments] = text.trim().split(/\s+/);
  // A label names a folder, on any system.
  if (!/^[a-z0-9][\w.+-]{0,39}$/i.test(label) || !algorithm || algorithm.includes('=')) {
    throw new InputError(
      `--variant ${quote(text)} is not "LABEL ALGORITHM path=value…", with a label of up to 40 letters, digits and ._+-. ` +
        'Write it like --variant "low-rate grpo optimizer.learningRate=0.0005".',
    );
  }
  return { label, algorithm, changes: assignments.map(readAssignment) };
}

function readMethods({ algorithms = [], variant = [] }: PlanOptions): Method[] {
  const methods = [
    ...algorithms.map((name) => ({ label: name.toLowerCase(), algorithm: name, changes: [] })),
    ...variant.map(readVariant),
  ];
  if (methods.length === 0) throw new InputError('Say what to compare, such as --algorithms grpo,beacon.');
  return methods;
}

function checkUnchanged({ folder, config }: FolderRun): void {
  if (!folder.hasConfig) return folder.checkUnused();
  const changed = changedSection(config, folder.readConfig());
  if (changed) {
    throw new InputError(
      `${folder.path} holds a run with another "${changed}". Repeat its flags, or choose another --out.`,
    );
  }
}

/** Writes nothing. */
export async function planComparison(options: PlanOptions): Promise<FolderRun[]> {
  const plugin = await readPluginFile(options.plugin);
  const methods = readMethods(options).map(({ algorithm, ...method }) => ({
    ...method,
    base: configFromFlags({ ...options, algorithm }, plugin)!,
  }));
  if (!methods[0].base) throw new InputError('Say what to train on, with --preset NAME or --config FILE.');

  const [runs, surveyed] = [[] as FolderRun[], new Map<string, Config['env']>()];
  for (const { label, config } of planRuns(methods, options.seeds, options, withChanges)) {
    const flags = { ...options, plugin: config.plugin && options.plugin };
    const openSandbox = sandboxFor(config, flags, 'plugin.code of its config');
    const folder = new RunFolder(join(options.out, label, `seed-${config.seed}`));
    // A server that ignores seeds would give each run other words.
    const key = isOpenEnv(config.env) ? JSON.stringify(config.env) : folder.path;
    const stored = isOpenEnv(config.env) && folder.hasConfig ? folder.readConfig().env : undefined;
    const known = stored && isOpenEnv(stored) ? { ...config.env, described: stored.described } : surveyed.get(key);
    surveyed.set(key, known ?? (await withDescribedEnv(config, openSandbox)).env);
    runs.push({ label, folder, openSandbox, config: { ...config, env: surveyed.get(key)! } });
  }
  if (plugin && !runs.some(({ config }) => config.plugin)) {
    throw new InputError(
      `No method uses ${options.plugin}. Add ${algorithmsFor(plugin.parts)[0] ?? 'one'} to --algorithms.`,
    );
  }
  runs.forEach(checkUnchanged);
  return runs;
}
