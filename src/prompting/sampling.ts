import { chunk } from '../core/arrays.ts';
import type { Learner, Reply, Sampler, SampleRequest } from '../core/learner.ts';
import { Random } from '../core/random.ts';

type Asked = Pick<SampleRequest, 'prompt' | 'reply'>;

export const NEARLY_GREEDY = 0.01;

/** So that a draw does not depend on which others share its batch. */
export const fork = (random: Random): Random => new Random(random.uniform(), random.uniform());

/** As many at a time as the cache holds. All waves share one sampler. */
export async function inWaves<T, R>(
  learner: Learner,
  items: readonly T[],
  work: (sampler: Sampler, wave: T[]) => Promise<R[]>,
  copy?: string,
): Promise<R[]> {
  if (items.length === 0) return [];
  const sampler = learner.sampler(Math.min(items.length, learner.maxSlots), copy);
  try {
    const results: R[] = [];
    for (const wave of chunk(items, learner.maxSlots)) results.push(...(await work(sampler, wave)));
    return results;
  } finally {
    sampler.close();
  }
}

export function sampleEach(
  learner: Learner,
  asked: readonly Asked[],
  temperature: number,
  random: Random,
  copy?: string,
): Promise<Reply[]> {
  return inWaves(
    learner,
    asked,
    (sampler, wave) =>
      sampler.sample(
        wave.map(({ prompt, reply }, slot) => ({ prompt, reply, slot, random: fork(random) })),
        temperature,
      ),
    copy,
  );
}

/** The start holds the task and the end the present, so what does not fit goes from the middle. */
export function fitted(tokens: readonly number[], room: number): readonly number[] {
  const head = Math.floor(room / 4);
  return tokens.length <= room ? tokens : [...tokens.slice(0, head), ...tokens.slice(head - room)];
}
