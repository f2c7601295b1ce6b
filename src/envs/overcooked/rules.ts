/** One tick of Overcooked-AI: both interact, both move, and the pots cook. */
import { DIRECTIONS, POT_SIZE, type Direction, type Ingredient, type Kitchen } from './kitchen.ts';

export const MOVES = [...DIRECTIONS, 'stay', 'interact'] as const;
export type Move = (typeof MOVES)[number];

export interface Soup {
  name: 'soup';
  ingredients: Ingredient[];
  /** Ticks of cooking to go. Undefined until it is started. */
  left?: number;
}

export type Item = { name: Ingredient | 'dish' } | Soup;

export interface Chef {
  cell: number;
  facing: Direction;
  holding?: Item;
}

export interface State {
  chefs: Chef[];
  /** On counters and in pots, by cell. */
  items: Map<number, Item>;
}

/** What a chef's interaction achieved. */
export interface Deed {
  chef: number;
  kind: 'potted' | 'filled' | 'delivered';
  points: number;
}

export const startState = (cells: readonly number[]): State => ({
  chefs: cells.map((cell) => ({ cell, facing: 'north' })),
  items: new Map(),
});

export const takesIngredient = (soup?: Soup): boolean =>
  !soup || (soup.left === undefined && soup.ingredients.length < POT_SIZE);

function pointsFor({ menu }: Kitchen, { ingredients }: Soup): number {
  const key = ingredients.toSorted().join();
  return menu.orders.find((order) => order.ingredients.toSorted().join() === key)?.points ?? 0;
}

function usePot({ menu }: Kitchen, { items }: State, chef: Chef, pot: number): Deed['kind'] | undefined {
  const soup = items.get(pot) as Soup | undefined;
  const held = chef.holding;
  if (!held && soup && !menu.startsWhenFull) soup.left ??= menu.cookingTicks(soup.ingredients);
  if (held?.name === 'dish' && soup?.left === 0) {
    chef.holding = soup;
    items.delete(pot);
    return 'filled';
  }
  // The rule of 2019 knows no mixed soups.
  const mixes = menu.startsWhenFull && soup && soup.ingredients[0] !== held?.name;
  if ((held?.name === 'onion' || held?.name === 'tomato') && takesIngredient(soup) && !mixes) {
    items.set(pot, { name: 'soup', ingredients: [...(soup?.ingredients ?? []), held.name] });
    chef.holding = undefined;
    return 'potted';
  }
}

function interact(kitchen: Kitchen, state: State, chef: Chef): Omit<Deed, 'chef'> | undefined {
  const faced = kitchen.beside(chef.cell, chef.facing);
  const tile = kitchen.tiles[faced];
  const held = chef.holding;
  const lying = state.items.get(faced);
  if (tile === 'pot') {
    const kind = usePot(kitchen, state, chef, faced);
    return kind && { kind, points: 0 };
  }
  if (tile === 'hatch' && held?.name === 'soup') {
    chef.holding = undefined;
    return { kind: 'delivered', points: pointsFor(kitchen, held) };
  }
  if (tile === 'counter' && !held !== !lying) {
    chef.holding = lying;
    if (held) state.items.set(faced, held);
    else state.items.delete(faced);
  }
  if (tile === 'onion' || tile === 'tomato' || tile === 'dish') chef.holding ??= { name: tile };
}

const isDirection = (move: Move): move is Direction => move !== 'stay' && move !== 'interact';

export function destination(kitchen: Kitchen, cell: number, move: Move): number {
  const next = isDirection(move) ? kitchen.beside(cell, move) : cell;
  return kitchen.tiles[next] === 'floor' ? next : cell;
}

export const collides = ([a, b]: readonly number[], [nextA, nextB]: readonly number[]): boolean =>
  nextA === nextB || (nextA === b && nextB === a);

/** Changes `state`. */
export function tick(kitchen: Kitchen, state: State, moves: readonly Move[]): Deed[] {
  const { chefs, items } = state;
  const deeds = chefs.flatMap((chef, i) => {
    const deed = moves[i] === 'interact' && interact(kitchen, state, chef);
    return deed ? { ...deed, chef: i } : [];
  });

  const cells = chefs.map(({ cell }) => cell);
  const next = cells.map((cell, i) => destination(kitchen, cell, moves[i]));
  moves.forEach((move, i) => {
    if (isDirection(move)) chefs[i].facing = move;
    if (!collides(cells, next)) chefs[i].cell = next[i];
  });

  for (const soup of items.values()) {
    if (soup.name !== 'soup') continue;
    const isFull = soup.ingredients.length === POT_SIZE;
    if (isFull && kitchen.menu.startsWhenFull) soup.left ??= kitchen.menu.cookingTicks(soup.ingredients);
    if (soup.left) soup.left--;
  }
  return deeds;
}
