/** What makes a comparison fair: one warm start, and one budget. */
import { algorithmNamed, builtInEstimatorOf } from '../../algorithms/registry.ts';
import { InputError, quote } from '../../core/errors.ts';
import type { PluginSettings } from '../../plugins/settings.ts';
import { OPEN_ENDED, type Config } from '../config/config.ts';
import { recipeOf, valueAt, type Change } from '../config/edits.ts';
import { usesOwnLoss } from '../config/own-loss.ts';
import { partsUsed, withoutIdlePlugin } from '../config/plugin-use.ts';

export interface ComparedMethod {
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

/** A method that discards episodes gets fewer iterations. */
function equalBudget({ iterations, rollout, budget }: Config, wanted: Budget): Change[] {
  const episodes = (wanted.iterations ?? iterations) * rollout.tasks * rollout.groupSize;
  const keepsOwn = !wanted.iterations && (budget.steps > 0 || budget.episodes > 0);
  if (!wanted.steps && !keepsOwn && episodes === 0) throw new InputError('Give the runs at least 1 iteration.');
  const chosen = wanted.steps ? { steps: wanted.steps } : keepsOwn ? budget : { episodes };
  return Object.entries({ iterations: OPEN_ENDED, budget: chosen });
}

/**
 * A preset tunes each built-in method, and cannot tune a plugin's. So that only the estimators differ, the built-in ones
 * beside it take its loss and optimiser, except what defines them. They pool as its `settings` say, or else by default.
 */
export function matchedToPlugin(
  methods: readonly ComparedMethod[],
  defaults: PluginSettings['settings'],
): ComparedMethod[] {
  const own = methods.find(({ base }) =>
    partsUsed(base).some((part) => part === 'estimator' || part === 'setFunction'),
  );
  if (!own) return [...methods];
  const shared = (['loss', 'optimizer'] as const).flatMap((section) =>
    Object.entries(own.base[section]).map(([name, value]): Change => [`${section}.${name}`, value]),
  );
  const { statsOver } = { ...defaults, ...own.base.plugin?.settings };
  const pooling = statsOver === 'steps' || statsOver === 'trajectories' ? statsOver : undefined;
  return methods.map((method) => {
    const { base, changes } = method;
    if (!builtInEstimatorOf(algorithmNamed(base.algorithm.name))) return method;
    const defining = [...recipeOf(base), ...recipeOf(own.base)].map(([path]) => path);
    const matched = shared.filter(([path]) => !defining.includes(path));
    if ('statsOver' in base.algorithm) matched.push(['algorithm.statsOver', pooling]);
    return { ...method, changes: [...matched, ...changes] };
  });
}

/** A method with a plugin's loss, and the same with the built-in loss. They get the same minibatches too. */
export function withAndWithoutLoss(
  method: ComparedMethod,
): { builtIn: ComparedMethod; own: ComparedMethod } | undefined {
  if (!usesOwnLoss(method.base)) return;
  const { base } = method;
  const own = { ...method, base: { ...base, optimizer: { ...base.optimizer, wholeGroups: true } } };
  return { own, builtIn: { ...own, base: { ...own.base, plugin: { ...base.plugin!, loss: false } } } };
}

/** A method that learns from a plugin's reward is not the method that its label names, so its row says so. */
export function rowLabel({ label, config }: PlannedRun): string {
  return config.plugin?.reward && !label.includes('own reward') ? `${label} + own reward` : label;
}

/** Seed by seed, so that an interrupted comparison has every method on the first ones. */
export function planRuns(
  methods: readonly ComparedMethod[],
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
