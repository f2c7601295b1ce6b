/** A role's prompts go to a chat model, or to the pretrained weights in training. */
import { firstThatFits, halvings, type ChatRequest, type Message } from '../../core/chat.ts';
import type { Learner } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import type { ChatTokenizer } from '../../models/pretrained/chat-tokenizer.ts';
import type { ChatClient } from '../../prompting/deliberation.ts';
import { fitted, sampleEach } from './sampling.ts';

const TEMPERATURE = 0.7;

export interface RolePrompt extends Pick<ChatRequest, 'choices' | 'maxTokens'> {
  /** How many steps of history there are to keep. */
  steps: number;
  messages(kept: number): Message[];
}

export type Responder = (prompts: readonly RolePrompt[], random: Random) => Promise<string[]>;

export function chatResponder({ chat, report }: Pick<ChatClient, 'chat' | 'report'>): Responder {
  return async (prompts, random) => {
    const replies: string[] = [];
    for (const { steps, messages, ...rest } of prompts) {
      const request = { ...rest, temperature: TEMPERATURE, seed: random.between(0, 2 ** 24) };
      const reply = await firstThatFits(halvings(steps), (kept) =>
        chat.reply({ ...request, messages: messages(kept) }),
      );
      replies.push(reply.trim());
      report?.({ text: reply, share: replies.length / prompts.length });
    }
    return replies;
  };
}

export function ownResponder(learner: Learner, tokenizer: ChatTokenizer): Responder {
  const { stops: stop } = tokenizer;
  return async (prompts, random) => {
    const asked = prompts.map(({ steps, messages, choices, maxTokens: wanted }) => {
      const menu = choices && tokenizer.menu(choices);
      const maxTokens = Math.min(wanted, Math.floor(learner.context / 2));
      const room = learner.context - (menu ? Math.max(...menu.choices.map(({ length }) => length)) : maxTokens);
      const promptWith = (kept: number): number[] => tokenizer.encode(tokenizer.prompt(messages(kept)));
      const prompt = promptWith(halvings(steps).find((kept) => promptWith(kept).length <= room) ?? 0);
      return { prompt: fitted(prompt, room), reply: menu ?? { stop, maxTokens }, texts: menu?.texts };
    });
    return (await sampleEach(learner, asked, TEMPERATURE, random)).map(
      ({ tokens, choice }, i) =>
        asked[i].texts?.[choice!] ?? tokenizer.decode(tokens.filter((token) => !stop.includes(token))).trim(),
    );
  };
}
