/** The config schema as a list of fields, for the page's form and the command line's help. */
import { z } from 'zod';
import { configSchema, type Config } from './config.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Field {
  path: string;
  title: string;
  description: string;
  type: 'number' | 'integer' | 'boolean' | 'choice' | 'choices';
  options: string[];
}

export interface Section {
  title: string;
  fields: Field[];
}

const SCHEMA = z.toJSONSchema(configSchema);

const propertiesOf = (schema: JsonSchema): [string, JsonSchema][] =>
  Object.entries(schema.properties ?? {}) as [string, JsonSchema][];

function fieldsOf(schema: JsonSchema, prefix: string): Field[] {
  return propertiesOf(schema).flatMap(([key, property]) => {
    const { type, title, description, items } = property;
    if (!title || !description) return [];
    const options = (((items as JsonSchema | undefined) ?? property).enum ?? []) as string[];
    const kind = type === 'array' ? 'choices' : options.length ? 'choice' : (type as Field['type']);
    return [{ path: prefix + key, title, description, type: kind, options }];
  });
}

export function valueAt(config: object, path: string): unknown {
  return path.split('.').reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], config);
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
