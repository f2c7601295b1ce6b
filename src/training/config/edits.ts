/** Changes to a config that has not been checked yet, by dotted path. */
import { ALL_ALGORITHMS } from '../../algorithms/registry.ts';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord } from '../../core/parse.ts';

export type Change = readonly [path: string, value: unknown];

/** JSON if it parses as JSON, and otherwise text. */
export function readValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** As `--set` takes it. */
export function writeChange([path, value]: Change): string {
  return `${path}=${typeof value === 'string' && readValue(value) === value ? value : JSON.stringify(value)}`;
}

export function valueAt(config: object, path: string): unknown {
  return path.split('.').reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], config);
}

/** A section can be written as its bare name. */
export function nameOf(config: object, section: 'algorithm' | 'env'): string {
  const name = valueAt(config, `${section}.name`) ?? valueAt(config, section);
  return typeof name === 'string' ? name.toLowerCase() : '';
}

export function recipeOf(config: object): Change[] {
  return Object.entries(ALL_ALGORITHMS.find(({ name }) => name === nameOf(config, 'algorithm'))?.recipe ?? {});
}

function replace(config: object, path: string, value: unknown): object {
  const [key, ...rest] = path.split('.');
  const current: unknown = Object.hasOwn(config, key) ? config[key as keyof object] : undefined;
  if (key === '__proto__' || (rest.length > 0 && current !== undefined && !isRecord(current))) {
    throw new InputError(`${quote(path)} is not a setting. \`gymlet train --help\` lists them.`);
  }
  if (path === 'name') return String(value).toLowerCase() === current ? config : { name: value };
  return { ...config, [key]: rest.length ? replace(current ?? {}, rest.join('.'), value) : value };
}

/** Fills in what the algorithm's recipe sets and the config does not. */
export function withRecipe(config: object): object {
  return recipeOf(config).reduce((draft, [path, value]) => {
    const section = valueAt(draft, path.split('.')[0]);
    const isOpen = section === undefined || (isRecord(section) && valueAt(draft, path) === undefined);
    return isOpen ? replace(draft, path, value) : draft;
  }, config);
}

/** A section that is only a name becomes a whole one when a setting goes into it. */
function withSectionOf(config: object, path: string): object {
  const section = /^(algorithm|env)\./.exec(path)?.[1];
  const name = section && valueAt(config, section);
  return section && typeof name === 'string' ? { ...config, [section]: { name: name.toLowerCase() } } : config;
}

/**
 * Naming another algorithm resets its settings, and those that the old or the new recipe covers. Naming another
 * environment resets its settings and the curriculum.
 */
export function withSetting(config: object, path: string, value: unknown): object {
  const changed = replace(withSectionOf(config, path), path, value);
  const wasEnv = nameOf(config, 'env');
  if (wasEnv && nameOf(changed, 'env') !== wasEnv) return replace(changed, 'curriculum', undefined);
  if (nameOf(changed, 'algorithm') === nameOf(config, 'algorithm')) return changed;
  const covered = [...recipeOf(config), ...recipeOf(changed)];
  return covered.reduce((draft, [coveredPath]) => replace(draft, coveredPath, undefined), changed);
}

export function withSettings(config: object, changes: readonly Change[]): object {
  return changes.reduce((draft, [path, value]) => withSetting(draft, path, value), config);
}
