/** Where the runs of an experiment depart from their preset. */
import { groupBy } from '../../core/arrays.ts';
import { isRecord } from '../../core/parse.ts';
import type { Config } from '../config/config.ts';
import { partsUsed } from '../config/plugin-use.ts';
import { presetConfig } from '../config/presets.ts';
import { differences } from '../config/settings-fields.ts';
import type { PlannedRun } from './plan.ts';
import { changedConfig } from './sweep.ts';

/** The experiment sets these itself. */
export const PLANNED = /^(seed|iterations|checkpointEvery|budget\.)/;

function departuresIn(config: Config, preset: string, varied: readonly string[]): string[] {
  const { algorithm, env, plugin, policies } = config;
  const baseline = changedConfig(presetConfig(preset, algorithm.name), [['env.name', env.name]]);
  const isListed = (path: string): boolean => !PLANNED.test(path) && !varied.includes(path);
  const own = Object.entries(plugin?.settings ?? {}).map(([name, value]) => ({
    path: `plugin.settings.${name}`,
    value,
  }));
  const parts = partsUsed(config).filter((part) => part === 'reward' || part === 'environment');
  return [
    ...[...differences(config, baseline), ...own]
      .filter(({ path }) => isListed(path))
      .map(({ path, value }) => `${path} ${value}`),
    ...Object.values(env).flatMap((value) => (isRecord(value) && value.source ? `the file ${value.source}` : [])),
    ...parts.filter((part) => isListed(`plugin.${part}`)).map((part) => `the ${part} of ${plugin!.name}`),
    ...(Object.keys(policies).length > 0 ? ['your policies'] : []),
  ];
}

/** Read from the runs' own configs. One that only some methods get names them. */
export function departures(
  runs: readonly PlannedRun[],
  preset: string,
  varied: readonly string[],
  titleOf: (config: Config) => string,
): string[] {
  const methods = [...groupBy(runs, ({ config }) => titleOf(config))];
  const found = methods.flatMap(([title, [{ config }]]) =>
    departuresIn(config, preset, varied).map((text) => ({ title, text })),
  );
  return [...groupBy(found, ({ text }) => text)].map(([text, some]) =>
    some.length === methods.length ? text : `${text} (${some.map(({ title }) => title).join(' and ')} only)`,
  );
}
