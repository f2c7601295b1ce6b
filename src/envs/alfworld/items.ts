/** How both generators name things and tasks, choose a task's item, and put things away. */
import { groupBy, range } from '../../core/arrays.ts';
import type { Random } from '../../core/random.ts';
import { isTreatment, TREATMENTS, type Game, type Item, type Receptacle, type TaskKind } from './game.ts';
import { RESERVED, traitsOf } from './household.ts';

export function sentences(kind: TaskKind, { item, target }: Game['goal']): string[] {
  if (kind === 'pick') return [`put a ${item} in ${target}`, `put some ${item} on ${target}`];
  if (kind === 'look') return [`look at ${item} under the ${target}`, `examine the ${item} with the ${target}`];
  if (kind === 'pick-two') return [`put two ${item} in ${target}`, `find two ${item} and put them in ${target}`];
  return [`put a ${TREATMENTS[kind].gives} ${item} in ${target}`, `${kind} some ${item} and put it in ${target}`];
}

/** Sorts by type and numbers downwards, as the real games print things. */
export function numbered<T extends { type: string }>(things: readonly T[]): (T & { name: string })[] {
  return [...groupBy(things, ({ type }) => type)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([type, family]) => family.map((thing, i) => ({ ...thing, name: `${type} ${family.length - i}` })));
}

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
