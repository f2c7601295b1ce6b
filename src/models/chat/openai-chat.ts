/** A client for any server with OpenAI's chat completions, such as llama.cpp and Ollama. */
import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import { ContextOverflow, withoutThought, type ChatModel, type ChatRequest, type Message } from '../../core/chat.ts';
import { InputError, quote } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import {
  ChatServer,
  TransientFailure,
  UnreadableReply,
  type Answer,
  type Send,
  type ServerOptions,
} from './chat-server.ts';
import { chatSeed, schemaOf, tokensFor } from './request-parts.ts';
import { chatModelName, DEFAULT_MODELS, type ChatSettings } from './settings.ts';
import { CHAT_WORDS } from './wording.ts';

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

/** What a server answers to a request for a chat completion. */
interface Completion {
  model: string;
  isOllama: boolean;
  /** Without any thought. */
  text: string;
  /** The model thought, and that left its reply empty or unfinished. */
  ranOutThinking: boolean;
  /** Both are 0 where the server does not count. */
  promptTokens: number;
  replyTokens: number;
}

/** Undefined if it is not JSON. */
function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined if it is no completion. */
function readCompletion(body: string): Completion | undefined {
  const { data } = completionSchema.safeParse(parsedJson(body));
  if (!data) return;
  const [{ message, finish_reason: ending }] = data.choices;
  const content = message.content ?? '';
  const text = withoutThought(content);
  const thought =
    message.reasoning ||
    message.reasoning_content ||
    data.usage?.completion_tokens_details?.reasoning_tokens ||
    /^\s*<think>\s*(?!<\/think>)\S/.test(content);
  return {
    model: data.model ?? '',
    isOllama: data.system_fingerprint === 'fp_ollama',
    text,
    ranOutThinking: Boolean(thought) && (ending === 'length' || !text.trim()),
    promptTokens: data.usage?.prompt_tokens ?? 0,
    replyTokens: data.usage?.completion_tokens ?? 0,
  };
}

const NUMBER = String.raw`(?<![\w.,-])-?\d+(?:[.,]\d+)?`;
const OUT_OF = new RegExp(String.raw`(${NUMBER})\s*(?:/|out of)\s*(\d+)`, 'gi');
const NAMED_SCORE = new RegExp(
  String.raw`\b(?:score|rating|grade)"?(?: is| of)?\s*[:=]?\s*"?(${NUMBER})(?!\d|\s*(?:-|–|to)\s*\d)`,
  'gi',
);

/** Where the choices are a scale from 0: the one score of a text such as "Score: 8/10". Another scale is not converted. */
function readScore(text: string, choices: readonly string[]): string | undefined {
  if (!choices.every((choice, i) => choice === String(i))) return;
  const plain = text.replaceAll('*', '');
  const shares = [...plain.matchAll(OUT_OF)];
  if (shares.some(([, , top]) => top !== choices.at(-1))) return;
  const scores = new Set([...shares, ...plain.matchAll(NAMED_SCORE)].map(([, score]) => score));
  return scores.size === 1 ? choices.find((choice) => scores.has(choice)) : undefined;
}

