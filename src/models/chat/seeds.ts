import { deriveSeed } from '../../core/random.ts';

/**
 * From 1 to 2³¹ − 2, spread over that whole range. WebLLM's generator does not scramble its seed, so with seeds 1, 2, 3 …
 * every first token would be the likeliest one.
 */
export function chatSeed(seed: number, attempt = 0): number {
  return 1 + (deriveSeed('chat', seed, attempt) % (2 ** 31 - 2));
}
