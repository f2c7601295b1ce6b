/** From `gymlet compare`'s methods to a config and a folder for each run. It writes nothing. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../core/arrays.ts';
import { InputError } from '../core/errors.ts';
import { isExternal } from '../envs/registry.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { normalisedCode } from '../plugins/settings.ts';
import { planRuns, type ComparedMethod, type PlannedRun } from '../training/comparison/plan.ts';
import { REPORT_FILES } from '../training/comparison/report.ts';
import { readValues } from '../training/comparison/sweep.ts';
import { planTrials, TUNED_BY_DEFAULT, type Tuning } from '../training/comparison/tuning.ts';
import type { Config } from '../training/config/config.ts';
import { withPinnedModels } from '../training/config/pinned-models.ts';
import { algorithmsFor, partsUsed } from '../training/config/plugin-use.ts';
import { fittedToSurvey } from '../training/config/surveyed.ts';
import { withDescribedEnv } from '../training/rollout/external-envs.ts';
import { pluginPathFor, type MethodOptions } from './compare-methods.ts';
import { withPlainChanges } from './config-flags.ts';
import { isFolder } from './disk-models.ts';
import { nodePlatform } from './platform.ts';
import { readPluginFile, sandboxFor } from './plugin-flag.ts';
import { changedSection, RunFolder } from './run-folder.ts';

export interface PlanOptions extends MethodOptions {
  seeds: number[];
  steps?: number;
  tune?: true | string;
  out: string;
}

export interface FolderRun extends PlannedRun {
  folder: RunFolder;
  /** The file that holds its code. */
  pluginPath?: string;
  openSandbox?: OpenSandbox;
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

export function checkUnchanged({ folder, config }: FolderRun): void {
  if (!folder.hasConfig) return folder.checkUnused();
  const changed = changedSection(config, folder.readConfig());
  if (changed) {
    throw new InputError(
      `${folder.path} holds a run with another "${changed}". Repeat its flags, or choose another --out.`,
    );
  }
}

export async function planComparison(
  methods: readonly ComparedMethod[],
  seeds: readonly number[],
  options: PlanOptions,
): Promise<FolderRun[]> {
  checkOut(
    options.out,
    methods.map(({ label }) => label),
  );
  const platform = nodePlatform();
  const runs = [] as FolderRun[];
  const surveyed = new Map<string, Config['env']>();
  for (const { label, config } of planRuns(methods, seeds, options, withPlainChanges)) {
    const pluginPath = config.plugin && pluginPathFor(normalisedCode(config.plugin.code), options.plugin);
    const openSandbox = sandboxFor(config, { ...options, plugin: pluginPath }, 'plugin.code of its config');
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
      pluginPath,
      openSandbox,
      config: await withPinnedModels(fittedToSurvey({ ...config, env }), platform, earlier),
    });
  }
  const idle = options.plugin?.find((path) => !runs.some(({ pluginPath }) => pluginPath === path));
  if (idle !== undefined) {
    const { parts } = (await readPluginFile(idle))!;
    throw new InputError(
      `No method uses ${idle}. Add ${algorithmsFor(parts)[0] ?? 'one, such as grpo,'} to --algorithms.`,
    );
  }
  return runs;
}

export function readTuning(flag: true | string): Tuning {
  if (flag === true) return { path: TUNED_BY_DEFAULT };
  const [path, values] = flag.split(/=(.*)/s);
  return { path, values: values === undefined ? undefined : readValues({ path, values }) };
}

/** A method's trials lie beside its seeds. */
export function planTrialFolders(runs: readonly FolderRun[], tuning: Tuning, out: string): FolderRun[] {
  return [...groupBy(planTrials(runs, tuning), ({ label }) => label)].flatMap(([label, trials]) =>
    trials.map((trial, i) => ({
      ...runs.find((run) => run.label === label)!,
      ...trial,
      folder: new RunFolder(join(out, label, `trial-${i + 1}`)),
    })),
  );
}
