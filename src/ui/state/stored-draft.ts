/** The draft as the browser keeps it. It holds whatever was typed, so it need not be a valid config. */
import { z } from 'zod';
import { isRecord } from '../../core/parse.ts';
import { withoutSecrets } from '../../core/secrets.ts';
import type { DeviceChoice } from '../../kernels/adapter.ts';
import { PARTS, type Part, type PluginSettings } from '../../plugins/settings.ts';
import { parseConfig, type Config } from '../../training/config/config.ts';
import { nameOf, withSetting } from '../../training/config/edits.ts';
import { FIRST_PRESET, presetConfig, PRESETS } from '../../training/config/presets.ts';

const FORMAT = 1;

export interface OwnCode {
  plugin: PluginSettings;
  parts: Part[];
  /** Its exported settings, where it has been run. */
  defaults?: PluginSettings['settings'];
}

/** What a person's files were read into. */
export interface Loaded {
  source: string;
  value: object;
}

export interface Draft {
  preset: string;
  device: DeviceChoice;
  effort: number;
  draft: Config;
  ownCode?: OwnCode;
  policies: Config['policies'];
  earlierAlgorithms: Record<string, Config['algorithm']>;
  from?: { id: string; name: string };
  linkNote?: string;
  controls?: string[];
  /** What was chosen under Share. */
  sharing: { forClass: boolean; controls: string[] };
}

export const FIRST_SHARING: Draft['sharing'] = { forClass: false, controls: ['algorithm', 'seed'] };

export const filesSchema: z.ZodType<Record<string, Loaded | undefined>> = z.record(
  z.string(),
  z.object({ source: z.string(), value: z.custom<object>(isRecord) }).optional(),
);

/** The form needs every section and every list to be there. A setting that is new since takes the preset's value. */
function filledIn(stored: unknown, usual: unknown): unknown {
  if (Array.isArray(usual)) return Array.isArray(stored) ? stored : usual;
  if (!isRecord(usual)) return stored === undefined ? usual : stored;
  if (!isRecord(stored)) return usual;
  const known = Object.entries(usual).map(([key, value]) => [key, filledIn(stored[key], value)]);
  return { ...stored, ...Object.fromEntries(known) };
}

const values = z.record(z.string(), z.any());

export const storedDraftSchema: z.ZodType<Draft> = z
  .object({
    format: z.literal(FORMAT),
    preset: z.string().transform((name) => (Object.hasOwn(PRESETS, name) ? name : FIRST_PRESET)),
    device: z.enum(['auto', 'gpu', 'cpu']),
    effort: z.number().positive().max(1),
    draft: values,
    ownCode: z
      .object({
        plugin: z.object({
          name: z.string(),
          code: z.string(),
          settings: values,
          reward: z.boolean(),
          loss: z.boolean().default(false),
        }),
        parts: z.array(z.enum(PARTS)),
        defaults: values.optional(),
      })
      .optional(),
    policies: z.record(z.string(), z.string()),
    earlierAlgorithms: z.record(z.string(), z.looseObject({ name: z.string() })),
    from: z.object({ id: z.string(), name: z.string() }).optional(),
    linkNote: z.string().optional(),
    controls: z.array(z.string()).optional(),
    sharing: z.object({ forClass: z.boolean(), controls: z.array(z.string()) }),
  })
  .transform(({ format: _, ...stored }, context) => {
    try {
      const preset = presetConfig(stored.preset, nameOf(stored.draft, 'algorithm'));
      const usual = parseConfig(withSetting(preset, 'env.name', nameOf(stored.draft, 'env')), 'The draft');
      return { ...stored, draft: filledIn(stored.draft, usual) as Config };
    } catch {
      context.addIssue('it names an algorithm or an environment that this release lacks');
      return z.NEVER;
    }
  });

/** An address is stored without its password and the values of its query, even while it is not valid. */
export function toStore(whole: Draft): Draft & { format: number } {
  const text = JSON.stringify(whole.draft, (key, value: unknown) =>
    key === 'url' && typeof value === 'string' ? withoutSecrets(value).replace(/^(\s*\w+:\/\/)?[^/]*@/, '$1') : value,
  );
  return { format: FORMAT, ...whole, draft: JSON.parse(text) as Config };
}
