/** From what a person types in the page to the runs of an experiment: methods × settings × seeds. */
import { range } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import type { PluginSettings } from '../../plugins/settings.ts';
import { parseConfig, type Config } from '../config/config.ts';
import { valueAt, withSettings, type Change } from '../config/edits.ts';
import { withoutIdlePlugin } from '../config/plugin-use.ts';
import {
  matchedToPlugin,
  MAX_RUNS,
  planRuns,
  tooMany,
  withAndWithoutLoss,
  type Budget,
  type ComparedMethod,
  type PlannedRun,
} from './plan.ts';

export interface Sweep {
  path: string;
  /** As typed. */
  values: string;
}

/** Such as `1, 2, 3` or `1-5`. */
export function readSeeds(text: string): number[] {
  const parts = text
    .replace(/\s*[-–]\s*/g, '-')
    .split(/[\s,;]+/)
    .filter(Boolean);
  if (parts.length === 0) throw new InputError('Give at least one seed, such as 1, 2, 3.');
  return parts.flatMap((part) => {
    const [, first, last = first] =
      (/^(\d+)(?:-(\d+))?$/.exec(part)?.map((digits) => digits && Number(digits)) as number[]) ?? [];
    if (first === undefined || last < first) {
      throw new InputError(`${quote(part)} is not a seed. Write them like 1, 2, 3 or 1-5.`);
    }
    if (last - first >= MAX_RUNS) throw tooMany();
    return range(last - first + 1).map((i) => first + i);
  });
}

export function readValues({ path, values }: Sweep): unknown[] {
  if (/(^|[\s;,])0,\d/.test(values) && !values.includes('.')) {
    throw new InputError(
      `In ${quote(values)}, a comma may be a decimal one or part two values. Write them like 0.5, 0.9.`,
    );
  }
  const texts = values.split(/[\s,;]+/).filter(Boolean);
  if (texts.length === 0) throw new InputError(`Give ${path} some values, such as 0.5, 0.9.`);
  return texts.map((text) =>
    /^(true|false)$/i.test(text) ? /^t/i.test(text) : Number.isNaN(Number(text)) ? text : Number(text),
  );
}

/** A method that lacks the setting is run once, and not for each value. */
function varied(method: ComparedMethod, sweep: Sweep): ComparedMethod[] {
  const { path } = sweep;
  const applies = path.startsWith('plugin.')
    ? withoutIdlePlugin(method.base).plugin
    : valueAt(method.base, path) !== undefined;
  if (!applies) return [method];
  return readValues(sweep).map((value) => ({
    ...method,
    label: `${method.label}, ${path === 'plugin.reward' ? 'own reward' : path.split('.').at(-1)} ${value}`,
    changes: [...method.changes, [path, value]],
  }));
}

export const changedConfig = (base: Config, changes: Change[]): Config =>
  parseConfig(withSettings(base, changes), 'The experiment');

export function planSweep(
  bases: Config[],
  titleOf: (config: Config) => string,
  sweeps: readonly Sweep[],
  seeds: number[],
  budget: Budget,
  pluginDefaults: PluginSettings['settings'] = {},
): PlannedRun[] {
  const given = bases
    .map((base): ComparedMethod => ({ label: '', base, changes: [] }))
    .flatMap((method) => {
      const pair = withAndWithoutLoss(method);
      return pair ? [pair.builtIn, pair.own] : method;
    })
    .map((method) => ({ ...method, label: titleOf(method.base) }));
  let methods = matchedToPlugin(given, pluginDefaults);
  for (const [i, sweep] of sweeps.entries()) {
    if (sweeps.findIndex(({ path }) => path === sweep.path) < i) {
      throw new InputError(`${sweep.path} is varied twice. Keep one.`);
    }
    const next = methods.flatMap((method) => varied(method, sweep));
    if (next.every((method) => methods.includes(method))) {
      throw new InputError(`No chosen method has ${sweep.path}. Vary another setting.`);
    }
    if (next.length > MAX_RUNS) throw tooMany();
    methods = next;
  }
  return planRuns(methods, seeds, budget, changedConfig);
}
