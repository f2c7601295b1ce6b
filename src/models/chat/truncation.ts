/**
 * Notices a server that cuts a conversation in silence. Past its context, Ollama leaves out the oldest messages after the
 * system's, where the task is, and answers with status 200. Only its count of the prompt's tokens shows that.
 */
import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import type { Message } from '../../core/chat.ts';
import type { Send } from './chat-server.ts';
import { parsedJson, type Completion } from './completion.ts';

/** For a template's markers around one message. */
const MARKER_TOKENS = 16;
/** No context is this short, so a smaller count means a whole prompt, or a server that does not count. */
const SHORTEST_CONTEXT = 16;
/** Below this count, other servers are trusted: some report a fixed number. */
const LONG_PROMPT = 256;
const PADDING = ' And so on, and so on.';

const loadedSchema = z.object({ models: z.array(z.object({ model: z.string(), context_length: z.int() })) });

const wordsIn = ({ content }: Message): number => content.match(/\S+/g)?.length ?? 0;
/** A token is at least a byte. */
const mostTokensIn = ({ content }: Message): number => new TextEncoder().encode(content).length + MARKER_TOKENS;

/** Undefined behind a gateway that passes on only OpenAI's routes. */
async function ollamaContext(send: Send, name: string): Promise<number | undefined> {
  const answer = await send('../api/ps').catch(() => undefined);
  const loaded = loadedSchema.safeParse(parsedJson(answer?.text ?? '')).data?.models;
  return loaded?.find(({ model }) => [name, `${name}:latest`].includes(model))?.context_length;
}

export class TruncationCheck {
  #context?: Promise<number | undefined>;
  /** The context is at least this long. */
  #longestPrompt = 0;

  /** `count` asks the server for the number of tokens that it reads of other messages. */
  async wasCut(
    messages: readonly Message[],
    { isOllama, model, promptTokens, replyTokens }: Completion,
    send: Send,
    count: (messages: Message[]) => Promise<number>,
  ): Promise<boolean> {
    if (promptTokens < SHORTEST_CONTEXT) return false;
    this.#longestPrompt = Math.max(this.#longestPrompt, promptTokens);
    const first = messages.findIndex(({ role }) => role !== 'system');
    if (isOllama) {
      const context = await (this.#context ??= ollamaContext(send, model));
      if (context && promptTokens + replyTokens > context) return true;
      // Ollama keeps as many messages as fit, so none is missing if any one of them would have had room.
      const longest = Math.max(0, ...messages.slice(first, -1).map(mostTokensIn));
      if (promptTokens + longest < (context ?? this.#longestPrompt)) return false;
    } else if (promptTokens < LONG_PROMPT || promptTokens >= sum(messages.map(wordsIn))) {
      return false;
    }
    // A server that reads the first message reads more when that message is longer.
    const padded = messages.with(first, { ...messages[first], content: messages[first].content + PADDING });
    return (await count(padded)) <= promptTokens;
  }
}
