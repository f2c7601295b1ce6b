/** `POST /advantages`: the credit that a run would give to episodes which another trainer has played. */
import { z } from 'zod';
import type { Episode, PerStep } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import { word } from '../../core/settings.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import type { Config } from '../../training/config/config.ts';
import { openPlugin, partsUsed } from '../../training/config/plugin-use.ts';
import { servedAdvantages } from '../../training/inspect/served-credit.ts';
import { checked } from './protocol.ts';
import { taskFor } from './session.ts';

const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

const reward = z.number().min(-1e9).max(1e9);
const stepSchema = z
  .object({
    state_key: z.string(),
    action: z.string(),
    observation: z.string(),
    reward,
    valid: z.boolean(),
    milestone: optional(z.string()),
    logprob: z.number().optional(),
  })
  .transform(({ state_key, ...step }) => ({ ...step, stateKey: state_key }));
const episodeSchema = z.object({
  group: z.string(),
  /** These two are those of its reset, and tell a plugin's reward the task. */
  seed: optional(z.int().min(0)),
  split: optional(word(['train', 'test'])),
  intro: z.string(),
  success: z.boolean(),
  steps: z.array(stepSchema).min(1),
  rewards: optional(z.array(reward)),
});
const requestSchema = z.object({ episodes: z.array(episodeSchema) });

function readEpisodes({ env, plugin }: Config, body: unknown): Episode[] {
  const mayReadTask = plugin?.reward && /\btask\b/.test(plugin.code);
  return checked(requestSchema, body).episodes.map(({ seed, split, ...episode }, i) => {
    if (!mayReadTask) return { ...episode, task: { kind: 'task' } };
    if (seed !== undefined) return { ...episode, task: taskFor(env, split, seed) };
    throw new InputError(`episodes.${i} has no seed, and ${plugin.name} may read its task. Add the seed of its reset.`);
  });
}

export interface CreditService {
  advantages(body: unknown): Promise<PerStep>;
  close(): void;
}

export async function openCreditService(config: Config, openSandbox?: OpenSandbox): Promise<CreditService> {
  const parts = partsUsed(config).filter((part) => part !== 'environment' && part !== 'loss');
  const plugin = parts.length > 0 ? await openPlugin(config, parts, openSandbox) : undefined;
  return {
    advantages: async (body) => servedAdvantages(config, readEpisodes(config, body), plugin),
    close: () => plugin?.close(),
  };
}
