/** The kitchen as a chef reads it, and the way back. Both chefs see all of it. */
import { range } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { DIRECTIONS, type Direction, type Kitchen } from './kitchen.ts';
import { MOVES, type Item, type Soup, type State } from './rules.ts';
import { SKILLS } from './skills.ts';

export const CHEFS = ['Blue', 'Green'];

const at = (kitchen: Kitchen, cell: number): string => `(${kitchen.placeOf(cell).join(',')})`;

function potText(soup?: Soup): string {
  if (!soup) return 'is empty';
  if (soup.left === undefined) return `has ${soup.ingredients.length} of 3`;
  return soup.left ? `is cooking, ${soup.left} to go` : 'is ready';
}

export function describe(kitchen: Kitchen, { chefs, items }: State, reader: number, ticksLeft: number): string {
  const people = [reader, 1 - reader].map((chef) => {
    const { cell, facing, holding } = chefs[chef];
    const who = chef === reader ? `You, ${CHEFS[chef]}, are` : `${CHEFS[chef]} is`;
    return `${who} at ${at(kitchen, cell)} facing ${facing}, holding ${holding?.name ?? 'nothing'}.`;
  });
  const pots = kitchen.cellsOf('pot').map((pot) => `Pot ${at(kitchen, pot)} ${potText(items.get(pot) as Soup)}.`);
  const counters = kitchen
    .cellsOf('counter')
    .flatMap((cell) => (items.has(cell) ? `Counter ${at(kitchen, cell)} has ${items.get(cell)!.name}.` : []));
  return [...people, ...pots, ...counters, `Ticks left: ${ticksLeft}.`].join(' ');
}

const PERSON = /(Blue|Green)\W+\w+ at \((\d+),(\d+)\) facing (\w+), holding (\w+)\./g;
const THING = /(Pot|Counter) \((\d+),(\d+)\) (?:is|has) (\w+)(?:, (\d+))?/g;

const soupOf = (onions: number, left?: number): Soup => ({
  name: 'soup',
  ingredients: Array(onions).fill('onion'),
  left,
});

function itemOf(word: string, ticks?: string): Item | undefined {
  if (word === 'nothing' || word === 'empty') return;
  if (word === 'onion' || word === 'dish') return { name: word };
  return /\d/.test(word) ? soupOf(Number(word)) : soupOf(3, Number(ticks ?? 0));
}

export function readState({ width }: Kitchen, text: string): { state: State; reader: number } {
  const state: State = { chefs: [], items: new Map() };
  const people = [...text.matchAll(PERSON)];
  for (const [, name, x, y, facing, held] of people) {
    state.chefs[CHEFS.indexOf(name)] = { cell: +y * width + +x, facing: facing as Direction, holding: itemOf(held) };
  }
  for (const [, , x, y, word, ticks] of text.matchAll(THING)) {
    const item = itemOf(word, ticks);
    if (item) state.items.set(+y * width + +x, item);
  }
  return { state, reader: CHEFS.indexOf(people[0][1]) };
}

const HELD = ['nothing', 'onion', 'dish', 'soup'];
const oneWord = (action: string): string => action.replaceAll(' ', '_');

/** With skills, places are the planner's business, and are left out. So is the time. */
export function compactView(kitchen: Kitchen, withPlaces: boolean): CompactView {
  function observation(text: string): string {
    const people = [...text.matchAll(PERSON)].map(([, name, x, y, facing, held], i) => [
      ...(i ? [`other:${held}`] : [name, `holding:${held}`]),
      ...(withPlaces ? [`${x},${y}`, facing] : []),
    ]);
    const things = [...text.matchAll(THING)].map(([, kind, x, y, word]) => [
      `${kind}:${word}`,
      ...(withPlaces ? [`${x},${y}`] : []),
    ]);
    return [...people, ...things].flat().join(' ');
  }
  const words = [
    ...CHEFS,
    ...['holding', 'other', 'Counter'].flatMap((kind) => HELD.map((held) => `${kind}:${held}`)),
    ...['empty', '1', '2', '3', 'cooking', 'ready'].map((word) => `Pot:${word}`),
    ...(withPlaces
      ? [...DIRECTIONS, ...MOVES, ...range(kitchen.tiles.length).map((cell) => kitchen.placeOf(cell).join())]
      : SKILLS.map(oneWord)),
  ];
  return { words, observation, actions: (actions) => actions.map(oneWord) };
}