/** Also reads a server that ignores the schema, if its model names a choice and nothing else. */
function readChoice(text: string, choices: readonly string[]): string | undefined {
  const answer = String((parsedJson(text) as { answer?: unknown } | undefined)?.answer ?? text);
  const plain = (some: string): string => some.toLowerCase().replace(/^[\s"'`*]+|[\s"'`*.]+$/g, '');
  return (
    choices.find((choice) => choice === answer) ??
    choices.find((choice) => plain(choice) === plain(answer)) ??
    readScore(answer, choices)
  );
}

/** Tokens for a model that cannot be kept from thinking before it replies. */
const THINKING_TOKENS = 4096;

/** Servers differ in the fields that they take. Each says so when it refuses a request, and later requests follow that. */
interface Dialect {
  model: string;
  /** OpenAI's reasoning models refuse the first, and Ollama ignores the second. */
  limitField: 'max_tokens' | 'max_completion_tokens';
  /** Ollama lets a model think unless it is told not to, and the thought uses up the reply's tokens. */
  reasoningEffort?: 'none' | 'minimal';
  thinks: boolean;
  refused: readonly ('temperature' | 'seed')[];
}

const usualDialect = (model: string): Dialect => ({
  model,
  limitField: 'max_tokens',
  reasoningEffort: 'none',
  thinks: false,
  refused: [],
});

function fieldsIn(dialect: Dialect, sampling: Record<'maxTokens' | 'temperature' | 'seed', number>): object {
  const { model, limitField, reasoningEffort, thinks, refused } = dialect;
  return {
    model,
    [limitField]: sampling.maxTokens + (thinks ? THINKING_TOKENS : 0),
    reasoning_effort: reasoningEffort,
    temperature: refused.includes('temperature') ? undefined : sampling.temperature,
    seed: refused.includes('seed') ? undefined : sampling.seed,
  };
}

/** What to try after a server has refused a request with `errorText`. Undefined if nothing is left to change. */
function afterRefusal(dialect: Dialect, errorText: string): Dialect | undefined {
  if (dialect.limitField === 'max_tokens' && errorText.includes('max_completion_tokens')) {
    return { ...dialect, limitField: 'max_completion_tokens' };
  }
  // Some servers quote the whole request, and not all name the field that they do not know.
  if (dialect.reasoningEffort) {
    const takesMinimal = dialect.reasoningEffort === 'none' && errorText.includes('minimal');
    if (takesMinimal) return { ...dialect, reasoningEffort: 'minimal' };
    if (errorText.includes('reasoning') || !/temperature|seed/.test(errorText)) {
      return { ...dialect, reasoningEffort: undefined };
    }
  }
  const field = (['temperature', 'seed'] as const).find(
    (name) => errorText.includes(name) && !dialect.refused.includes(name),
  );
  return field && { ...dialect, refused: [...dialect.refused, field] };
}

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

/**
 * Notices a server that silently truncates a conversation. Past its context, Ollama leaves out the oldest messages after the
 * system's, where the task is, and answers with status 200. Only its count of the prompt's tokens shows that.
 */
class TruncationCheck {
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

/** For the JSON around a choice. */
const WRAPPING_TOKENS = 32;
const MAX_NAMED_MODELS = 10;

const modelsSchema = z.object({ data: z.array(z.object({ id: z.string() })).nullable() });

function replyTokens({ choices, fields, maxTokens }: ChatRequest): number {
  if (!choices) return fields ? tokensFor(fields, maxTokens) : maxTokens;
  return WRAPPING_TOKENS + Math.max(...choices.map((choice) => new TextEncoder().encode(choice).length));
}

/** A JSON schema is the one kind of constraint that these servers share. */
function formatOf({ choices, fields, maxTokens }: ChatRequest): object | undefined {
  const asked = choices ? [{ name: 'answer', choices }] : fields;
  return (
    asked && { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema: schemaOf(asked, maxTokens) } }
  );
}

export class OpenAiChat implements ChatModel {
  readonly #server: ChatServer;
  readonly #truncation = new TruncationCheck();
  /** That of the last request that the server took. */
  #dialect: Dialect;

  constructor(
    private readonly settings: Pick<ChatSettings, 'url' | 'model' | 'timeout' | 'retries'>,
    private readonly options: ServerOptions & Pick<Watch, 'note'> = {},
  ) {
    this.#server = new ChatServer(settings, options);
    this.#dialect = usualDialect(chatModelName({ provider: 'openai', model: settings.model }));
  }

  reply(request: ChatRequest): Promise<string> {
    return this.#server.call((send, attempt) => this.#attempt(request, attempt, send), request.signal);
  }

  close(): void {
    this.#server.close();
  }

  async #attempt(request: ChatRequest, attempt: number, send: Send): Promise<string> {
    const { messages, choices } = request;
    let completion = await this.#complete(request, attempt, send);
    if (completion.ranOutThinking && !completion.hadRoomToThink) {
      this.#dialect = { ...this.#dialect, thinks: true };
      completion = await this.#complete(request, attempt, send);
    }
    const count = async (other: Message[]): Promise<number> => {
      const probe = { messages: other, maxTokens: 1, temperature: 0, seed: 0 };
      return (await this.#complete(probe, attempt, send)).promptTokens;
    };
    const { model } = this.#dialect;
    if (await this.#truncation.wasCut(messages, completion, send, count)) throw new ContextOverflow(model);
    if (completion.ranOutThinking && !completion.text.trim()) {
      throw new InputError(
        `${quote(model)} at ${this.#server.address} only thought, and gave no reply within ${THINKING_TOKENS} more tokens. ` +
          `Turn its thinking off at the server, or change ${CHAT_WORDS.model}.`,
      );
    }
    const text = this.#server.withoutSecretKey(completion.text);
    const reply = choices ? readChoice(completion.text, choices) : text;
    if (reply !== undefined) return reply;
    throw new UnreadableReply(`wrote ${quote(text)}, which is none of the choices`);
  }

  /** Changes the request for as long as the server's refusals suggest a change. */
  async #complete(
    request: ChatRequest,
    attempt: number,
    send: Send,
  ): Promise<Completion & { hadRoomToThink: boolean }> {
    const { messages, temperature } = request;
    const sampling = { maxTokens: replyTokens(request), temperature, seed: chatSeed(request.seed, attempt) };
    for (let dialect = this.#dialect; ;) {
      const body = { ...fieldsIn(dialect, sampling), messages, response_format: formatOf(request) };
      const answer = await send('chat/completions', body);
      if (answer.status >= 300) {
        dialect = await this.#adapted(dialect, answer, send);
        continue;
      }
      const completion = readCompletion(answer.text);
      if (!completion) {
        const said = quote(this.#server.withoutKey(answer.text));
        throw new TransientFailure(`it answered ${said}, which is no chat completion`);
      }
      this.#adopt(dialect);
      return { ...completion, hadRoomToThink: dialect.thinks };
    }
  }

  #adopt(dialect: Dialect): void {
    if (dialect.refused.includes('temperature') && !this.#dialect.refused.includes('temperature')) {
      this.options.note?.(`${quote(dialect.model)} refuses a temperature, so it samples at its own.`);
    }
    this.#dialect = { ...dialect, thinks: dialect.thinks || this.#dialect.thinks };
  }

  /** Throws if no other request would do better. */
  async #adapted(dialect: Dialect, { status, text, waitMilliseconds }: Answer, send: Send): Promise<Dialect> {
    if (status === 401) throw this.#server.keyRefusal();
    const said = `status ${status}, ${quote(this.#server.withoutKey(text), 200)}`;
    if (status === 403) throw this.#server.accessRefusal(said);
    if (status === 408 || status === 429 || status >= 500) throw new TransientFailure(said, waitMilliseconds);
    if (/context[ _](size|length|window)/i.test(text)) throw new ContextOverflow(dialect.model);

    const isUnnamed = !this.settings.model && dialect.model === DEFAULT_MODELS.openai;
    const model = isUnnamed && /model/i.test(text) ? await this.#onlyModel(send) : undefined;
    if (model && model !== dialect.model) return { ...dialect, model };
    const adapted = status === 400 || status === 422 ? afterRefusal(dialect, text) : undefined;
    if (adapted) return adapted;
    throw new InputError(
      `${this.#server.address} refused the request (${said}). Check ${CHAT_WORDS.url} and ${CHAT_WORDS.model}.`,
    );
  }

  /** Undefined if the server does not list its models. */
  async #onlyModel(send: Send): Promise<string | undefined> {
    const { data: listed } = modelsSchema.safeParse(parsedJson((await send('models')).text));
    if (!listed) return;
    const names = (listed.data ?? []).map(({ id }) => this.#server.withoutSecretKey(id));
    if (names.length === 1) return names[0];
    const { address } = this.#server;
    if (names.length === 0) throw new InputError(`${address} has no model. Load one there.`);
    const some = names.slice(0, MAX_NAMED_MODELS).map((name) => quote(name));
    throw new InputError(
      `${address} has ${names.length} models. Set ${CHAT_WORDS.model} to one, such as ${some.join(', ')}.`,
    );
  }
}
