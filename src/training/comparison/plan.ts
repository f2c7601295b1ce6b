/** What makes a comparison fair: one warm start, and one budget. */
import { InputError, quote } from '../../core/errors.ts';
import { recipeOf, valueAt, type Change } from '../config-edits.ts';
import type { Config } from '../config.ts';
import { withoutIdlePlugin } from '../plugin-use.ts';

export interface Method {
  label: string;
  base: Config;
  changes: Change[];
}

/** Without either, the first method's config decides. */
export interface Budget {
  iterations?: number;
  steps?: number;
}

export interface PlannedRun {
  label: string;
  config: Config;
}

export const MAX_RUNS = 1000;
export const tooMany = (): InputError => new InputError(`That is over ${MAX_RUNS} runs. Ask for fewer.`);
/** As many as a config allows, so that the budget ends every run. */
const OPEN_ENDED = 1e6;

/** A method that discards episodes, as DAPO does, gets fewer iterations. */
function equalBudget({ iterations, rollout, budget }: Config, wanted: Budget): Change[] {
  const episodes = (wanted.iterations ?? iterations) * rollout.tasks * rollout.groupSize;
  const keepsOwn = !wanted.iterations && (budget.steps > 0 || budget.episodes > 0);
  if (!wanted.steps && !keepsOwn && episodes === 0) throw new InputError('Give the runs at least 1 iteration.');
  const chosen = wanted.steps ? { steps: wanted.steps } : keepsOwn ? budget : { episodes };
  return Object.entries({ iterations: OPEN_ENDED, budget: chosen });
}

/** Seed by seed, so that an interrupted comparison has every method on the first ones. */
export function planRuns(
  methods: readonly Method[],
  seeds: readonly number[],
  budget: Budget,
  apply: (base: Config, changes: Change[]) => Config,
): PlannedRun[] {
  if (methods.length * seeds.length > MAX_RUNS) throw tooMany();
  for (const names of [methods.map(({ label }) => label.toLowerCase()), seeds.map((seed) => `seed ${seed}`)]) {
    const repeated = names.find((name, i) => names.indexOf(name) < i);
    if (repeated) throw new InputError(`${quote(repeated)} is named twice. Name each once.`);
  }
  // What one method needs in its warm start, all get, so that they start from the same model.
  const warmStart = methods.flatMap(({ base }) =>
    recipeOf(base).flatMap(([path]): Change[] => (path.startsWith('warmStart.') ? [[path, valueAt(base, path)]] : [])),
  );
  const limits = equalBudget(methods[0].base, budget);
  return seeds.flatMap((seed) =>
    methods.map(({ label, base, changes }) => ({
      label,
      config: withoutIdlePlugin(apply(base, [...warmStart, ...changes, ...limits, ['seed', seed]])),
    })),
  );
}
