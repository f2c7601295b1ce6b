/** Calls to one chat server: a few at a time, with its key, a timeout and retries. */
import pLimit from 'p-limit';
import { causeOf, InputError, RunError } from '../../core/errors.ts';
import { browserAdvice, type Fetch } from '../../core/network.ts';
import { retry, Watchdog, type Watch } from '../../core/progress.ts';
import { hidingSecret } from '../../core/secrets.ts';
import { serverAddress, type ChatSettings } from './settings.ts';
import { SilenceWatch } from './silence.ts';
import { CHAT_WORDS } from './wording.ts';

export const MAX_PARALLEL_CALLS = 4;
const MAX_REPLY_BYTES = 4 * 2 ** 20;
const MAX_WAIT_MILLISECONDS = 60_000;
/** A shorter key, such as "ollama" or "none", is a placeholder that a model may write in earnest. */
const SHORTEST_SECRET = 8;

/** What a platform lets one address have. */
export interface Credentials {
  key?: string;
  /** The person has a key, and has not sent it to this address. */
  isWithheld?: boolean;
  /** What to do if the server wants a key, or another one. */
  remedy?: string;
  /** Hears, every second, of a server that has long been silent. */
  onSilence?: Watch['report'];
}

export interface ServerOptions extends Credentials {
  fetch?: Fetch;
  retryMilliseconds?: number;
}

export interface Answer {
  status: number;
  /** With the key in it, if the server repeated that. */
  text: string;
  waitMilliseconds: number;
}

/** Gets `path`, which is relative to the server's address, or posts `body` there. */
export type Send = (path: string, body?: object) => Promise<Answer>;

/** A failure that another try may mend. */
export class TransientFailure extends Error {
  constructor(
    message: string,
    readonly waitMilliseconds = 0,
  ) {
    super(message);
  }
}

/** The server worked, and its model did not keep to the choices. */
export class UnreadableReply extends TransientFailure {}

async function readBody(response: Response): Promise<string> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let text = '';
  for (let part = await reader?.read(); part && !part.done; part = await reader!.read()) {
    text += decoder.decode(part.value, { stream: true });
    if (text.length <= MAX_REPLY_BYTES) continue;
    await reader!.cancel();
    throw new TransientFailure(`its reply was over ${MAX_REPLY_BYTES / 2 ** 20} MB`);
  }
  return text;
}

export class ChatServer {
  readonly address: string;
  readonly #key: string;
  readonly #limit = pLimit(MAX_PARALLEL_CALLS);
  /** One for each call that has been sent. */
  readonly #watchdogs = new Set<Watchdog>();
  readonly #closing = new AbortController();
  readonly #silence: SilenceWatch;

  constructor(
    private readonly settings: Pick<ChatSettings, 'url' | 'timeout' | 'retries'>,
    private readonly options: ServerOptions = {},
  ) {
    this.address = serverAddress(settings.url);
    const { timeout, retries } = settings;
    const limit = retries > 0 ? `${retries + 1} tries of ${timeout} s` : `${timeout} s`;
    this.#silence = new SilenceWatch(
      (seconds) => `${this.address} has not answered for ${seconds} s. A call fails after ${limit}.`,
      options.onSilence,
    );
    this.#key = options.key?.trim() ?? '';
    // `fetch` would refuse the header, and quote it.
    if (/[^!-~]/.test(this.#key)) {
      throw new InputError('The API key has a space or an unusual character. Paste it again.');
    }
  }

