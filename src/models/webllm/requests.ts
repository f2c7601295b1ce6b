import type { ChatCompletionRequestStreaming } from '@mlc-ai/web-llm';
import type { ChatRequest } from '../../core/chat.ts';
import { chatSeed, schemaOf, tokensFor } from '../chat/request-parts.ts';

/** What can cross to a worker. */
export type PlainRequest = Omit<ChatRequest, 'signal' | 'onText'>;

/** Qwen3's empty block of thought counts towards `max_tokens`, though not in `completion_tokens`. */
const SPARE_TOKENS = 8;

/** XGrammar reads a literal with JSON's escapes. */
function choiceGrammar(choices: readonly string[]): string {
  return `root ::= ${choices.map((choice) => JSON.stringify(choice)).join(' | ')}`;
}

/** The most tokens that the model itself may write. */
export function replyTokens({ choices, fields, maxTokens }: PlainRequest): number {
  // A token is at least a byte.
  if (choices) return 1 + Math.max(...choices.map((choice) => new TextEncoder().encode(choice).length));
  return fields ? tokensFor(fields, maxTokens) : maxTokens;
}

/** Every sampling setting is given, or the model's config would supply penalties of its own. */
export function completionRequest(id: string, request: PlainRequest): ChatCompletionRequestStreaming {
  const { messages, choices, fields, temperature, seed } = request;
  const thinks = /^Qwen3/.test(id);
  return {
    messages: messages.map((message) => ({ ...message })),
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: replyTokens(request) + (thinks ? SPARE_TOKENS : 0),
    temperature,
    top_p: 1,
    repetition_penalty: 1,
    frequency_penalty: 0,
    presence_penalty: 0,
    seed: chatSeed(seed),
    // With bounds on lengths, XGrammar takes seconds to compile a schema, and then admits characters that JSON forbids.
    response_format: choices
      ? { type: 'grammar', grammar: choiceGrammar(choices) }
      : fields && { type: 'json_object', schema: JSON.stringify(schemaOf(fields)) },
    extra_body: thinks ? { enable_thinking: false } : undefined,
  };
}

export const withoutEmptyThought = (text: string): string => text.replace(/^<think>\s*<\/think>\s*/, '');
