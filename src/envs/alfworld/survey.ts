/** General statistics of 70 `valid_seen` games, from scripts/survey-rooms.ts. Common sense fills in what so few miss. */
import { memoised } from '../../core/memo.ts';
import { affinity } from './household.ts';
import counted from './survey.json';

export interface Survey {
  rooms: Record<
    string,
    {
      /** The share of rooms that have any, and in those the least, the median and the most. */
      furniture: Record<string, number[]>;
      /** The share of rooms that have any. */
      items: Record<string, number>;
    }
  >;
  /** By receptacle: the share of items that lie in one, where the room has one. */
  anyItem: Record<string, number>;
  places: Record<string, Record<string, number>>;
}

export const SURVEY: Survey = counted;

const own = <T>(record: Record<string, T>, key: string): T | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

const weightsOf = memoised((item) =>
  memoised((receptacle) => {
    const seen = own(own(SURVEY.places, item) ?? {}, receptacle) ?? 0;
    return seen + 0.08 * affinity(item, receptacle) + 0.08 * (own(SURVEY.anyItem, receptacle) ?? 0) + 0.002;
  }),
);

/** Never 0, since other homes keep things in other places. */
export const placeWeight = (item: string, receptacle: string): number => weightsOf(item)(receptacle);

/** The median count, in the kind of room that has most. */
export function usualCount(receptacle: string): number {
  return Math.max(1, ...Object.values(SURVEY.rooms).map(({ furniture }) => own(furniture, receptacle)?.[2] ?? 0));
}
