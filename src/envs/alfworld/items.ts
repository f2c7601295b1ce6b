/** How both generators choose a task's item, and put things away. */
import { range } from '../../core/arrays.ts';
import type { Random } from '../../core/random.ts';
import { isTreatment, TREATMENTS, type Item, type Receptacle, type TaskKind } from './game.ts';
import { RESERVED, traitsOf } from './household.ts';

export const ITEM_SETS = ['all', 'common', 'reserved'] as const;
export type ItemSet = (typeof ITEM_SETS)[number];

export function allowedTypes(types: readonly string[], set?: ItemSet): string[] {
  return types.filter((type) => set !== 'common' || !RESERVED.includes(type));
}

/** Those that a task of this kind may ask for. */
export function askableTypes(types: readonly string[], kind: TaskKind, set?: ItemSet): string[] {
  return types
    .filter((type) => !isTreatment(kind) || traitsOf(type).includes(TREATMENTS[kind].needs))
    .filter((type) => set !== 'reserved' || RESERVED.includes(type));
}

/** In any one receptacle of the type `home`. */
export function placedItem(
  type: string,
  home: string,
  receptacles: readonly Receptacle[],
  random: Random,
): Omit<Item, 'name'> {
  const place = random.pick(range(receptacles.length).filter((i) => receptacles[i].type === home));
  const locations = [receptacles[place].location];
  return { type, traits: traitsOf(type), conditions: [], places: [place], locations, contents: [] };
}
