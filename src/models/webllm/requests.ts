import type { ChatCompletionRequestStreaming } from '@mlc-ai/web-llm';
import type { ChatRequest } from '../../core/chat.ts';
import { schemaOf, tokensFor } from '../chat/fields.ts';
import { chatSeed } from '../chat/seeds.ts';

/** What can cross to a worker. */
export type PlainRequest = Omit<ChatRequest, 'signal' | 'onText'>;

/** Qwen3's empty block of thought counts as output. */
const SPARE_TOKENS = 8;

/** XGrammar reads a literal with JSON's escapes. */
function choiceGrammar(choices: readonly string[]): string {
  return `root ::= ${choices.map((choice) => JSON.stringify(choice)).join(' | ')}`;
}

/** Every sampling setting is given, or the model's config would supply penalties of its own. */
export function completionRequest(
  id: string,
  { messages, choices, fields, maxTokens, temperature, seed }: PlainRequest,
): ChatCompletionRequestStreaming & { max_tokens: number } {
  const thinks = /^Qwen3/.test(id);
  // A token is at least a byte.
  const longest = choices && 1 + Math.max(...choices.map((choice) => new TextEncoder().encode(choice).length));
  return {
    messages: messages.map((message) => ({ ...message })),
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: (longest ?? (fields ? tokensFor(fields, maxTokens) : maxTokens)) + (thinks ? SPARE_TOKENS : 0),
    temperature,
    top_p: 1,
    repetition_penalty: 1,
    frequency_penalty: 0,
    presence_penalty: 0,
    seed: chatSeed(seed),
    response_format: choices
      ? { type: 'grammar', grammar: choiceGrammar(choices) }
      : fields && { type: 'json_object', schema: JSON.stringify(schemaOf(fields, maxTokens)) },
    extra_body: thinks ? { enable_thinking: false } : undefined,
  };
}

export const withoutThought = (text: string): string => text.replace(/^<think>\s*<\/think>\s*/, '');
