/** One group of episodes from each iteration, for the microscope, and a critic's latest reviews. */
import type { ShownReview } from '../../algorithms/method.ts';
import { transformed } from '../../core/streams.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import { keysOf, withDatabase } from './database.ts';

export const packGroup = (group: readonly CreditedEpisode[]): Promise<Uint8Array> =>
  transformed(new TextEncoder().encode(JSON.stringify(group)), new CompressionStream('gzip'));

export async function storedIterations(id: string): Promise<number[]> {
  return (await withDatabase((database) => database.getAllKeys('groups', keysOf(id)))).map(
    ([, iteration]) => iteration,
  );
}

export async function readGroup(id: string, iteration: number): Promise<CreditedEpisode[] | undefined> {
  const bytes = await withDatabase((database) => database.get('groups', [id, iteration]));
  return bytes && JSON.parse(new TextDecoder().decode(await transformed(bytes, new DecompressionStream('gzip'))));
}

export interface LatestReviews {
  iteration: number;
  rows: ShownReview[];
}

const reviewsKey = (id: string): [string, string, number] => [id, 'reviews.json', 0];

export async function writeReviews(id: string, reviews: LatestReviews): Promise<void> {
  const bytes = new TextEncoder().encode(JSON.stringify(reviews));
  await withDatabase((database) => database.put('parts', bytes, reviewsKey(id)));
}

export async function readReviews(id: string): Promise<LatestReviews | undefined> {
  const bytes = await withDatabase((database) => database.get('parts', reviewsKey(id)));
  return bytes && JSON.parse(new TextDecoder().decode(bytes));
}
