/** Equal tuning: every method tries the same number of values of one setting, on a seed that no result uses. */
import { groupBy, mean } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { percent } from '../../core/format.ts';
import { parseConfig } from '../config/config.ts';
import { valueAt, withSetting } from '../config/edits.ts';
import { policyKind } from '../config/roles.ts';
import type { FinishedRun } from './contenders.ts';
import type { PlannedRun } from './plan.ts';

export const TUNING_SEED = 1000;
export const TUNED_BY_DEFAULT = 'optimizer.learningRate';
const FACTORS = [1, 1 / 3, 3];
const MAX_TRIALS = 20;
/** Trials are ranked by training success in this last share of their iterations, so held-out tasks choose nothing. */
const RANKED_SHARE = 0.2;

export interface Tuning {
  path: string;
  /** By default each method's own value, a third of it, and three times it. */
  values?: unknown[];
}

function withValue(run: PlannedRun, path: string, value: unknown): PlannedRun {
  return { ...run, config: parseConfig(withSetting(run.config, path, value), 'The tuning') };
}

function valuesFor({ label, config }: PlannedRun, { path, values }: Tuning): unknown[] {
  const own = valueAt(config, path);
  const isUnused = policyKind(config) === 'chat' && /^(optimizer|loss)\./.test(path);
  if (own === undefined || isUnused) {
    throw new InputError(
      `${label} has no ${path}, so it could not be tuned equally. Tune a setting that all methods have.`,
    );
  }
  if (values) return values;
  if (typeof own !== 'number' || own === 0) throw new InputError(`Say which values to try, like ${path}=A,B,C.`);
  return FACTORS.map((factor) => (factor === 1 ? own : Number((factor * own).toPrecision(2))));
}

/** They have the runs' budget. */
export function planTrials(runs: readonly PlannedRun[], tuning: Tuning): PlannedRun[] {
  if (runs.some(({ config }) => config.seed === TUNING_SEED)) {
    throw new InputError(`Seed ${TUNING_SEED} is kept for tuning. Use other seeds.`);
  }
  if (/^(seed|iterations|budget|plugin|evaluation|env|algorithm\.name)(\.|$)/.test(tuning.path)) {
    throw new InputError(
      `${tuning.path} cannot be tuned equally. Use a setting of the optimiser, the loss or the batch.`,
    );
  }
  if ((tuning.values?.length ?? 0) > MAX_TRIALS) throw new InputError(`Try at most ${MAX_TRIALS} values.`);
  return [...groupBy(runs, ({ label }) => label).values()].flatMap(([{ label, config }]) => {
    const seeded = withValue({ label, config }, 'seed', TUNING_SEED);
    return valuesFor(seeded, tuning).map((value) => withValue(seeded, tuning.path, value));
  });
}

export const lateSuccess = (metrics: readonly { success: number }[]): number =>
  mean(metrics.slice(-Math.ceil(RANKED_SHARE * metrics.length)).map(({ success }) => success));

const scoreOfTrial = ({ history }: FinishedRun): number => lateSuccess(history.metrics);

/** Of equal trials, the first wins. */
function bestTrial(trials: readonly FinishedRun[], label: string): FinishedRun {
  return trials
    .filter((trial) => trial.label === label)
    .reduce((best, next) => (scoreOfTrial(next) > scoreOfTrial(best) ? next : best));
}

export function withTunedValue<Run extends PlannedRun>(run: Run, trials: readonly FinishedRun[], path: string): Run {
  return { ...run, ...withValue(run, path, valueAt(bestTrial(trials, run.label).config, path)) };
}

export function trialRows(trials: readonly FinishedRun[], path: string): { header: string[]; rows: string[][] } {
  return {
    header: ['Method', path, 'Training success', 'Chosen'],
    rows: trials.map((trial) => [
      trial.label,
      String(valueAt(trial.config, path)),
      percent(scoreOfTrial(trial)),
      trial === bestTrial(trials, trial.label) ? 'yes' : '',
    ]),
  };
}

export const TRIALS_CAPTION = `Every method had equally many trials on seed ${TUNING_SEED}, ranked by success in the last fifth of training.`;
