/** From `gymlet compare`'s flags to a config and a folder for each method and seed. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { isExternal } from '../envs/registry.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { matchedToPlugin, planRuns, type PlannedRun } from '../training/comparison/plan.ts';
import { REPORT_FILES } from '../training/comparison/report.ts';
import type { Config } from '../training/config/config.ts';
import type { Change } from '../training/config/edits.ts';
import { withPinnedModels } from '../training/config/pinned-models.ts';
import { algorithmsFor, partsUsed } from '../training/config/plugin-use.ts';
import { fittedToSurvey } from '../training/config/surveyed.ts';
import { withDescribedEnv } from '../training/rollout/external-envs.ts';
import { configFromFlags, readAssignment, withChanges, withPlainChanges, type ConfigFlags } from './config-flags.ts';
import { isFolder } from './disk-models.ts';
import { nodePlatform } from './platform.ts';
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

interface ComparedMethod {
  label: string;
  algorithm: string;
  changes: Change[];
}

function readVariant(text: string): ComparedMethod {
  const [label, algorithm, ...assignments] = text.trim().split(/\s+/);
  // A label names a folder, on any system.
  if (!/^[a-z0-9][\w.+-]{0,39}$/i.test(label) || !algorithm || algorithm.includes('=')) {
    throw new InputError(
      `--variant ${quote(text)} is not "LABEL ALGORITHM path=value…", with a label of up to 40 letters, digits and ._+-. ` +
        'Write it like --variant "low-rate grpo optimizer.learningRate=0.0005".',
    );
  }
  checkLabel(label);
  return { label, algorithm, changes: assignments.map(readAssignment) };
}

function readMethods({ algorithms = [], variant = [] }: PlanOptions): ComparedMethod[] {
  const methods = [
    ...algorithms.map((name) => ({ label: name.toLowerCase(), algorithm: name, changes: [] })),
    ...variant.map(readVariant),
  ];
  if (methods.length === 0) throw new InputError('Say what to compare, such as --algorithms grpo,beacon.');
  return methods;
}

/** A label names a folder beside the report's files. */
function checkLabel(label: string): void {
  const isTaken =
    REPORT_FILES.some((name) => name === label.toLowerCase()) ||
    /\.(tmp|lock)$|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(label);
  if (isTaken) {
    throw new InputError(`The label ${quote(label)} is a name that the results or the system need. Choose another.`);
  }
}

/** The report is written last, which is too late to find its place taken. */
function checkOut(out: string, labels: readonly string[]): void {
  if (existsSync(out) && !isFolder(out)) throw new InputError(`${out} is a file. Choose a folder for --out.`);
  const blocked = [
    ...REPORT_FILES.map((name) => join(out, name)).filter(isFolder),
    ...labels.map((label) => join(out, label)).filter((path) => existsSync(path) && !isFolder(path)),
  ];
  if (blocked.length > 0) {
    throw new InputError(`${blocked[0]} is in the way of the results. Move it, or choose another --out.`);
  }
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
  const given = [];
  for (const { algorithm, label, changes } of readMethods(options)) {
    const config = await configFromFlags({ ...options, algorithm }, plugin);
    if (!config) throw new InputError('Say what to train on, with --preset NAME or --config FILE.');
    // The environment's settings may name files, which are read once for all seeds.
    const ofEnv = changes.filter(([path]) => /^env(\.|$)/.test(path));
    const others = changes.filter((change) => !ofEnv.includes(change));
    given.push({ label, base: await withChanges(config, ofEnv), changes: others });
  }
  checkOut(
    options.out,
    given.map(({ label }) => label),
  );
  // A config file has no tuning for each method, and what it sets is meant.
  const methods = plugin && options.config === undefined ? matchedToPlugin(given, plugin.defaults) : given;

  const platform = nodePlatform();
  const runs = [] as FolderRun[];
  const surveyed = new Map<string, Config['env']>();
  for (const { label, config } of planRuns(methods, options.seeds, options, withPlainChanges)) {
    const flags = { ...options, plugin: config.plugin && options.plugin };
    const openSandbox = sandboxFor(config, flags, 'plugin.code of its config');
    const folder = new RunFolder(join(options.out, label, `seed-${config.seed}`));
    // Surveyed once, since a server that ignores seeds would give each run other words. A stored run keeps its own.
    const key = JSON.stringify(
      isExternal(config.env) && [
        config.env,
        config.curriculum,
        partsUsed(config).includes('environment') && config.plugin?.settings,
      ],
    );
    const stored = isExternal(config.env) && folder.hasConfig ? folder.readConfig().env : undefined;
    const known = stored && isExternal(stored) ? { ...config.env, described: stored.described } : surveyed.get(key);
    const env = known ?? (await withDescribedEnv(config, openSandbox, platform)).env;
    if (isExternal(env)) surveyed.set(key, env);
    // Runs that were begun earlier keep their commit of a hub model, and those added later share it.
    const earlier = folder.hasConfig ? folder.readConfig() : runs.at(-1)?.config;
    runs.push({
      label,
      folder,
      openSandbox,
      config: await withPinnedModels(fittedToSurvey({ ...config, env }), platform, earlier),
    });
  }
  if (plugin && !runs.some(({ config }) => config.plugin)) {
    throw new InputError(
      `No method uses ${options.plugin}. Add ${algorithmsFor(plugin.parts)[0] ?? 'one'} to --algorithms.`,
    );
  }
  runs.forEach(checkUnchanged);
  return runs;
}
