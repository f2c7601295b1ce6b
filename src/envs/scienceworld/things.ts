/** What the house is made of. */
export const HALLWAY = 'hallway';
/** Each has one door, to the hallway. */
export const SIDE_ROOMS = ['kitchen', 'workshop', 'greenhouse', 'art studio', 'bathroom', 'garden'];
export const ROOMS = [HALLWAY, ...SIDE_ROOMS];
export const INVENTORY = 'inventory';
/** Of what was eaten, flushed, mixed or boiled away. */
export const GONE = 'gone';
export const ROOM_TEMPERATURE = 20;

interface Traits {
  fixed?: boolean;
  /** A vessel holds liquids too. */
  holds?: 'things' | 'vessel';
  /** Absent where there is no lid or door. */
  open?: boolean;
  /** Absent where there is no switch. */
  on?: boolean;
  /** The temperature that it tends to while it works. */
  setTo?: number;
  /** It keeps its temperature. */
  steady?: boolean;
  tap?: boolean;
  /** Melting and boiling point. */
  points?: [number, number];
  /** Everything that can be part of a circuit has two terminals. */
  circuit?: 'battery' | 'wire' | 'load' | 'conductor' | 'insulator';
  life?: 'animal' | 'plant';
  edible?: boolean;
  /** The fruit that a seed's plant bears. */
  bears?: string;
  text?: string;
}

export interface Thing extends Traits {
  name: string;
  /** A room, a container's name, INVENTORY or GONE. */
  place: string;
  temperature: number;
  /** Ticks that a seed has grown for, or that water has been drunk for. */
  age: number;
  /** Ticks that a plant has gone without water. */
  thirst: number;
  /** The age at which it was pollinated. */
  pollinated?: number;
}

export const SOLIDS: Record<string, [number, number]> = {
  chocolate: [35, 400],
  butter: [33, 400],
  wax: [60, 370],
  soap: [70, 400],
  sugar: [150, 400],
  tin: [232, 2602],
};
export const LIQUIDS: Record<string, [number, number]> = {
  water: [0, 100],
  milk: [-1, 101],
  'apple juice': [-2, 101],
  vinegar: [-3, 102],
};
export const ANIMALS = ['frog', 'beetle', 'snail', 'toad', 'mouse', 'turtle'];
export const PLANTS = ['fern', 'cactus', 'daisy', 'moss'];
export const LIFELESS = ['rock', 'shovel', 'brick', 'bucket'];
export const FRUITS = ['peach', 'cherry', 'lemon', 'plum'];
export const UNKNOWNS = ['b', 'f', 'k', 'q'].map((letter) => `unknown substance ${letter}`);
export const BOXES = ['red box', 'green box', 'blue box', 'yellow box'];
export const WIRES = ['black wire', 'brown wire', 'white wire'];
export const LOADS = ['light bulb', 'motor', 'buzzer'];
export const FLOWER_POTS = ['clay pot', 'stone pot'];
/** The last three start from a mixture. */
export const RECIPES: Record<string, [string, string]> = {
  orange: ['red', 'yellow'],
  green: ['yellow', 'blue'],
  violet: ['red', 'blue'],
  pink: ['red', 'white'],
  peachy: ['orange', 'white'],
  mint: ['green', 'white'],
  lilac: ['violet', 'white'],
};
export const PAINTS = ['red', 'yellow', 'blue', 'white'];

const each = (names: readonly string[], traits: (name: string) => Traits): Record<string, Traits> =>
  Object.fromEntries(names.map((name) => [name, traits(name)]));

const SURFACE: Traits = { fixed: true, holds: 'things' };
const VESSEL: Traits = { holds: 'vessel' };

export const TRAITS: Record<string, Traits> = {
  fridge: { ...SURFACE, open: false, setTo: 4 },
  freezer: { ...SURFACE, open: false, setTo: -25 },
  stove: { ...SURFACE, on: false, setTo: 260 },
  cupboard: { ...SURFACE, open: false },
  'bee hive': { fixed: true, open: false },
  toilet: SURFACE,
  sink: { ...SURFACE, on: false, tap: true },
  trough: { ...SURFACE, on: false, tap: true },
  ...each(['metal pot', 'glass cup', 'jug', 'bowl'], () => VESSEL),
  ...each(
    PAINTS.map((colour) => `${colour} can`),
    () => VESSEL,
  ),
  ...each(FLOWER_POTS, () => ({ ...VESSEL, fixed: true })),
  ...each(BOXES, () => SURFACE),
  thermometer: {},
  soil: {},
  recipe: {
    text: Object.entries(RECIPES)
      .map(([colour, parts]) => `For ${colour} paint, mix ${parts.join(' and ')}.`)
      .join(' '),
  },
  battery: { circuit: 'battery', fixed: true },
  ...each(WIRES, () => ({ circuit: 'wire', fixed: true })),
  ...each(LOADS, () => ({ circuit: 'load', fixed: true })),
  ...each(Object.keys(SOLIDS), (name) => ({ points: SOLIDS[name], edible: /chocolate|butter|sugar/.test(name) })),
  ...each(Object.keys(LIQUIDS), (name) => ({ points: LIQUIDS[name] })),
  ...each(
    [...PAINTS, ...Object.keys(RECIPES), 'muddy'].map((colour) => `${colour} paint`),
    () => ({ points: [-5, 120] }),
  ),
  ...each(ANIMALS, () => ({ life: 'animal' })),
  ...each(PLANTS, () => ({ life: 'plant' })),
  ...each([...LIFELESS, ...UNKNOWNS], () => ({})),
  ...each(FRUITS, () => ({ edible: true })),
  ...each(
    FRUITS.map((fruit) => `${fruit} seed`),
    (name) => ({ life: 'plant', bears: name.split(' ')[0] }),
  ),
};

export function thingIn(place: string, name: string, own: Partial<Thing> = {}): Thing {
  // A fridge has no switch, and has been running.
  const cooler = [TRAITS[name], TRAITS[place]].find((traits) => traits?.setTo !== undefined && traits.on === undefined);
  return {
    name,
    place,
    temperature: cooler?.setTo ?? ROOM_TEMPERATURE,
    age: 0,
    thirst: 0,
    ...TRAITS[name],
    ...own,
  };
}

export function phaseOf({ points, temperature }: Thing): 'solid' | 'liquid' | 'gas' {
  if (!points || temperature < points[0]) return 'solid';
  return temperature < points[1] ? 'liquid' : 'gas';
}
