/** One group of episodes from each iteration, for the microscope, and a critic's latest reviews. */
import type { ShownReview } from '../../algorithms/method.ts';
import { transformed } from '../../core/streams.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import { keysOf, withDatabase } from './database.ts';

/** An imported group may be anybody's. */
const MAX_UNPACKED_BYTES = 2 ** 28;

export const packGroup = (group: readonly CreditedEpisode[]): Promise<Uint8Array> =>
  transformed(new TextEncoder().encode(JSON.stringify(group)), new CompressionStream('gzip'));

export async function storedIterations(id: string): Promise<number[]> {
  return (await withDatabase((database) => database.getAllKeys('groups', keysOf(id)))).map(
    ([, iteration]) => iteration,
  );
}

export async function readGroup(id: string, iteration: number): Promise<CreditedEpisode[] | undefined> {
  const bytes = await withDatabase((database) => database.get('groups', [id, iteration]));
  return (
    bytes &&
    JSON.parse(new TextDecoder().decode(await transformed(bytes, new DecompressionStream('gzip'), MAX_UNPACKED_BYTES)))
  );
}

type PackedGroup = [iteration: number, bytes: Uint8Array];

/** The latest that fit in `maxBytes`, in order. */
export function packedGroups(id: string, maxBytes: number): Promise<PackedGroup[]> {
  return withDatabase(async (database) => {
    const found: PackedGroup[] = [];
    let bytes = 0;
    for await (const { key, value } of database.transaction('groups').store.iterate(keysOf(id), 'prev')) {
      bytes += value.length;
      if (bytes > maxBytes) break;
      found.push([key[1], value]);
    }
    return found.reverse();
  });
}

export function writePackedGroups(id: string, groups: readonly PackedGroup[]): Promise<unknown> {
  return withDatabase((database) => {
    const { store, done } = database.transaction('groups', 'readwrite');
    return Promise.all([done, ...groups.map(([iteration, bytes]) => store.put(bytes, [id, iteration]))]);
  });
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
