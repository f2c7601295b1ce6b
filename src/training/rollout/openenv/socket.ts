/** One connection to an OpenEnv server. Replies carry no id: they come in order, and only an error may come unasked. */
import { z } from 'zod';
import { InputError, quote, RunError } from '../../../core/errors.ts';
import { browserAdvice } from '../../../core/network.ts';
import { checkDepth } from '../../../core/parse.ts';
import type { Watch } from '../../../core/progress.ts';
import { redacted, wholeAddress } from '../../../core/secrets.ts';

const PATIENCE_SECONDS = 120;
export const CLOSING_MILLISECONDS = 500;
export const MAX_FRAME_BYTES = 4 * 2 ** 20;

const REPLY_TYPES = { reset: 'observation', step: 'observation', state: 'state' };
type RequestType = keyof typeof REPLY_TYPES;

const frameSchema = z.object({ type: z.string(), data: z.looseObject({}) });
type Frame = z.infer<typeof frameSchema>;

/** The part of a `Platform` that a connection needs. */
export interface RemoteAccess extends Pick<Watch, 'signal' | 'note'> {
  /** Whole addresses that the person has given, for an `env.url` whose values are hidden. */
  envUrls?: readonly string[];
}

/** cli/websocket.ts replaces it under Node. */
export const transport = { open: (address: URL): WebSocket => new WebSocket(address) };

export class ServerFull extends RunError {}

/** The connection was open, so a new one may well work. */
export class ConnectionLost extends RunError {}

function socketAddress(whole: string): URL {
  const address = new URL(whole.replace(/^http/i, 'ws'));
  address.pathname = address.pathname.replace(/(\/ws)?\/*$/, '/ws');
  address.hash = '';
  return address;
}

export class OpenEnvSocket {
  readonly #whole: string;
  readonly #socket: WebSocket;
  readonly #opened: Promise<void>;
  readonly #closed: Promise<void>;
  #wasOpen = false;
  #waiting?: { type: string; resolve(frame: Frame): void; reject(error: unknown): void };
  #fault?: unknown;

  /** `url` is the config's, which is safe to show. */
  constructor(
    private readonly url: string,
    { signal, envUrls }: RemoteAccess,
  ) {
    signal?.throwIfAborted();
    const whole = wholeAddress(url, envUrls);
    if (!whole) {
      throw new InputError(
        `The values in ${url} were not stored, since they may be secret. Give the whole address again: in GYMLET_ENV_URL, or in the page's field.`,
      );
    }
    this.#whole = whole;
    // A signal that many sockets listen to directly makes Node warn of a leak.
    const stopping = AbortSignal.any(signal ? [signal] : []);
    const stop = (): void => this.#fail(stopping.reason);
    stopping.addEventListener('abort', stop);

    const socket = (this.#socket = transport.open(socketAddress(whole)));
    this.#opened = new Promise((resolve) => {
      socket.onopen = () => {
        this.#wasOpen = true;
        resolve();
      };
    });
    this.#closed = new Promise((resolve) => {
      socket.onclose = ({ code, reason }) => {
        stopping.removeEventListener('abort', stop);
        this.#fail(this.#closure(reason || `code ${code}`));
        resolve();
      };
    });
    socket.onmessage = ({ data }) => this.#hear(data);
    socket.onerror = (event) => {
      if ((event as ErrorEvent).error instanceof RangeError) this.#fail(this.#unreadable());
    };
  }

  async ask(type: RequestType, data?: object): Promise<Frame['data']> {
    if (this.#fault) throw this.#fault;
    const timer = setTimeout(
      () => this.#fail(new RunError(`${this.url} gave no answer in ${PATIENCE_SECONDS} seconds. Check its log.`)),
      1000 * PATIENCE_SECONDS,
    );
    const reply = new Promise<Frame>(
      (resolve, reject) => (this.#waiting = { type: REPLY_TYPES[type], resolve, reject }),
    );
    void this.#opened.then(() => this.#fault ?? this.#socket.send(JSON.stringify({ type, data })));
    return (await reply.finally(() => clearTimeout(timer))).data;
  }

  /** Resolves when the server has let go of the session, or has had a moment to. */
  async close(): Promise<void> {
    const socket = this.#socket;
    const isInUse = !this.#fault && socket.readyState === socket.OPEN;
    this.#fail(new RunError(`The session on ${this.url} was closed.`));
    if (isInUse) {
      socket.send(JSON.stringify({ type: 'close' }));
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, CLOSING_MILLISECONDS);
        void this.#closed.then(() => resolve(clearTimeout(timer)));
      });
    }
    socket.close();
  }

  #hear(text: unknown): void {
    let frame: Frame;
    try {
      frame = frameSchema.parse(JSON.parse(typeof text === 'string' && text.length <= MAX_FRAME_BYTES ? text : ''));
      checkDepth(frame, this.url);
    } catch {
      return this.#fail(this.#unreadable());
    }
    if (frame.type === 'error') return this.#fail(this.#refusal(frame.data));
    if (frame.type !== this.#waiting?.type) {
      return this.#fail(
        new RunError(
          `${this.url} sent a message of type ${this.#quote(frame.type)} that was not asked for, so its replies cannot be matched to the actions. Make it answer each message once.`,
        ),
      );
    }
    this.#waiting.resolve(frame);
    this.#waiting = undefined;
  }

  #fail(fault: unknown): void {
    this.#fault ??= fault;
    this.#waiting?.reject(this.#fault);
    this.#waiting = undefined;
  }

  #quote(said: string): string {
    return quote(redacted(said, this.#whole), 200);
  }

  #unreadable(): Error {
    return new RunError(
      `${this.url} sent what is no OpenEnv message of up to ${MAX_FRAME_BYTES / 2 ** 20} MB. Check env.url.`,
    );
  }

  #closure(reason: string): Error {
    if (this.#wasOpen) {
      return new ConnectionLost(`${this.url} closed the connection (${this.#quote(reason)}). Check its log.`);
    }
    return new RunError(
      `There is no connection to ${this.url}. Check that its server runs, and that it accepts this address, its token, and a page's origin.${browserAdvice(this.url)}`,
    );
  }

  #refusal({ code, message, errors }: Frame['data']): Error {
    const said = this.#quote(String(message));
    if (code === 'CAPACITY_REACHED') {
      return new ServerFull(`${this.url} has no free session (${said}). Close its other clients.`);
    }
    if (code !== 'VALIDATION_ERROR') return new RunError(`${this.url} failed: ${said}.`);
    const details = (Array.isArray(errors) ? errors : []).map((error) => `${error?.loc}: ${error?.msg}`).join('; ');
    return new InputError(
      `${this.url} refused the action (${details ? this.#quote(details) : said}). Set env.actionField to the field that it takes.`,
    );
  }
}
