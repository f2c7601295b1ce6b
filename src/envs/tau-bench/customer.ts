import { firstThatFits, halvings, type ChatModel, type Message } from '../../core/chat.ts';
import type { Ticket } from './domain.ts';

export const STOP = '###STOP###';

/** Without a message, it opens the conversation. */
export type Customer = (message?: string) => string | Promise<string>;

/** It goes by keywords. With a task that has no lines, it reads its whole brief out. */
export function scriptedCustomer({ lines, instruction, user_id }: Ticket): Customer {
  const brief = `This is my brief: ${instruction}`;
  const { opening, identity, details } = lines ?? {
    opening: brief,
    identity: `My user id is ${user_id}.`,
    details: brief,
  };
  const replies: [RegExp, string][] = [
    [/anything else|goodbye/i, `No, that is all. ${STOP}`],
    [/e-?mail|user id|your name|who you are/i, identity],
    [/go ahead|confirm|proceed/i, 'Yes, please do.'],
    [/\?|details|tell me/i, details],
    // It leaves at the first answer, so that trying them all wins nothing.
    [/not allow|cannot|can't|unable|\b(?:pending|processed|delivered)\b/i, lines ? `I see. ${STOP}` : 'I see.'],
  ];
  return (message) =>
    message === undefined
      ? opening
      : (replies.find(([pattern]) => pattern.test(message))?.[1] ?? `I do not follow. ${opening}`);
}

const MAX_TOKENS = 160;

/** It is told its brief and the agent's messages, and nothing of the tools. */
export function chatCustomer({ instruction }: Ticket, chat: ChatModel): Customer {
  const rules =
    `You are a customer who writes to a service agent. Your brief: ${instruction}\n` +
    'Write one short message at a time, in your own words. Give only what is asked for, and make nothing up. ' +
    `When your matter is settled, write ${STOP} alone.`;
  const turns: Message[] = [];
  return async (message = 'Hello! How can I help you?') => {
    turns.push({ role: 'user', content: message });
    const content = await firstThatFits(halvings((turns.length - 1) / 2), (kept) => {
      const messages: Message[] = [{ role: 'system', content: rules }, ...turns.slice(-2 * kept - 1)];
      return chat.reply({ messages, maxTokens: MAX_TOKENS, temperature: 0, seed: 0 });
    });
    turns.push({ role: 'assistant', content });
    return content.trim();
  };
}
