/** One decision of a model, outside a batch of episodes. */
import { sum } from '../core/arrays.ts';
import type { Decision } from '../core/episode.ts';
import type { Learner } from '../core/learner.ts';
import type { Random } from '../core/random.ts';
import { chosenReply } from '../models/trie.ts';
import type { Question } from './prompter.ts';

export interface WeighedChoice {
  action: string;
  probability: number;
}

export async function drawReply(
  learner: Learner,
  { prompt, reply, decisionOf }: Question,
  temperature: number,
  random: Random,
): Promise<Decision> {
  const sampler = learner.sampler(1);
  try {
    const [drawn] = await sampler.sample([{ slot: 0, prompt, reply, random }], temperature);
    return decisionOf(drawn);
  } finally {
    sampler.close();
  }
}

/** Exact, and the likeliest first. Undefined where the model writes. */
export async function weighChoices(
  learner: Learner,
  { prompt, reply, decisionOf }: Question,
  temperature: number,
): Promise<WeighedChoice[] | undefined> {
  if (!('choices' in reply)) return;
  const replies = reply.choices.map((_, choice) => chosenReply(reply.choices, choice, prompt.length));
  const rows = replies.map(({ tokens, targets }) => ({ tokens: [...prompt, ...tokens], targets }));
  const logprobs = rows.length > 1 ? await learner.score(rows, temperature) : [[0]];
  return replies
    .map((some, i) => ({ action: decisionOf(some).action, probability: Math.exp(sum(logprobs[i])) }))
    .sort((a, b) => b.probability - a.probability);
}
