import { InputError } from './errors.ts';

/** What a long wait is spent on, for people. */
export interface Activity {
  text: string;
  /** From 0 to 1, where that is known. */
  share?: number;
  /** Nothing moves until a server answers, so no estimate of the time left holds. */
  isStalled?: boolean;
}

/** How slow work says what it is doing, and learns that it is no longer wanted. */
export interface Watch {
  report?(activity: Activity): void;
  /** Something that the person should know, and that stays true after the wait. */
  note?(text: string): void;
  signal?: AbortSignal;
}

/** Even 0 lets messages and signals in, which the CPU engine's awaits do not. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', cancel);
      resolve();
    }, milliseconds);
    function cancel(): void {
      clearTimeout(timer);
      reject(signal!.reason);
    }
    signal?.addEventListener('abort', cancel, { once: true });
  });
}

/** Its signal aborts when `outer` does, or once `seconds` have passed without a call of `feed`. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly #follow = (): void => this.#controller.abort(this.outer!.reason);
  #timer?: ReturnType<typeof setTimeout>;
  expired = false;

  constructor(
    private readonly seconds: number,
    private readonly outer?: AbortSignal,
  ) {
    outer?.throwIfAborted();
    outer?.addEventListener('abort', this.#follow);
    this.feed();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  feed(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.expired = true;
      this.#controller.abort(new Error(`no answer in ${this.seconds} s`));
    }, 1000 * this.seconds);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.outer?.removeEventListener('abort', this.#follow);
  }
}

/** Runs `work` under a watchdog that lasts as long as the work does. */
export async function withWatchdog<T>(
  seconds: number,
  signal: AbortSignal | undefined,
  work: (watchdog: Watchdog) => Promise<T>,
): Promise<T> {
  const watchdog = new Watchdog(seconds, signal);
  try {
    return await work(watchdog);
  } finally {
    watchdog.stop();
  }
}

/**
 * Runs `work` until it succeeds. After a failure, `backoff` returns the milliseconds to wait, or throws to give up. Attempts count
 * from 0. Cancelled work is never tried again, and neither is work that failed on the person's input.
 */
export async function retry<T>(
  work: (attempt: number) => Promise<T>,
  backoff: (error: unknown, attempt: number) => number | Promise<number>,
  signal?: AbortSignal,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    signal?.throwIfAborted();
    try {
      return await work(attempt);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof InputError) throw error;
      await pause(await backoff(error, attempt), signal);
    }
  }
}
