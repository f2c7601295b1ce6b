/** The config schema as a list of fields, for the page's form and the command line's help. */
import { z } from 'zod';
import { configSchema, type Config } from './config.ts';
import { valueAt } from './edits.ts';
import { presetConfig, PRESETS } from './presets.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Field {
  path: string;
  title: string;
  description: string;
  type: 'number' | 'integer' | 'boolean' | 'choice' | 'choices' | 'numbers' | 'text' | 'texts' | 'stages';
  options: string[];
}

export interface Section {
  title: string;
  fields: Field[];
}

const SCHEMA = z.toJSONSchema(configSchema);

const propertiesOf = (schema: JsonSchema): [string, JsonSchema][] =>
  Object.entries(schema.properties ?? {}) as [string, JsonSchema][];

function typeOf({ type, items }: JsonSchema, options: string[]): Field['type'] {
  if (type === 'array' && (items as JsonSchema).type === 'object') return 'stages';
  if (options.length) return type === 'array' ? 'choices' : 'choice';
  if (type === 'array') return (items as JsonSchema).type === 'string' ? 'texts' : 'numbers';
  if (type === 'string') return 'text';
  return type === 'integer' || type === 'boolean' ? type : 'number';
}

function fieldsOf(schema: JsonSchema, prefix: string): Field[] {
  return propertiesOf(schema).flatMap(([key, property]) => {
    const { title, description, items } = property;
    if (!title || !description) return [];
    const options = (((items as JsonSchema | undefined) ?? property).enum ?? []).map(String);
    return [{ path: prefix + key, title, description, type: typeOf(property, options), options }];
  });
}

/** The algorithm's and the environment's fields are those of the ones that `config` names. */
export function settingsSections(config: Config): Section[] {
  const sections = propertiesOf(SCHEMA).map(([key, property]) => {
    const isChosen = (variant: JsonSchema): boolean =>
      (variant.properties?.name as JsonSchema).const === valueAt(config, `${key}.name`);
    return { title: property.title ?? key, fields: fieldsOf(property.oneOf?.find(isChosen) ?? property, `${key}.`) };
  });
  return [{ title: 'Run', fields: fieldsOf(SCHEMA, '') }, ...sections].filter(({ fields }) => fields.length > 0);
}

/** The settings in which `config` departs from `baseline`. */
export function differences(config: Config, baseline: Config): { path: string; value: unknown }[] {
  return settingsSections(config)
    .flatMap(({ fields }) => fields.map(({ path }) => ({ path, value: valueAt(config, path) })))
    .filter(({ path, value }) => JSON.stringify(value) !== JSON.stringify(valueAt(baseline, path)));
}

export function describeDifference({ path, value }: { path: string; value: unknown }): string {
  if (path !== 'curriculum') return `${path} ${value}`;
  const { length } = value as Config['curriculum'];
  return length === 0 ? 'no curriculum' : `another curriculum, of ${length + 1} stages`;
}

export function nearestPreset(config: Config): string {
  const distances = Object.keys(PRESETS).map((name) => {
    const own = presetConfig(name, config.algorithm.name);
    return { name, distance: differences(config, own).length + (own.env.name === config.env.name ? 0 : 100) };
  });
  return distances.sort((a, b) => a.distance - b.distance)[0].name;
}
