/** WebLLM as a ChatModel. Whatever goes wrong in its worker, the remedy is a new worker. */
import type { ModelRecord } from '@mlc-ai/web-llm';
import { ContextOverflow, type ChatModel, type ChatRequest } from '../../core/chat.ts';
import { InputError, messageOf, quote, RunError } from '../../core/errors.ts';
import { retry, withWatchdog, type Watch } from '../../core/progress.ts';
import type { ChatSettings } from '../chat/settings.ts';
import { CHAT_WORDS } from '../chat/wording.ts';
import { outOfSpace } from './cache.ts';
import { OVERFLOW, type WebLlmEngine } from './engine.ts';

/** WebLLM reports a download only shard by shard, and one shard can be 500 MB. */
const LOAD_PATIENCE = 10;

export interface EngineWorker extends Pick<WebLlmEngine, 'load' | 'complete'> {
  /** Rejects if the worker dies. */
  failure: Promise<never>;
  terminate(): void;
}

type WorkerCall<T> = (worker: EngineWorker, feed: () => void) => Promise<T>;

/** An error that comes from a worker has lost its class, and kept its name. */
const nameOf = (error: unknown): string => (Object(error) as Error).name;

function rejectionOf(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
}

export class WebLlmChat implements ChatModel {
  readonly #id: string;
  #worker?: EngineWorker;
  #queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly spawn: () => EngineWorker,
    private readonly model: string | ModelRecord,
    private readonly settings: Pick<ChatSettings, 'timeout' | 'retries'>,
    private readonly report: Watch['report'],
  ) {
    this.#id = typeof model === 'string' ? model : model.model_id;
  }

  /** Settles once the model has loaded. */
  static async open(
    spawn: () => EngineWorker,
    model: string | ModelRecord,
    settings: Pick<ChatSettings, 'timeout' | 'retries'>,
    { report, signal }: Watch = {},
  ): Promise<WebLlmChat> {
    const chat = new WebLlmChat(spawn, model, settings, report);
    await chat.#withRetries(async () => undefined, signal);
    return chat;
  }

  /** Requests take turns, so that waiting is not taken for a hang. */
  reply({ signal, onText, ...request }: ChatRequest): Promise<string> {
    const ask = (worker: EngineWorker, feed: () => void): Promise<string> =>
      worker.complete(request, (text) => (feed(), onText?.(text)));
    const reply = this.#queue.then(() => this.#withRetries(ask, signal));
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  /** WebLLM's own interrupt is not heard during a prefill, so cancelling ends the worker too. */
  close(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #watched<T>(seconds: number, signal: AbortSignal | undefined, work: (feed: () => void) => Promise<T>): Promise<T> {
    return withWatchdog(seconds, signal, (watchdog) =>
      Promise.race([work(() => watchdog.feed()), this.#worker!.failure, rejectionOf(watchdog.signal)]),
    );
  }

  /** Starts a worker if there is none. Any failure but a prompt that is too long ends the worker. */
  async #attempt<T>(work: WorkerCall<T>, signal?: AbortSignal): Promise<T> {
    const { timeout } = this.settings;
    try {
      if (!this.#worker) {
        const fresh = (this.#worker = this.spawn());
        await this.#watched(LOAD_PATIENCE * timeout, signal, (feed) =>
          fresh.load(this.model, (activity) => (feed(), this.report?.(activity))),
        );
      }
      return await this.#watched(timeout, signal, (feed) => work(this.#worker!, feed));
    } catch (error) {
      if (nameOf(error) !== OVERFLOW) this.close();
      throw error;
    }
  }

  #withRetries<T>(work: WorkerCall<T>, signal?: AbortSignal): Promise<T> {
    const backoff = (error: unknown, attempt: number): number => {
      const name = nameOf(error);
      const message = messageOf(error);
      if (name === OVERFLOW) throw new ContextOverflow(this.#id);
      if (name === 'InputError') throw new InputError(message);
      if (/quota/i.test(name + message)) throw outOfSpace(this.#id);
      if (attempt === this.settings.retries) throw this.#failure(name, message, attempt + 1);
      this.report?.({ text: `Starting WebLLM again, after: ${message}` });
      return 0;
    };
    return retry(() => this.#attempt(work, signal), backoff, signal);
  }

  #failure(name: string, message: string, attempts: number): RunError {
    const remedy = /download|fetch|network|Cache\.add/i.test(message)
      ? 'Check that huggingface.co and raw.githubusercontent.com can be reached. What has arrived is kept.'
      : /lost|disposed|NotLoaded|memory/i.test(name + message)
        ? 'The GPU was lost, probably for lack of memory. Close other programs that use it, or choose a smaller model.'
        : `Choose a smaller model, or raise ${CHAT_WORDS.timeout}.`;
    return new RunError(
      `WebLLM failed ${attempts > 1 ? `${attempts} times` : 'once'} with ${this.#id}: ${quote(message, 300)}. ${remedy}`,
    );
  }
}
