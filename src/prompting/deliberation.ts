import type { ChatModel, ChatRequest, Message } from '../core/chat.ts';
import type { Watch } from '../core/progress.ts';

export interface Thinking {
  /** Tokens of reasoning before an answer. */
  thinking: number;
  /** How a player is asked for it, if not in the usual words. */
  thinkingPrompt?: string;
}

/** A chat model in a role. */
export interface ChatClient extends Thinking, Pick<Watch, 'report'> {
  chat: ChatModel;
  /** A history that is too long then keeps its start for many steps, so that the model's cache stays of use. */
  cutsRarely?: boolean;
}

interface Matter extends Pick<ChatRequest, 'choices' | 'maxTokens' | 'temperature' | 'seed'> {
  history: readonly Message[];
  situation: string;
  /** What to ask for first, and what then. */
  think: string;
  answer: string;
}

/** Two calls, so that a grammar holds only the answer and the reasoning can be cut off at any length. */
export async function deliberate(
  { chat, thinking }: ChatClient,
  { history, situation, think, answer, choices, maxTokens, ...sampling }: Matter,
): Promise<{ thought?: string; answer: string }> {
  const asking = (question: string): Message[] => [
    ...history,
    { role: 'user', content: `${situation}\n\n${question}` },
  ];
  if (thinking === 0) {
    return { answer: await chat.reply({ ...sampling, messages: asking(answer), choices, maxTokens }) };
  }
  const thought = await chat.reply({ ...sampling, messages: asking(think), maxTokens: thinking });
  const messages: Message[] = [
    ...asking(think),
    { role: 'assistant', content: thought },
    { role: 'user', content: answer },
  ];
  const reply = await chat.reply({ ...sampling, seed: sampling.seed + 1, messages, choices, maxTokens });
  return { thought: thought.trim(), answer: reply };
}
