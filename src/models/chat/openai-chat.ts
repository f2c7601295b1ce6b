/** Any server with OpenAI's chat completions, such as llama.cpp and Ollama. */
import { z } from 'zod';
import { ContextOverflow, type ChatModel, type ChatRequest, type Message } from '../../core/chat.ts';
import { InputError, quote } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { ChatServer, TransientFailure, type Answer, type Send, type ServerOptions } from './chat-server.ts';
import { parsedJson, readChoice, readCompletion, type Completion } from './completion.ts';
import { afterRefusal, fieldsIn, THINKING_TOKENS, usualDialect, type Dialect } from './dialect.ts';
import { schemaOf, tokensFor } from './fields.ts';
import { chatSeed } from './seeds.ts';
import { chatModelName, DEFAULT_MODELS, type ChatSettings } from './settings.ts';
import { TruncationCheck } from './truncation.ts';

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
    if (completion.isCrowdedOut && !completion.hadRoomToThink) {
      this.#dialect = { ...this.#dialect, thinks: true };
      completion = await this.#complete(request, attempt, send);
    }
    const count = async (other: Message[]): Promise<number> => {
      const probe = { messages: other, maxTokens: 1, temperature: 0, seed: 0 };
      return (await this.#complete(probe, attempt, send)).promptTokens;
    };
    const { model } = this.#dialect;
    if (await this.#truncation.wasCut(messages, completion, send, count)) throw new ContextOverflow(model);
    if (completion.isCrowdedOut && !completion.text.trim()) {
      throw new InputError(
        `${quote(model)} at ${this.#server.address} only thought, and gave no reply within ${THINKING_TOKENS} more tokens. ` +
          'Turn its thinking off at the server, or choose another chat.model.',
      );
    }
    const text = this.#server.withoutSecretKey(completion.text);
    const reply = choices ? readChoice(completion.text, choices) : text;
    if (reply !== undefined) return reply;
    throw new TransientFailure(`its model wrote ${quote(text)}, which is none of the choices`);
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
    if (status === 401 || status === 403) throw this.#server.keyRefusal(status);
    const said = `status ${status}, ${quote(this.#server.withoutKey(text), 200)}`;
    if (status === 408 || status === 429 || status >= 500) throw new TransientFailure(said, waitMilliseconds);
    if (/context[ _](size|length|window)/i.test(text)) throw new ContextOverflow(dialect.model);

    const isUnnamed = !this.settings.model && dialect.model === DEFAULT_MODELS.openai;
    const model = isUnnamed && /model/i.test(text) ? await this.#onlyModel(send) : undefined;
    if (model && model !== dialect.model) return { ...dialect, model };
    const adapted = status === 400 || status === 422 ? afterRefusal(dialect, text) : undefined;
    if (adapted) return adapted;
    throw new InputError(`${this.#server.address} refused the request (${said}). Check chat.url and chat.model.`);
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
    throw new InputError(`${address} has ${names.length} models. Set chat.model to one, such as ${some.join(', ')}.`);
  }
}
