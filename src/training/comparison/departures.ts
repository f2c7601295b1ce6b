/** Where the runs of an experiment depart from their preset. */
import { groupBy } from '../../core/arrays.ts';
import { isRecord } from '../../core/parse.ts';
import { isPluginEnv } from '../../envs/plugin.ts';
import type { Config } from '../config/config.ts';
import { valueAt } from '../config/edits.ts';
import { presetConfig } from '../config/presets.ts';
import { describeDifference, differences } from '../config/settings-fields.ts';
import type { PlannedRun } from './plan.ts';
import { changedConfig } from './sweep.ts';

/** The experiment sets these itself. */
export const PLANNED = /^(seed|iterations|checkpointEvery|budget\.)/;

interface Departure {
  text: string;
  /** Of the setting that it is about. */
  path: string;
}

function departuresIn(config: Config, preset: string): Departure[] {
  const { algorithm, env, plugin, policies } = config;
  const baseline = changedConfig(presetConfig(preset, algorithm.name), [['env.name', env.name]]);
  const own = Object.entries(plugin?.settings ?? {}).map(([name, value]) => ({
    path: `plugin.settings.${name}`,
    value,
  }));
  return [
    ...[...differences(config, baseline), ...own].map(({ path, value }) => ({
      path,
      text: describeDifference({ path, value }),
    })),
    ...Object.entries(env).flatMap(([name, value]) =>
      isRecord(value) && value.source ? { path: `env.${name}.source`, text: `the file ${value.source}` } : [],
    ),
    ...(plugin?.reward ? [{ path: 'plugin.reward', text: `the reward of ${plugin.name}` }] : []),
    ...(isPluginEnv(env) ? [{ path: 'env.name', text: `the environment of ${plugin?.name}` }] : []),
    ...(Object.keys(policies).length > 0 ? [{ path: 'policies', text: 'your policies' }] : []),
  ];
}

/** Read from the runs' own configs. One that only some methods get names them. */
export function departures(
  runs: readonly PlannedRun[],
  preset: string,
  varied: readonly string[],
  titleOf: (config: Config) => string,
): string[] {
  const methods = [...groupBy(runs, ({ config }) => titleOf(config)).values()].map(([{ config }]) => config);
  const texts = methods.flatMap((config) =>
    departuresIn(config, preset)
      .filter(({ path }) => !PLANNED.test(path) && !varied.includes(path))
      .map(({ path, text }) => {
        const valueIn = (some: Config): string => JSON.stringify(valueAt(some, path));
        const alike = methods.filter((other) => valueIn(other) === valueIn(config));
        return alike.length === methods.length ? text : `${text} (${alike.map(titleOf).join(' and ')} only)`;
      }),
  );
  return [...new Set(texts)];
}
