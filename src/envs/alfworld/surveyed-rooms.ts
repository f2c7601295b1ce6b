/** Rooms as large and as cluttered as the real ones, drawn from the survey's statistics. */
import type { Random } from '../../core/random.ts';
import { isTreatment, type Dialect, type Game, type Receptacle, type TaskKind } from './game.ts';
import { LAMP_PLACES, LAMPS, OPENABLE, ROOMS, type RoomPlan } from './household.ts';
import { allowedTypes, askableTypes, numbered, placedItem, sentences, type ItemSet } from './items.ts';
import { placeWeight, SURVEY } from './survey.ts';

type Room = keyof typeof ROOMS;

const ANYWHERE: Room[] = ['kitchen', 'bathroom', 'bedroom', 'livingroom'];
const ROOMS_FOR: Record<TaskKind, Room[]> = {
  pick: ANYWHERE,
  'pick-two': ANYWHERE,
  look: ['bedroom', 'bedroom', 'bedroom', 'livingroom'],
  clean: ['kitchen', 'kitchen', 'kitchen', 'bathroom'],
  heat: ['kitchen'],
  cool: ['kitchen'],
};

/** Of cabinets and drawers. */
const DOORLESS = 0.18;
/** That a receptacle stands at the location of the one before it, of its own type or of another. */
const SHARED = { sameType: 0.14, otherType: 0.05 };
/** For whatever common sense puts in such a room, and the survey seldom saw. */
const LEAST_SHARE = 0.15;

/** Of tasks, those whose item is scarce and in an odd place. Long searches are rare, and an agent needs practice at them. */
const HARD = 0.25;

function furnish(room: Room, random: Random): Receptacle[] {
  const plan: RoomPlan = ROOMS[room];
  const { furniture } = SURVEY.rooms[room];
  const types = [...new Set([...plan.fixtures, ...Object.keys(furniture), ...Object.keys(plan.furniture)])].flatMap(
    (type) => {
      const [share, least, median, most] = furniture[type] ?? [0, 1, 1, 1];
      if (!plan.fixtures.includes(type) && !random.chance(Math.max(share, LEAST_SHARE))) return [];
      // Now and then more than any surveyed room had.
      const top = Math.max(most, plan.furniture[type]?.[1] ?? 0);
      const count = random.chance(0.5)
        ? random.between(least, median)
        : random.between(median, random.chance(0.8) ? most : top);
      return Array<string>(count).fill(type);
    },
  );
  const locations = types.map((_, i) => i + 1);
  types.forEach((type, i) => {
    if (i > 0 && random.chance(type === types[i - 1] ? SHARED.sameType : SHARED.otherType)) {
      locations[i] = type === types[i - 1] ? locations[i - 1] : locations[random.between(0, i - 1)];
    }
  });
  const receptacles = types.map((type, i) => ({
    type,
    location: `loc ${locations[i]}`,
    openable: OPENABLE.includes(type) && !(['cabinet', 'drawer'].includes(type) && random.chance(DOORLESS)),
    open: false,
  }));
  return numbered(random.shuffled(receptacles));
}

/** Undefined when the draw has no sensible task. */
export function drawSurveyedGame(
  kind: TaskKind,
  settings: { items?: ItemSet; dialect: Dialect },
  random: Random,
): Game | undefined {
  const room = random.pick(ROOMS_FOR[kind]);
  const receptacles = furnish(room, random);
  const types = [...new Set(receptacles.map(({ type }) => type))];
  const shares = SURVEY.rooms[room].items;
  const known = [...new Set([...Object.keys(shares), ...Object.keys(ROOMS[room].items)])];
  const itemTypes = allowedTypes(known, settings.items).filter((type) => !LAMPS.includes(type));
  const item = random.pick(askableTypes(itemTypes, kind, settings.items));
  if (!item) return;
  const lamp = random.chance(0.9) ? LAMPS[0] : LAMPS[1];
  // Tasks also ask for places where the item is seldom found.
  const target = kind === 'look' ? lamp : random.weighted(types, (type) => Math.sqrt(placeWeight(item, type)));

  const some = (type: string, least = 1): string[] => Array(random.between(least, 3)).fill(type);
  const isHard = random.chance(HARD);
  const needed = kind === 'pick-two' ? 2 : 1;
  const contents = [
    ...itemTypes
      .filter((type) => type !== item && random.chance(shares[type] ?? LEAST_SHARE))
      .flatMap((type) => some(type)),
    ...(isHard ? Array<string>(needed).fill(item) : some(item, needed)),
    ...(kind === 'look' || (!ROOMS_FOR.clean.includes(room) && random.chance(0.7)) ? [lamp] : []),
  ];
  // Only an item that still needs its treatment may start in the target.
  const startsOf = (type: string): string[] =>
    types.filter((home) =>
      type === lamp ? LAMP_PLACES.includes(home) : type !== item || home !== target || isTreatment(kind),
    );
  const items = contents.map((type) => {
    const home = random.weighted(
      startsOf(type),
      (start) => placeWeight(type, start) ** (isHard && type === item ? 0.5 : 1),
    );
    return placedItem(type, home, receptacles, random);
  });

  const fits = (type: string, home: string): boolean =>
    placeWeight(type, home) > 0.02 || (type === item && home === target);
  return {
    kind,
    dialect: settings.dialect,
    sentence: random.pick(sentences(kind, { item, target })),
    goal: { item, target },
    receptacles,
    items: numbered(random.shuffled(items)),
    fits: [...new Set(contents)].flatMap((type) =>
      types.filter((home) => fits(type, home)).map((home) => `${home}/${type}`),
    ),
    location: `loc ${receptacles.length + 1}`,
  };
}
