export const TASK_KINDS = ['pick', 'look', 'clean', 'heat', 'cool', 'pick-two'] as const;
export type TaskKind = (typeof TASK_KINDS)[number];

/** `old` says "put X in/on Y" and "You arrive at loc N". `new`, from alfworld 0.4, says "move X to Y" and has help. */
export const DIALECTS = ['new', 'old'] as const;
export type Dialect = (typeof DIALECTS)[number];

export const TRAITS = [
  'pickupable',
  'cleanable',
  'heatable',
  'coolable',
  'sliceable',
  'toggleable',
  'container',
] as const;
export type Trait = (typeof TRAITS)[number];

export const CONDITIONS = ['clean', 'hot', 'cool', 'sliced', 'toggled'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** The three task kinds that are also commands. */
export const TREATMENTS = {
  clean: { appliances: ['sinkbasin', 'sink'], needs: 'cleanable', gives: 'clean', removes: undefined },
  heat: { appliances: ['microwave'], needs: 'heatable', gives: 'hot', removes: 'cool' },
  cool: { appliances: ['fridge'], needs: 'coolable', gives: 'cool', removes: 'hot' },
} as const;

export function isTreatment(word: string): word is keyof typeof TREATMENTS {
  return Object.hasOwn(TREATMENTS, word);
}

export interface Receptacle {
  name: string;
  type: string;
  /** Several receptacles can share one. */
  location: string;
  openable: boolean;
  open: boolean;
}

export interface Item {
  name: string;
  type: string;
  traits: Trait[];
  conditions: Condition[];
  /** Indices of receptacles. A real game can start an item in several. */
  places: number[];
  /** Only slicing and `look` read these. They need not agree with `places`. */
  locations: string[];
  /** Names of the items inside this one. It never changes. */
  contents: string[];
}

/** A task, and also the state of a game under way. Both lists are in the order in which they are printed. */
export interface Game {
  kind: TaskKind;
  dialect: Dialect;
  sentence: string;
  /** Types. `target` is a lamp for `look`, and otherwise a receptacle. */
  goal: { item: string; target: string };
  receptacles: Receptacle[];
  items: Item[];
  /** "receptacle type/item type" pairs. */
  fits: string[];
  location: string;
  /** An index into `items`. */
  held?: number;
}

export function copyGame(game: Game): Game {
  // The rules replace an item's lists and never change them in place, so copies may share them.
  return {
    ...game,
    receptacles: game.receptacles.map((receptacle) => ({ ...receptacle })),
    items: game.items.map((item) => ({ ...item })),
  };
}

export function heldItem({ items, held }: Game): Item | undefined {
  return held === undefined ? undefined : items[held];
}
