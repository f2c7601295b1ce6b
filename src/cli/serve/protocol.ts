/** OpenEnv's messages, and what Gymlet puts into them. */
import { z } from 'zod';
import { word } from '../../core/settings.ts';

export const MAX_MESSAGE_BYTES = 2 ** 20;

export const episodeId = z.string().max(255).nullish();

/** Other keys are ignored, as OpenEnv's own server ignores what an environment does not take. */
export const resetSchema = z.object({
  seed: z.int().min(0).nullish(),
  episode_id: episodeId,
  split: word(['train', 'test']).nullish(),
});

export const actionSchema = z.strictObject({
  message: z.string().describe('One of the observation’s actions, or any text where it is open.'),
  metadata: z.looseObject({ episode_id: episodeId }).optional(),
});

export const observationSchema = z.object({
  text: z.string(),
  actions: z.array(z.string()).describe('The admissible actions. With none, the answer is written.'),
  open: z.boolean().describe('Whether other text is valid too.'),
  state_key: z.string().describe('Equal for situations that step-level credit may compare. Not for a policy.'),
  milestone: z.string().nullable().describe('Reached by the last action.'),
  valid: z.boolean(),
  success: z.boolean(),
  truncated: z.boolean().describe('The step limit ended the episode.'),
  rewards: z.array(z.number()).optional().describe('From each reward function, where there are several.'),
  agent: z.int().optional().describe('In a team, whose turn it is.'),
  briefing: z.string().optional().describe('The rules, after a reset.'),
  compact: z.object({ text: z.string(), actions: z.array(z.string()) }).describe('As a tiny model reads them.'),
});

export const stateSchema = z.object({ episode_id: z.string().nullable(), step_count: z.int() });

export interface Reply {
  observation: z.infer<typeof observationSchema>;
  reward: number | null;
  done: boolean;
}

type Code = 'INVALID_JSON' | 'UNKNOWN_TYPE' | 'VALIDATION_ERROR' | 'EXECUTION_ERROR' | 'CAPACITY_REACHED';

export class ProtocolError extends Error {
  constructor(
    readonly code: Code,
    message: string,
    readonly details: object = {},
  ) {
    super(message);
  }
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const errors = error.issues.slice(0, 10).map(({ code, path, message }) => ({ type: code, loc: path, msg: message }));
  throw new ProtocolError(
    'VALIDATION_ERROR',
    errors.map(({ loc, msg }) => [loc.join('.'), msg].filter(Boolean).join(': ')).join('; '),
    { errors },
  );
}

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ProtocolError('INVALID_JSON', `Invalid JSON: ${(error as Error).message}`);
  }
}
