/** What a server answers to a request for a chat completion. */
import { z } from 'zod';

const optionalText = z.string().nullish().catch(undefined);
const tokenCount = z.number().catch(0);

const completionSchema = z.object({
  model: optionalText,
  system_fingerprint: optionalText,
  choices: z
    .array(
      z.object({
        finish_reason: optionalText,
        message: z.object({ content: z.string().nullish(), reasoning: optionalText, reasoning_content: optionalText }),
      }),
    )
    .min(1),
  usage: z
    .object({
      prompt_tokens: tokenCount,
      completion_tokens: tokenCount,
      completion_tokens_details: z.object({ reasoning_tokens: tokenCount }).nullish(),
    })
    .nullish()
    .catch(undefined),
});

/** A server that does not separate a model's thought leaves it at the head of the reply. */
const LEADING_THOUGHT = /^\s*<think>.*?(<\/think>\s*|$)/s;

export interface Completion {
  model: string;
  isOllama: boolean;
  /** Without any thought. */
  text: string;
  /** The model thought, and that left its reply empty or unfinished. */
  isCrowdedOut: boolean;
  /** Both are 0 where the server does not count. */
  promptTokens: number;
  replyTokens: number;
}

/** Undefined if it is not JSON. */
export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined if it is no completion. */
export function readCompletion(body: string): Completion | undefined {
  const { data } = completionSchema.safeParse(parsedJson(body));
  if (!data) return;
  const [{ message, finish_reason: ending }] = data.choices;
  const content = message.content ?? '';
  const text = content.replace(LEADING_THOUGHT, '');
  const thought =
    message.reasoning ||
    message.reasoning_content ||
    data.usage?.completion_tokens_details?.reasoning_tokens ||
    /^\s*<think>\s*(?!<\/think>)\S/.test(content);
  return {
    model: data.model ?? '',
    isOllama: data.system_fingerprint === 'fp_ollama',
    text,
    isCrowdedOut: Boolean(thought) && (ending === 'length' || !text.trim()),
    promptTokens: data.usage?.prompt_tokens ?? 0,
    replyTokens: data.usage?.completion_tokens ?? 0,
  };
}

/** Also reads a server that ignores the schema, if its model names a choice and nothing else. */
export function readChoice(text: string, choices: readonly string[]): string | undefined {
  const answer = String((parsedJson(text) as { answer?: unknown } | undefined)?.answer ?? text);
  const plain = (some: string): string => some.toLowerCase().replace(/^[\s"'`*]+|[\s"'`*.]+$/g, '');
  return choices.find((choice) => choice === answer) ?? choices.find((choice) => plain(choice) === plain(answer));
}
