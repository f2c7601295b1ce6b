/** What the methods that learn in text share: a policy is an agent's instructions, and a rewrite may have to earn its place. */
import { z } from 'zod';
import type { ChatModel, Role } from '../../core/chat.ts';
import type { Watch } from '../../core/progress.ts';
import { integer } from '../../core/settings.ts';

export const VERDICTS = ['helped', 'hurt', 'neither'] as const;
export const MAX_POLICY_LENGTH = 8000;

/** By agent. */
export const policiesSchema = z.record(
  z.string(),
  z.string('use text').trim().max(MAX_POLICY_LENGTH, `use at most ${MAX_POLICY_LENGTH} characters`),
  'use a text for each agent, such as {"Blue": "Fetch onions."}',
);
export type Policies = z.infer<typeof policiesSchema>;

const creditSchema = z.object({
  /** Of the episode. */
  score: z.number(),
  /** Empty if the critic failed. */
  notes: z.array(z.object({ agent: z.string(), verdict: z.enum(VERDICTS), note: z.string() })),
  /** The last reply, if none could be read. */
  failure: z.string().optional(),
});
export type WordCredit = z.infer<typeof creditSchema>;

/** One iteration's reasoning. */
export const revisionSchema = z.object({
  credits: z.array(creditSchema),
  /** By agent: what its credits were merged into. */
  advice: z.record(z.string(), z.string()),
  before: policiesSchema,
  after: policiesSchema,
  /** Mean scores, if the rewrite was validated. */
  validation: z.object({ before: z.number(), after: z.number() }).optional(),
  kept: z.boolean(),
});
export type Revision = z.infer<typeof revisionSchema>;

/** Who learns, and who may be asked. */
export interface Coaching extends Pick<Watch, 'report'> {
  agents: readonly string[];
  briefing: string;
  chatFor(role: Role): ChatModel;
}

export const COACH_TEMPERATURE = 0.7;
const ADVICE_TOKENS = 64;

/** Without the quotation marks around it, or a last sentence that the token limit cut off. */
function tidied(reply: string): string {
  const text = reply.trim().replace(/^"([^"]*)"?$/, '$1');
  return (/^.*\p{L}.*[.!?]["')]?(?=\s|$)/su.exec(text)?.[0] ?? text).slice(0, MAX_POLICY_LENGTH);
}

export async function consult(
  { briefing, chatFor, report }: Coaching,
  role: Role,
  content: string,
  { maxTokens = ADVICE_TOKENS, seed }: { maxTokens?: number; seed: number },
): Promise<string> {
  const messages = [
    { role: 'system', content: `You coach the players of this game: ${briefing}` },
    { role: 'user', content },
  ] as const;
  const reply = tidied(await chatFor(role).reply({ messages, maxTokens, temperature: COACH_TEMPERATURE, seed }));
  report?.({ text: reply });
  return reply;
}

export const validationField = integer(
  [0, 4096],
  8,
  'Validation episodes',
  'A rewrite is kept only if it does no worse on them. 0 adopts every rewrite, as LangMARL’s paper does.',
);

/** The validation score of the policies in use, once it is known. */
export const validationScoreSchema = z.object({ score: z.number().optional() });
export type ValidationScore = z.infer<typeof validationScoreSchema>;

/** All agents' rewrites stand or fall together. */
export async function keepIfNoWorse(
  {
    policies: before,
    validate,
  }: { policies: Policies; validate(policies: Policies, episodes: number): Promise<number> },
  proposal: Pick<Revision, 'credits' | 'advice' | 'after'>,
  episodes: number,
  known: ValidationScore = {},
): Promise<{ revision: Revision; memory: ValidationScore }> {
  const differs = Object.keys(before).some((agent) => proposal.after[agent] !== before[agent]);
  if (!differs || episodes === 0) return { revision: { ...proposal, before, kept: differs }, memory: known };
  const validation = {
    before: known.score ?? (await validate(before, episodes)),
    after: await validate(proposal.after, episodes),
  };
  return {
    revision: { ...proposal, before, validation, kept: validation.after >= validation.before },
    memory: { score: Math.max(validation.before, validation.after) },
  };
}
