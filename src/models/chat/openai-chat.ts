/** Any server with OpenAI's chat completions, such as llama.cpp and Ollama. */
import { z } from 'zod';
import { ContextOverflow, type ChatModel, type ChatRequest, type Field } from '../../core/chat.ts';
import { causeOf, InputError, quote, RunError } from '../../core/errors.ts';
import { pause, Watchdog } from '../../core/progress.ts';
import { schemaOf, tokensFor } from './fields.ts';
import { chatSeed } from './seeds.ts';
import { chatModelName, type ChatSettings } from './settings.ts';

const MAX_REPLY_BYTES = 4 * 2 ** 20;
const MAX_WAIT_MILLISECONDS = 30_000;
/** For the JSON around a choice. */
const WRAPPING_TOKENS = 32;

const completionSchema = z.object({
  choices: z.array(z.object({ message: z.object({ content: z.string().nullish() }) })).min(1),
});

/** A failure that another try may mend. */
class Passing extends Error {
  constructor(
    message: string,
    readonly waitMilliseconds = 0,
  ) {
    super(message);
  }
}

/** A JSON schema is the one kind of constraint that these servers share. */
function formatOf(fields: readonly Field[], maxTokens: number): object {
  return { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema: schemaOf(fields, maxTokens) } };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Also reads a server that ignores the schema, if its model names a choice and nothing else. */
function readChoice(text: string, choices: readonly string[]): string | undefined {
  const answer = String((parsed(text) as { answer?: unknown } | undefined)?.answer ?? text);
  const plain = (some: string): string => some.toLowerCase().replace(/^[\s"'`*]+|[\s"'`*.]+$/g, '');
  return choices.find((choice) => choice === answer) ?? choices.find((choice) => plain(choice) === plain(answer));
}

async function readBody(response: Response): Promise<string> {
  const [reader, decoder] = [response.body?.getReader(), new TextDecoder()];
  let text = '';
  for (let part = await reader?.read(); part && !part.done; part = await reader!.read()) {
    text += decoder.decode(part.value, { stream: true });
    if (text.length <= MAX_REPLY_BYTES) continue;
    await reader!.cancel();
    throw new Passing(`its reply was over ${MAX_REPLY_BYTES / 2 ** 20} MB`);
  }
  return text;
}

export class OpenAiChat implements ChatModel {
  readonly #url: string;
  readonly #key: string;

  constructor(
    private readonly settings: Pick<ChatSettings, 'url' | 'model' | 'timeout' | 'retries'>,
    key = '',
    private readonly retryMilliseconds = 1000,
  ) {
    const address = new URL(settings.url);
    const path = address.pathname.replace(/(\/chat\/completions)?\/*$/, '') || '/v1';
    this.#url = `${address.origin}${path}/chat/completions`;
    this.#key = key.trim();
    // `fetch` would refuse the header, and quote it.
    if (/[^!-~]/.test(this.#key)) {
      throw new InputError('The API key has a space or an unusual character. Paste it again.');
    }
  }

  async reply(request: ChatRequest): Promise<string> {
    const { retries, timeout } = this.settings;
    for (let attempt = 0; ; attempt++) {
      const watchdog = new Watchdog(timeout, request.signal);
      let wait = this.retryMilliseconds * 2 ** attempt;
      try {
        return await this.#attempt(request, attempt, watchdog.signal);
      } catch (error) {
        request.signal?.throwIfAborted();
        if (error instanceof InputError) throw error;
        if (attempt === retries) {
          throw new RunError(
            `${this.#url} failed ${attempt ? `${attempt + 1} times` : 'once'} (${this.#hidingKey(causeOf(error))}). ` +
              'Check that the server runs and allows this page, or raise chat.timeout.',
          );
        }
        if (error instanceof Passing) wait = Math.max(wait, error.waitMilliseconds);
      } finally {
        watchdog.stop();
      }
      await pause(Math.min(wait, MAX_WAIT_MILLISECONDS), request.signal);
    }
  }

  close(): void {}

  /** Some servers repeat a key that they refuse. */
  #hidingKey(text: string): string {
    return this.#key ? text.replaceAll(this.#key, '[key]') : text;
  }

  async #attempt(
    { messages, choices, fields, maxTokens, temperature, seed }: ChatRequest,
    attempt: number,
    signal: AbortSignal,
  ): Promise<string> {
    const model = chatModelName({ provider: 'openai', model: this.settings.model });
    const longest = choices && Math.max(...choices.map((choice) => new TextEncoder().encode(choice).length));
    const asked = choices ? [{ name: 'answer', choices }] : fields;
    const free = fields ? tokensFor(fields, maxTokens) : maxTokens;
    const response = await fetch(this.#url, {
      method: 'POST',
      signal,
      redirect: 'error',
      headers: { 'Content-Type': 'application/json', ...(this.#key && { Authorization: `Bearer ${this.#key}` }) },
      body: JSON.stringify({
        model,
        messages,
        temperature,
        seed: chatSeed(seed, attempt),
        max_tokens: longest === undefined ? free : longest + WRAPPING_TOKENS,
        response_format: asked && formatOf(asked, maxTokens),
      }),
    });
    const body = await readBody(response);
    if (!response.ok) throw this.#refusal(response, this.#hidingKey(body), model);
    const completion = completionSchema.safeParse(parsed(body));
    if (!completion.success) {
      throw new Passing(`it answered ${quote(this.#hidingKey(body))}, which is no chat completion`);
    }
    const text = completion.data.choices[0].message.content ?? '';
    const reply = choices ? readChoice(text, choices) : text;
    if (reply === undefined) {
      throw new Passing(`its model wrote ${quote(this.#hidingKey(text))}, which is none of the choices`);
    }
    return reply;
  }

  #refusal({ status, headers }: Response, body: string, model: string): Error {
    if (status === 401 || status === 403) {
      return new InputError(
        `${this.#url} refused the key (status ${status}). Set GYMLET_API_KEY, or the field in the page.`,
      );
    }
    if (status < 500 && /context[ _](size|length|window)/i.test(body)) return new ContextOverflow(model);
    const said = `status ${status}, ${quote(body, 200)}`;
    if (status === 408 || status === 429 || status >= 500) {
      return new Passing(said, 1000 * Number(headers.get('retry-after')) || 0);
    }
    return new InputError(`${this.#url} refused the request (${said}). Check chat.url and chat.model.`);
  }
}
