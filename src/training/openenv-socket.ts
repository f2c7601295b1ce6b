/** One session on an OpenEnv server. Replies come in order, and an error may come unasked. */
import { z } from 'zod';
import { InputError, quote, RunError } from '../core/errors.ts';
import { checkDepth } from '../core/parse.ts';

const PATIENCE_SECONDS = 120;
const MAX_FRAME_CHARACTERS = 4 * 2 ** 20;

const frameSchema = z.object({ type: z.string(), data: z.looseObject({}) });
type Frame = z.infer<typeof frameSchema>;

export class ServerFull extends RunError {}

function faultOf(url: string, { code, message, errors }: Frame['data']): Error {
  const said = quote(String(message), 200);
  if (code === 'CAPACITY_REACHED') {
    return new ServerFull(`${url} has no free session (${said}). Close its other clients.`);
  }
  if (code !== 'VALIDATION_ERROR') return new RunError(`${url} failed: ${said}.`);
  const details = (Array.isArray(errors) ? errors : []).map((error) => `${error?.loc}: ${error?.msg}`).join('; ');
  return new InputError(
    `${url} refused the action (${quote(details || String(message), 200)}). Set env.actionField to the field that it takes.`,
  );
}

export class OpenEnvSocket {
  readonly #socket: WebSocket;
  readonly #opened: Promise<unknown>;
  #waiting?: { resolve(frame: Frame): void; reject(error: Error): void };
  #fault?: Error;

  constructor(private readonly url: string) {
    if (!URL.canParse(url)) {
      throw new InputError(`${quote(url)} is not an address. Set env.url to one such as http://127.0.0.1:8000.`);
    }
    const address = new URL(url.replace(/^http/i, 'ws'));
    [address.pathname, address.hash] = [address.pathname.replace(/(\/ws)?\/*$/, '/ws'), ''];
    const socket = (this.#socket = new WebSocket(address));
    this.#opened = new Promise((resolve) => (socket.onopen = resolve));
    socket.onmessage = ({ data }) => this.#hear(data);
    socket.onerror = socket.onclose = () =>
      this.#fail(
        new RunError(`There is no connection to ${url}. Check that its server runs, and that it accepts this origin.`),
      );
  }

  async ask(type: 'reset' | 'step' | 'state', data?: object): Promise<Frame['data']> {
    if (this.#fault) throw this.#fault;
    const timer = setTimeout(
      () => this.#fail(new RunError(`${this.url} gave no answer in ${PATIENCE_SECONDS} seconds. Check its log.`)),
      1000 * PATIENCE_SECONDS,
    );
    const reply = new Promise<Frame>((resolve, reject) => (this.#waiting = { resolve, reject }));
    void this.#opened.then(() => this.#fault ?? this.#socket.send(JSON.stringify({ type, data })));
    return (await reply.finally(() => clearTimeout(timer))).data;
  }

  /** Resolves when the server has let go of the session, or after a second. */
  close(): Promise<void> {
    const socket = this.#socket;
    this.#fail(new RunError(`The session on ${this.url} was closed.`));
    if (socket.readyState !== socket.OPEN) return Promise.resolve(socket.close());
    socket.send(JSON.stringify({ type: 'close' }));
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(socket.close()), 1000);
      socket.onclose = () => resolve(clearTimeout(timer));
    });
  }

  #hear(text: unknown): void {
    let frame: Frame;
    try {
      frame = frameSchema.parse(
        JSON.parse(typeof text === 'string' && text.length <= MAX_FRAME_CHARACTERS ? text : ''),
      );
      checkDepth(frame, this.url);
    } catch {
      return this.#fail(new RunError(`${this.url} sent what is no OpenEnv message of up to 4 MB. Check env.url.`));
    }
    if (frame.type === 'error') this.#fail(faultOf(this.url, frame.data));
    else this.#waiting?.resolve(frame);
  }

  #fail(fault: Error): void {
    this.#waiting?.reject((this.#fault ??= fault));
    this.#fault ??= fault;
  }
}
