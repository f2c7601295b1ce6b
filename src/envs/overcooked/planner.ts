/** Turns two skills into one tick's moves. The search is over both chefs' cells, so one steps aside for the other. */
import { DIRECTIONS, type Direction, type Kitchen } from './kitchen.ts';
import { collides, destination, type Move, type Soup, type State } from './rules.ts';
import { SKILLS, targetsOf, type Skill } from './skills.ts';

const WALKS = ['stay', ...DIRECTIONS] as const;

interface Walk {
  moves: Move[];
  cells: number[];
}

/** Every way for the two to walk on without a collision. Standing still comes first. */
function walksFrom(kitchen: Kitchen, cells: readonly number[]): Walk[] {
  const [first, second] = cells.map((cell) =>
    WALKS.map((move) => ({ move, to: destination(kitchen, cell, move) })).filter(
      ({ move, to }) => move === 'stay' || to !== cell,
    ),
  );
  const walks = first.flatMap((a) => second.map((b) => ({ moves: [a.move, b.move], cells: [a.to, b.to] })));
  return walks.filter((walk) => !collides(cells, walk.cells));
}

function wayTo(kitchen: Kitchen, cell: number, targets: readonly number[]): Direction | undefined {
  return DIRECTIONS.find((direction) => targets.includes(kitchen.beside(cell, direction)));
}

const searches = new WeakMap<Kitchen, Map<string, Map<string, number>>>();

/** For each pair of cells, the ticks until `chef` stands beside a target, if the other makes room. */
function distances(kitchen: Kitchen, chef: number, targets: readonly number[]): Map<string, number> {
  const known = searches.get(kitchen) ?? new Map<string, Map<string, number>>();
  const key = `${chef} ${targets}`;
  searches.set(kitchen, known);
  if (known.has(key)) return known.get(key)!;

  const floor = kitchen.cellsOf('floor');
  const queue = floor
    .flatMap((a) => floor.map((b) => [a, b]))
    .filter((cells) => cells[0] !== cells[1] && wayTo(kitchen, cells[chef], targets));
  const ticks = new Map(queue.map((cells) => [cells.join(), 0]));
  for (const from of queue) {
    for (const { cells } of walksFrom(kitchen, from)) {
      if (ticks.has(cells.join())) continue;
      ticks.set(cells.join(), ticks.get(from.join())! + 1);
      queue.push(cells);
    }
  }
  known.set(key, ticks);
  return ticks;
}

export function planMoves(kitchen: Kitchen, state: State, skills: readonly Skill[]): Move[] {
  const targets = skills.map((skill, chef) => targetsOf(kitchen, state, chef, skill));
  // A chef who would only stand at a cooking pot must not keep the other waiting.
  const isEarly = (chef: number): boolean =>
    skills[chef] === 'fill dish' && targets[chef].every((pot) => (state.items.get(pot) as Soup).left);
  const rank = (chef: number): number => (isEarly(chef) ? SKILLS.length : SKILLS.indexOf(skills[chef]));
  const inOrder = [0, 1].filter((chef) => targets[chef].length).sort((a, b) => rank(a) - rank(b));

  const here = state.chefs.map(({ cell }) => cell);
  let walks = walksFrom(kitchen, here);
  for (const chef of inOrder) {
    const ticks = distances(kitchen, chef, targets[chef]);
    // One who has arrived stays, even if the next cell is as good.
    const costs = walks.map(
      ({ cells }) => (ticks.get(cells.join()) ?? Infinity) || (cells[chef] === here[chef] ? -1 : 0),
    );
    walks = walks.filter((_, i) => costs[i] === Math.min(...costs));
  }

  return walks[0].moves.map((move, chef) => {
    const { cell, facing } = state.chefs[chef];
    if (move !== 'stay') return move;
    if (targets[chef].includes(kitchen.beside(cell, facing))) return isEarly(chef) ? 'stay' : 'interact';
    return wayTo(kitchen, cell, targets[chef]) ?? 'stay';
  });
}
