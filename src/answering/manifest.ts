/** What a model needs beside its weights to be asked as it was trained. It holds no row and no setting of training. */
import { z } from 'zod';
import { checkFormat, validate } from '../core/parse.ts';
import { pathIn, readOptionalJson, type ModelFiles } from '../models/pretrained/model-files.ts';
import { precisionSchema } from '../models/pretrained/precision.ts';

export const MANIFEST_FILE = 'gymlet.json';
export const MANIFEST_FORMAT = 1;

const manifestSchema = z.object({
  format: z.literal(MANIFEST_FORMAT),
  form: z.enum(['pieces', 'lowercase', 'words', 'sorting', 'sums']),
  choices: z.array(z.string()).max(100_000),
  preface: z.string(),
  /** The environment's briefing, which a tiny model does not read. */
  instructions: z.string(),
  actions: z.enum(['constrained', 'free']),
  listActions: z.boolean(),
  maxReplyTokens: z.int().min(1).max(2048),
  context: z.int().min(2),
  /** That of the evaluations for a written reply, and that of training for the probabilities of choices. */
  temperatures: z.object({ writing: z.number().min(0), choosing: z.number().positive() }),
  fusedArithmetic: z.boolean(),
  precision: precisionSchema,
});
export type Manifest = z.infer<typeof manifestSchema>;

/** Undefined for a model that has none. */
export async function readManifest(files: ModelFiles): Promise<Manifest | undefined> {
  const json = await readOptionalJson(files, MANIFEST_FILE);
  if (json === undefined) return;
  const source = pathIn(files, MANIFEST_FILE);
  checkFormat(json, MANIFEST_FORMAT, source);
  return validate(manifestSchema, json, source);
}
