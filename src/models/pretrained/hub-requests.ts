/** Requests to the Hugging Face hub: its token, its refusals, and how long to go on trying. */
import { causeOf, InputError, RunError } from '../../core/errors.ts';
import { duration } from '../../core/format.ts';
import type { Fetch } from '../../core/network.ts';
import { retry, withWatchdog, type Watch, type Watchdog } from '../../core/progress.ts';
import type { CacheStorage } from './model-cache.ts';

export const HUGGING_FACE = 'https://huggingface.co';

/** In a row, without a byte gained. */
const MAX_FAILURES = 4;
/** The hub counts requests in windows of five minutes. */
const RATE_LIMIT_SECONDS = 330;
/** For a question that the cache can answer too. */
const BRIEF_SECONDS = 10;

export interface Hub extends Watch {
  storage: CacheStorage;
  endpoint: string;
  /** For gated models. It goes to the endpoint alone: `fetch` drops it on a redirect to another origin. */
  token?: string;
  fetch?: Fetch;
  stallSeconds?: number;
  /** How long a second of waiting between tries lasts. */
  retryMilliseconds?: number;
}

class RateLimited extends Error {
  constructor(readonly seconds?: number) {
    super('status 429');
  }
}

export const hubAddress = ({ endpoint }: Hub, path: string): string => `${endpoint.replace(/\/+$/, '')}/${path}`;

/** Throws for an answer that another try may mend. */
export async function askHub(
  hub: Hub,
  path: string,
  init: { signal: AbortSignal; method?: string; headers?: Record<string, string> },
): Promise<Response> {
  const token = hub.token?.trim();
  // `fetch` would refuse the header, and quote it.
  if (token && /[^!-~]/.test(token)) {
    throw new InputError('The Hugging Face token has an unusual character. Paste it again.');
  }
  const response = await (hub.fetch ?? fetch)(hubAddress(hub, path), {
    ...init,
    cache: 'no-store',
    headers: { ...init.headers, ...(token && { Authorization: `Bearer ${token}` }) },
  });
  const { ok, status, headers } = response;
  const isPage = ok && headers.get('content-type')?.includes('text/html');
  if (!isPage && status !== 429 && status < 500) return response;
  await response.body?.cancel();
  if (status !== 429) throw isPage ? notTheFile() : new Error(`status ${status}`);
  const seconds = headers.get('retry-after') ?? /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1];
  throw new RateLimited(Number(seconds) || undefined);
}

export const notTheFile = (): Error => new Error('something else came in its place, such as a network’s sign-in page');

export function hubRefusal(file: string, id: string, status: number): InputError {
  return new InputError(
    `The hub did not give ${file} of ${id} (status ${status}). Check the name. ` +
      'A gated or private model needs its licence accepted and a token: HF_TOKEN, or the field in the page.',
  );
}

/** One short try, where the cache has an answer to fall back on. */
export function tryBriefly<T>(hub: Hub, attempt: (watchdog: Watchdog) => Promise<T>): Promise<T> {
  return withWatchdog(Math.min(BRIEF_SECONDS, hub.stallSeconds ?? Infinity), hub.signal, attempt);
}

/** Tries for as long as `bytesSoFar` grows, and waits out a limit on the rate of requests. */
export function keepTrying<T>(
  hub: Hub,
  path: string,
  attempt: (watchdog: Watchdog) => Promise<T>,
  bytesSoFar = async (): Promise<number> => 0,
): Promise<T> {
  const { signal, report, stallSeconds = 300, retryMilliseconds = 1000 } = hub;
  let failures = 0;
  let mostBytes = 0;
  let limitedSeconds = 0;

  async function backoff(error: unknown): Promise<number> {
    let seconds: number;
    if (error instanceof RateLimited) {
      seconds = Math.min(error.seconds ?? Math.min(60, 1 + limitedSeconds), RATE_LIMIT_SECONDS - limitedSeconds);
      limitedSeconds += seconds;
      report?.({ text: `The hub limits requests. Asking again in ${duration(seconds)}` });
    } else {
      const bytes = await bytesSoFar();
      failures = bytes > mostBytes ? 1 : failures + 1;
      mostBytes = Math.max(mostBytes, bytes);
      seconds = failures;
    }
    if (failures < MAX_FAILURES && seconds > 0) return retryMilliseconds * seconds;
    const remedy = seconds <= 0 ? 'Give a token, which raises the limit,' : 'Check the connection';
    throw new RunError(
      `Cannot download ${hubAddress(hub, path)} (${causeOf(error)}). ${remedy} and try again: it goes on where it stopped.`,
    );
  }

  return retry(() => withWatchdog(stallSeconds, signal, attempt), backoff, signal);
}
