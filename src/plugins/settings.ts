import { z } from 'zod';

export const MAX_PLUGIN_BYTES = 2 ** 18;

/** What a plugin may export. */
export const PARTS = ['estimator', 'setFunction', 'reward', 'loss', 'environment'] as const;
export type Part = (typeof PARTS)[number];

const simple = z.union([z.number(), z.boolean(), z.string()]);
export const valuesSchema = z.record(
  z.string(),
  z.union([simple, z.array(simple)], 'use a finite number, text, true, false or a list of those'),
  'use an object, such as { gamma: 0.9 }',
);

export const pluginSettings = z.strictObject({
  name: z
    .string('use text')
    .regex(/^\P{Cc}{1,100}$/u, 'use one line of up to 100 characters')
    .default('plugin.ts'),
  code: z.string('name the file with --plugin').max(MAX_PLUGIN_BYTES, 'use at most 256 KB of code'),
  /** In place of those that the code exports. */
  settings: valuesSchema.default({}),
  /** Whether its `reward` replaces the environment's. */
  reward: z.boolean('use true or false').default(false),
  /** Whether its `loss` replaces the clipped term. */
  loss: z.boolean('use true or false').default(false),
});
export type PluginSettings = z.infer<typeof pluginSettings>;

/** So that a file is the same plugin however an editor ended its lines. */
export const normalisedCode = (code: string): string => code.replace(/\r\n?/g, '\n').trimEnd() + '\n';
