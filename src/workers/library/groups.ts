/** One group of episodes from each iteration, for the microscope. */
import { gunzipSync, gzipSync, strFromU8, strToU8 } from 'fflate';
import type { CreditedEpisode } from '../../training/shown-group.ts';
import { keysOf, withDatabase } from './database.ts';

export const packGroup = (group: readonly CreditedEpisode[]): Uint8Array =>
  gzipSync(strToU8(JSON.stringify(group)), { level: 2 });

export async function storedIterations(id: string): Promise<number[]> {
  return (await withDatabase((database) => database.getAllKeys('groups', keysOf(id)))).map(
    ([, iteration]) => iteration,
  );
}

export async function readGroup(id: string, iteration: number): Promise<CreditedEpisode[] | undefined> {
  const bytes = await withDatabase((database) => database.get('groups', [id, iteration]));
  return bytes && JSON.parse(strFromU8(gunzipSync(bytes)));
}