  /** Runs `exchange` when its turn comes, and again after a failure. No timeout runs while it waits for its turn. */
  call<T>(exchange: (send: Send, attempt: number) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const cancelled = AbortSignal.any([this.#closing.signal, signal ?? []].flat());
    return this.#silence.during(() => this.#limit(() => this.#withRetries(exchange, cancelled)));
  }

  /** Cancels the calls that are under way or waiting, so that none is paid for after a run has ended. */
  close(): void {
    this.#closing.abort();
  }

  /** For an error's message. Some servers repeat a key that they refuse. */
  withoutKey(text: string): string {
    return hidingSecret(text, this.#key);
  }

  /** For a model's reply, which may be stored with a run. */
  withoutSecretKey(reply: string): string {
    return this.#key.length < SHORTEST_SECRET ? reply : this.withoutKey(reply);
  }

  keyRefusal(): InputError {
    const fault = this.#key ? 'refused the key' : 'wants a key';
    return new InputError(`${this.address} ${fault} (status 401). ${this.#keyRemedy}`);
  }

  /** Status 403 may be about the key, the model, the region or the page's origin, and only the server knows which. */
  accessRefusal(said: string): InputError {
    const cause = this.#key ? 'The key may lack a permission' : 'It may want a key';
    return new InputError(`${this.address} refused access (${said}). ${cause}. ${this.#keyRemedy}`);
  }

  get #keyRemedy(): string {
    return this.options.remedy ?? 'Give it its key.';
  }

  #withRetries<T>(exchange: (send: Send, attempt: number) => Promise<T>, signal: AbortSignal): Promise<T> {
    const { retryMilliseconds = 1000 } = this.options;
    const send: Send = (path, body) => this.#send(path, body, signal);
    const backoff = (error: unknown, attempt: number): number => {
      if (attempt === this.settings.retries) throw this.#failure(error, attempt + 1);
      const requested = error instanceof TransientFailure ? error.waitMilliseconds : 0;
      return Math.min(Math.max(retryMilliseconds * 2 ** attempt, requested), MAX_WAIT_MILLISECONDS);
    };
    return retry((attempt) => exchange(send, attempt), backoff, signal);
  }

  async #send(path: string, body: object | undefined, signal: AbortSignal): Promise<Answer> {
    const watchdog = new Watchdog(this.settings.timeout, signal);
    this.#watchdogs.add(watchdog);
    try {
      const response = await (this.options.fetch ?? fetch)(new URL(path, `${this.address}/`).href, {
        method: body ? 'POST' : 'GET',
        signal: watchdog.signal,
        // A redirect would take the key, or the conversation, to an address that nobody named.
        redirect: 'error',
        headers: {
          ...(body && { 'Content-Type': 'application/json' }),
          ...(this.#key && { Authorization: `Bearer ${this.#key}` }),
        },
        body: body && JSON.stringify(body),
      });
      const text = await readBody(response);
      // A server that takes calls one at a time is not silent while it answers the others.
      for (const waiting of this.#watchdogs) waiting.feed();
      this.#silence.noteAnswer();
      return {
        status: response.status,
        text,
        waitMilliseconds: 1000 * Number(response.headers.get('retry-after')) || 0,
      };
    } finally {
      watchdog.stop();
      this.#watchdogs.delete(watchdog);
    }
  }

  #failure(error: unknown, attempts: number): RunError {
    const cause = this.withoutKey(causeOf(error));
    const times = attempts > 1 ? `${attempts} times` : 'once';
    if (error instanceof UnreadableReply) {
      return new RunError(
        `The model at ${this.address} was asked ${times}, and ${cause}. Choose a model that follows instructions more closely.`,
      );
    }
    const failed = `${this.address} failed ${times} (${cause}).`;
    if (error instanceof TransientFailure) {
      return new RunError(`${failed} Check the server, or raise ${CHAT_WORDS.retries}.`);
    }
    // `fetch` throws a TypeError when it cannot connect.
    if (!(error instanceof TypeError)) {
      return new RunError(`${failed} Check the server, or raise ${CHAT_WORDS.timeout}.`);
    }
    const allows = globalThis.location ? ', and allows this page’s origin' : '';
    return new RunError(`${failed} Check that the server runs at that address${allows}.${browserAdvice(this.address)}`);
  }
}
