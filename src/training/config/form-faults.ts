/** What is wrong with a config, in the words of the page's form and not in the command line's paths. */
import { messageOf } from '../../core/errors.ts';
import { SchemaError } from '../../core/parse.ts';
import type { Config } from './config.ts';
import { settingsSections, type Field } from './settings-fields.ts';

export interface FormFault {
  /** Of the fields that it stands beside. */
  paths: string[];
  reason: string;
  /** For a place away from those fields. */
  summary: string;
}

type PlacedField = Field & { section: string };

/** A path with a value, a name in camel case, or a factor of a product or a quotient. */
const SETTING_NAME = /\b([a-z]\w*\.[a-z]\w*)=(\S+)|\b[a-z]+[A-Z]\w*|\w+(?= [×÷] )|(?<= [×÷] )\w+/g;
const sentence = (text: string): string => `${text[0].toUpperCase()}${text.slice(1)}.`;

function faultOf(path: string, reason: string, fields: PlacedField[]): FormFault {
  const [section] = path.split('.');
  // A role's own model is set with the shared one's fields.
  const formPath = path.replace(/^cast\.\w+/, 'chat');
  const concerned = new Set(fields.filter((field) => `${formPath}.`.startsWith(`${field.path}.`)));
  const [, stage, setting] = /^curriculum\.(\d+)(?:\.set\.(.+))?/.exec(path) ?? [];
  const worded = (stage ? `stage ${Number(stage) + 1}${setting ? `, at ${setting}` : ''}: ${reason}` : reason)
    .replace('in GYMLET_API_KEY, or in the field in the page', 'in the field Key')
    .replace(SETTING_NAME, (name, elsewhere?: string, value?: string) => {
      const field = fields.find((some) => some.path === (elsewhere ?? `${section}.${name}`));
      if (!field) return name;
      if (elsewhere) return `${field.title} under ${field.section} to ${value}`;
      concerned.add(field);
      return field.title;
    });
  const [first] = concerned;
  if (!first) {
    const own = /^(?:plugin\.settings|policies)\.(.+)/.exec(path)?.[1];
    const summary = `${own ?? (section === 'env' ? 'The task' : 'Settings')}: ${worded}.`;
    return { paths: own ? [path] : [], reason: sentence(worded), summary };
  }
  const place = concerned.size > 1 ? first.section : `${first.title}, under ${first.section}`;
  const paths = section === 'cast' ? [path] : [...concerned].map((field) => field.path);
  return { paths, reason: sentence(worded), summary: `${place}: ${worded}.` };
}

/** Of what checking `draft` threw. There is at least one. */
export function formFaults(error: unknown, draft: Config): FormFault[] {
  if (!(error instanceof SchemaError)) return [{ paths: [], reason: messageOf(error), summary: messageOf(error) }];
  const fields = settingsSections(draft).flatMap(({ title, fields }) =>
    fields.map((field) => ({ ...field, section: title })),
  );
  return error.issues.map(({ path, reason }) => faultOf(path, reason, fields));
}
