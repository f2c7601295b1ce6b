/** LangMARL's skills: each is a set of tiles, of which a chef walks to the nearest and uses it. */
import { DIRECTIONS, type Kitchen, type Tile } from './kitchen.ts';
import { takesIngredient, type Item, type Soup, type State } from './rules.ts';

/** When two chefs want the same floor, the one whose skill is earlier here goes first. */
export const SKILLS = [
  'deliver soup',
  'fill dish',
  'start pot',
  'put onion in pot',
  'put on counter',
  'take soup',
  'take dish',
  'take onion',
  'wait',
] as const;
export type Skill = (typeof SKILLS)[number];

/** Those of `cells` that can be used from where this chef can walk. */
export function inReach(kitchen: Kitchen, { chefs }: State, chef: number, cells: readonly number[]): number[] {
  const region = kitchen.regionOf(chefs[chef].cell);
  return cells.filter((cell) => region.some((floor) => DIRECTIONS.some((way) => kitchen.beside(floor, way) === cell)));
}

/** Empty if the skill cannot be used now, and for `wait`. */
export function targetsOf(kitchen: Kitchen, state: State, chef: number, skill: Skill): number[] {
  const held = state.chefs[chef].holding?.name;
  const where = (tile: Tile, test = (item?: Item): boolean => !item): number[] =>
    inReach(kitchen, state, chef, kitchen.cellsOf(tile)).filter((cell) => test(state.items.get(cell)));
  const pots = (test: (soup?: Soup) => boolean): number[] => where('pot', (item) => test(item as Soup | undefined));
  const lying = (name: Item['name']): number[] => where('counter', (item) => item?.name === name);
  const orElse = (better: number[], worse: number[]): number[] => (better.length ? better : worse);
  const fullest = (some: number[]): number[] => {
    const sizes = some.map((pot) => (state.items.get(pot) as Soup | undefined)?.ingredients.length ?? 0);
    return some.filter((_, i) => sizes[i] === Math.max(...sizes));
  };

  switch (skill) {
    case 'deliver soup':
      return held === 'soup' ? where('hatch') : [];
    case 'fill dish': {
      const ready = pots((soup) => soup?.left === 0);
      const started = pots((soup) => soup?.left !== undefined);
      return held === 'dish' ? orElse(ready, started) : [];
    }
    case 'start pot':
      return held || kitchen.menu.startsWhenFull ? [] : fullest(pots((soup) => !!soup && soup.left === undefined));
    case 'put onion in pot':
      return held === 'onion' ? fullest(pots(takesIngredient)) : [];
    case 'put on counter':
      // What the other chef cannot reach is of less use.
      return held ? orElse(inReach(kitchen, state, 1 - chef, where('counter')), where('counter')) : [];
    case 'take soup':
      return held ? [] : lying('soup');
    case 'take dish':
      return held ? [] : [...where('dish'), ...lying('dish')];
    case 'take onion':
      return held ? [] : [...where('onion'), ...lying('onion')];
    case 'wait':
      return [];
  }
}

export function usableSkills(kitchen: Kitchen, state: State, chef: number): Skill[] {
  return SKILLS.filter((skill) => skill === 'wait' || targetsOf(kitchen, state, chef, skill).length > 0);
}
