/** From `gymlet compare`'s flags to a config and a folder for each method and seed. */
import { join } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { recipeOf, valueAt, type Change } from '../training/config-edits.ts';
import type { Config } from '../training/config.ts';
import { configFromFlags, readAssignment, withChanges, type ConfigFlags } from './config-flags.ts';
import { changedSection, RunFolder } from './run-folder.ts';

export interface PlanOptions extends Omit<ConfigFlags, 'algorithm' | 'seed'> {
  algorithms?: string[];
  variant?: string[];
  seeds: number[];
  steps?: number;
  out: string;
}

export interface PlannedRun {
  label: string;
  config: Config;
  folder: RunFolder;
}

interface Method {
  label: string;
  algorithm: string;
  changes: Change[];
}

const MAX_RUNS = 1000;
/** As many as a config allows, so that the budget ends every run. */
const OPEN_ENDED = 1e6;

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

function readMethods({ algorithms = [], variant = [], seeds }: PlanOptions): Method[] {
  const methods = [
    ...algorithms.map((name) => ({ label: name.toLowerCase(), algorithm: name, changes: [] })),
    ...variant.map(readVariant),
  ];
  if (methods.length === 0) throw new InputError('Say what to compare, such as --algorithms grpo,beacon.');
  if (methods.length * seeds.length > MAX_RUNS) throw new InputError(`That is over ${MAX_RUNS} runs. Ask for fewer.`);
  for (const names of [methods.map(({ label }) => label.toLowerCase()), seeds.map((seed) => `seed ${seed}`)]) {
    const repeated = names.find((name, i) => names.indexOf(name) < i);
    if (repeated) throw new InputError(`${quote(repeated)} is named twice. Name each once.`);
  }
  return methods;
}

/** By the flags, or else the config's own. A method that discards episodes, as DAPO does, gets fewer iterations. */
function equalBudget({ iterations, rollout, budget }: Config, flags: PlanOptions): Change[] {
  const episodes = iterations * rollout.tasks * rollout.groupSize;
  const keepsOwn = !flags.iterations && (budget.steps > 0 || budget.episodes > 0);
  if (!flags.steps && !keepsOwn && episodes === 0) throw new InputError('Give the runs at least 1 iteration.');
  const chosen = flags.steps ? { steps: flags.steps } : keepsOwn ? budget : { episodes };
  return Object.entries({ iterations: OPEN_ENDED, budget: chosen });
}

function checkUnchanged({ folder, config }: PlannedRun): void {
  if (!folder.hasConfig) return folder.checkUnused();
  const changed = changedSection(config, folder.readConfig());
  if (changed) {
    throw new InputError(
      `${folder.path} holds a run with another "${changed}". Repeat its flags, or choose another --out.`,
    );
  }
}

/** Writes nothing. */
export function planComparison(options: PlanOptions): PlannedRun[] {
  const methods = readMethods(options);
  const bases = methods.map(({ algorithm }) => configFromFlags({ ...options, algorithm })!);
  if (!bases[0]) throw new InputError('Say what to train on, with --preset NAME or --config FILE.');
  // What one method needs in its warm start, all get, so that they start from the same model.
  const warmStart = bases.flatMap((base) =>
    recipeOf(base).flatMap(([path]): Change[] => (path.startsWith('warmStart.') ? [[path, valueAt(base, path)]] : [])),
  );
  const budget = equalBudget(bases[0], options);

  // Seed by seed, so that an interrupted comparison has every method on the first ones.
  const runs = options.seeds.flatMap((seed) =>
    methods.map(({ label, changes }, i) => ({
      label,
      config: withChanges(bases[i], [...warmStart, ...changes, ...budget, ['seed', seed]]),
      folder: new RunFolder(join(options.out, label, `seed-${seed}`)),
    })),
  );
  runs.forEach(checkUnchanged);
  return runs;
}
