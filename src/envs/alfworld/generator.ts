import { range } from '../../core/arrays.ts';
import type { Split } from '../../core/env.ts';
import { deriveSeed, Random } from '../../core/random.ts';
import type { Dialect, Game, Receptacle, TaskKind } from './game.ts';
import { LAMP_PLACES, LAMPS, likelihood, OPENABLE, ROOMS, SURFACES, type RoomPlan } from './household.ts';
import { allowedTypes, askableTypes, numbered, placedItem, sentences, type ItemSet } from './items.ts';
import { drawSurveyedGame } from './surveyed-rooms.ts';

/** `shared` is the chance that a receptacle stands at the location of another, as many do in real games. */
export const ROOM_SIZES = {
  tiny: { receptacles: [4, 5], itemsEach: 0.6, shared: 0 },
  small: { receptacles: [8, 10], itemsEach: 1.2, shared: 0 },
  medium: { receptacles: [12, 18], itemsEach: 1.4, shared: 0.05 },
  real: { receptacles: [12, 40], itemsEach: 1.6, shared: 0.1 },
} as const;
type RoomSize = (typeof ROOM_SIZES)[keyof typeof ROOM_SIZES];

const MIXED_SIZES = ['tiny', 'small', 'surveyed', 'surveyed'] as const;

export interface GeneratorSettings {
  items?: ItemSet;
  size: keyof typeof ROOM_SIZES | 'surveyed' | 'mixed';
  kinds: TaskKind[];
  dialect: Dialect;
}

/** One room in this many belongs to the held-out split. */
const HELD_OUT_ONE_IN = 4;

const { kitchen, bathroom, bedroom, livingroom } = ROOMS;
const ROOMS_FOR: Record<TaskKind, RoomPlan[]> = {
  pick: [kitchen, bathroom, bedroom, livingroom],
  'pick-two': [kitchen, bathroom, bedroom, livingroom],
  look: [bedroom, bedroom, livingroom],
  clean: [kitchen, kitchen, kitchen, bathroom],
  heat: [kitchen],
  cool: [kitchen],
};

function furnish(plan: RoomPlan, size: RoomSize, random: Random): Receptacle[] {
  const types = [...plan.fixtures];
  const wanted = random.between(size.receptacles[0], size.receptacles[1]);
  while (types.length < wanted) {
    const open = Object.entries(plan.furniture).filter(
      ([type, [, most]]) => types.filter((other) => other === type).length < most,
    );
    if (open.length === 0) break;
    types.push(random.weighted(open, ([, [weight]]) => weight)[0]);
  }
  const locations = random.shuffled(range(types.length)).map((i) => `loc ${i + 1}`);
  return numbered(
    types.map((type, i) => ({
      type,
      location: random.chance(size.shared) ? random.pick(locations) : locations[i],
      openable: OPENABLE.includes(type),
      open: false,
    })),
  );
}

/** Undefined when the draw has no sensible task, such as an item with nowhere to go. */
function drawGame(kind: TaskKind, settings: GeneratorSettings, random: Random): Game | undefined {
  if (settings.size === 'mixed') return drawGame(kind, { ...settings, size: random.pick(MIXED_SIZES) }, random);
  if (settings.size === 'surveyed') return drawSurveyedGame(kind, settings, random);
  const plan = random.pick(ROOMS_FOR[kind]);
  const size = ROOM_SIZES[settings.size];
  const receptacles = furnish(plan, size, random);
  const types = [...new Set(receptacles.map(({ type }) => type))];
  const homesOf = (type: string): string[] => (plan.items[type] ?? LAMP_PLACES).filter((home) => types.includes(home));

  const itemTypes = allowedTypes(Object.keys(plan.items), settings.items).filter((type) => homesOf(type).length > 0);
  const item = random.pick(askableTypes(itemTypes, kind, settings.items));
  if (!item) return;
  const lamp = random.chance(0.8) ? LAMPS[0] : LAMPS[1];
  const goal = { item, target: kind === 'look' ? lamp : random.pick(homesOf(item)) };
  // The item starts outside the target, or a task could be won from the start.
  const startsOf = (type: string): string[] => homesOf(type).filter((home) => type !== item || home !== goal.target);
  if (startsOf(item).length === 0) return;

  const contents = range(Math.round(size.itemsEach * receptacles.length)).map(() => random.pick(itemTypes));
  contents.push(...(kind === 'pick-two' ? [item, item] : [item]), ...(ROOMS_FOR.look.includes(plan) ? [lamp] : []));
  const items = contents.map((type) => {
    const starts = startsOf(type);
    const home = random.weighted(starts, (start) => likelihood(starts.indexOf(start)));
    return placedItem(type, home, receptacles, random);
  });

  return {
    kind,
    dialect: settings.dialect,
    sentence: random.pick(sentences(kind, goal)),
    goal,
    receptacles,
    items: numbered(items),
    fits: [...new Set(contents)].flatMap((type) =>
      types.filter((home) => SURFACES.includes(home) || homesOf(type).includes(home)).map((home) => `${home}/${type}`),
    ),
    location: `loc ${receptacles.length + 1}`,
  };
}

/** A room's contents decide its split, so no room can be in both, whatever the seeds. */
function splitOf({ receptacles, items }: Game): Split {
  const contents = [...receptacles.map(({ name }) => name), ...items.map(({ name, places }) => `${name}@${places}`)];
  return deriveSeed(...contents) % HELD_OUT_ONE_IN === 0 ? 'heldOut' : 'train';
}

/** Consecutive seeds go through the task kinds in turn, so every batch is balanced. */
export function generateGame(settings: GeneratorSettings, split: Split, seed: number): Game {
  const kind = settings.kinds[seed % settings.kinds.length];
  const random = new Random('alfworld', split, seed);
  for (;;) {
    const game = drawGame(kind, settings, random);
    if (game && splitOf(game) === split) return game;
  }
}
