import { groupBy } from '../../core/arrays.ts';
import { cachedFor } from '../../core/memo.ts';
import { isRecord } from '../../core/parse.ts';
import { deriveSeed } from '../../core/random.ts';
import { isPluginEnv } from '../../envs/plugin.ts';
import { withoutOtherColumns } from '../../envs/questions/set.ts';
import type { Config } from '../config/config.ts';
import { rowLabel, type PlannedRun } from './plan.ts';

/** Code and tables are told apart by a fingerprint. */
const LONGEST = 48;

const shortened = (text: string): string =>
  text.length > LONGEST ? `${text.length} characters, #${deriveSeed(text).toString(36)}` : text;

/** Of what was read from a person's files. */
const fingerprintOf = cachedFor((content: object) => shortened(JSON.stringify(content)));

function leaves(value: unknown, path: string): [string, string][] {
  if (value === undefined || path === 'seed' || path === 'env.described') return [];
  if (isRecord(value) && path.startsWith('env.') && 'source' in value) return [[path, fingerprintOf(value)]];
  if (isRecord(value)) {
    return Object.entries(value).flatMap(([key, inner]) => leaves(inner, path ? `${path}.${key}` : key));
  }
  return [[path, shortened(typeof value === 'string' ? value : JSON.stringify(value))]];
}

/** The settings that are not the same for all methods, with each method's value, or `–` where it has none. */
export function configDifferences(runs: readonly PlannedRun[]): {
  labels: string[];
  rows: { path: string; values: string[] }[];
} {
  const methods = [...groupBy(runs, rowLabel)];
  // A file's other columns are kept only for a plugin's reward, and do not make it another file.
  const settings = methods.map(
    ([, [{ config }]]) => new Map(leaves({ ...config, env: withoutOtherColumns(config.env) }, '')),
  );
  const paths = [...new Set(settings.flatMap((own) => [...own.keys()]))].sort();
  const rows = paths.map((path) => ({ path, values: settings.map((own) => own.get(path) ?? '–') }));
  return { labels: methods.map(([label]) => label), rows: rows.filter(({ values }) => new Set(values).size > 1) };
}

/** The settings on which a scripted player's result depends, by their paths, apart from the seed. */
export function taskSettings({ env, evaluation: { episodes, samples }, plugin }: Config): [string, string][] {
  const rules = isPluginEnv(env) ? { code: plugin?.code, settings: plugin?.settings } : undefined;
  return leaves({ env: withoutOtherColumns(env), evaluation: { episodes, samples }, plugin: rules }, '');
}

/** Runs that differ only in their seed have the same key. */
export const methodKey = ({ config }: Pick<PlannedRun, 'config'>): string => JSON.stringify(leaves(config, ''));
