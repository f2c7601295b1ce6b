/** What the methods that learn in text share: a policy is an agent's instructions, and a rewrite may have to earn its place. */
import { z } from 'zod';
import type { ChatModel, Message, Role } from '../../core/chat.ts';
import type { Watch } from '../../core/progress.ts';
import { integer } from '../../core/settings.ts';
import { askWithLongest } from './account.ts';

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
  /** Its last observation, to check the notes against. */
  ending: z.string().optional(),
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

/** Every coaching role opens alike, so that a server can keep that start in its cache. */
export const coachingMessages = ({ briefing }: Coaching, content: string): Message[] => [
  { role: 'system', content: `You coach the players of this game: ${briefing}` },
  { role: 'user', content },
];

/** Without a heading, the quotation marks around it, or a last sentence that the token limit cut off. */
function tidied(reply: string, isCutOff: boolean): string {
  const text = reply
    .trim()
    .replace(/^[^:.\n]{0,40}\binstructions\W{0,2}:\**\s*/i, '')
    .replace(/^"([^"]*)"?$/, '$1');
  const sentences = isCutOff ? /^.*\p{L}.*[.!?]["')]?(?=\s|$)/su.exec(text)?.[0] : undefined;
  return (sentences ?? text).slice(0, MAX_POLICY_LENGTH);
}

/** Few tokens are shorter, so a reply below this many characters a token ended by itself. */
const CHARACTERS_PER_TOKEN = 2;

/** `requests` are ever shorter forms of one. The reply is the model's likeliest. */
export async function consult(
  coaching: Coaching,
  role: Role,
  requests: readonly string[],
  replyTokens: number,
): Promise<string> {
  const reply = await askWithLongest(requests, replyTokens, async (content, maxTokens) => {
    const messages = coachingMessages(coaching, content);
    const text = await coaching.chatFor(role).reply({ messages, maxTokens, temperature: 0, seed: 0 });
    return tidied(text, text.length >= CHARACTERS_PER_TOKEN * maxTokens);
  });
  coaching.report?.({ text: reply });
  return reply;
}

/** An empty rewrite leaves the policy as it was. */
export async function rewritePolicy(
  coaching: Coaching,
  { agent, policy, advice }: { agent: string; policy: string; advice: string },
  policyTokens: number,
): Promise<string> {
  const request =
    `Old instructions: ${policy}\nAdvice: ${advice}\n\n` +
    `Rewrite the old instructions so that they follow the advice. Begin with "${agent} should", and keep them short.`;
  return (await consult(coaching, 'optimizer', [request], policyTokens)) || policy;
}

export const adviceTokensField = integer([8, 4096], 400, 'Advice length', 'The most tokens of advice to one agent.');
export const policyTokensField = integer([8, 2048], 1024, 'Policy length', 'The most tokens in a rewritten policy.');
