import { heldItem, isTreatment, TREATMENTS, type Game, type Item } from './game.ts';

export interface Milestone {
  name: string;
  holds(game: Game): boolean;
}

function isReady({ kind, goal }: Game, item?: Item): boolean {
  if (item?.type !== goal.item) return false;
  if (!isTreatment(kind)) return true;
  return item.traits.includes(TREATMENTS[kind].needs) && item.conditions.includes(TREATMENTS[kind].gives);
}

/** The most finished items that any one target receptacle holds. */
function mostDelivered(game: Game): number {
  let most = 0;
  game.receptacles.forEach(({ type }, index) => {
    if (type !== game.goal.target) return;
    let count = 0;
    for (const item of game.items) if (isReady(game, item) && item.places.includes(index)) count++;
    most = Math.max(most, count);
  });
  return most;
}

function isByLitLamp({ items, goal, receptacles, location }: Game): boolean {
  return items.some(
    ({ type, conditions, places }) =>
      type === goal.target &&
      conditions.includes('toggled') &&
      places.some((place) => receptacles[place].location === location),
  );
}

const holdsItem = (game: Game): boolean => heldItem(game)?.type === game.goal.item;

/** In the order in which they must be reached. The last is the goal itself. */
export function milestonesOf({ kind }: Game): Milestone[] {
  const found = { name: 'picked up', holds: holdsItem };
  const placed = { name: 'placed', holds: (game: Game) => mostDelivered(game) >= 1 };
  if (kind === 'pick') return [found, placed];
  if (kind === 'look') return [found, { name: 'lit', holds: (game) => holdsItem(game) && isByLitLamp(game) }];
  if (kind === 'pick-two') {
    return [
      found,
      placed,
      { name: 'picked up another', holds: (game) => holdsItem(game) && placed.holds(game) },
      { name: 'placed both', holds: (game) => mostDelivered(game) >= 2 },
    ];
  }
  return [found, { name: `${kind}ed`, holds: (game) => isReady(game, heldItem(game)) }, placed];
}

/** The steps to win for a player who knows where everything is, taking receptacles to stand apart. */
export function shortestSolution({ kind, goal, items, receptacles }: Game): number {
  const door = (index: number): number => Number(receptacles[index].openable);
  const fetches = items
    .filter(({ type }) => type === goal.item)
    .map(({ places }) => 2 + Math.min(...places.map(door)))
    .sort((a, b) => a - b);
  const targetDoor = Number(
    kind !== 'look' && receptacles.every(({ type, openable }) => type !== goal.target || openable),
  );
  return fetches[0] + 2 + targetDoor + (isTreatment(kind) ? 2 : 0) + (kind === 'pick-two' ? fetches[1] + 2 : 0);
}
