/** The task families: what each adds to the house, and what it says. */
import type { Split, Task } from '../../core/env.ts';
import { deriveSeed, Random } from '../../core/random.ts';
import {
  ANIMALS,
  BOXES,
  FLOWER_POTS,
  FRUITS,
  LIFELESS,
  LIQUIDS,
  LOADS,
  PAINTS,
  PLANTS,
  RECIPES,
  SIDE_ROOMS,
  SOLIDS,
  thingIn,
  UNKNOWNS,
  WIRES,
  type Thing,
} from './things.ts';

export const KINDS = [
  'find',
  'melt',
  'freeze',
  'boil',
  'mix',
  'power',
  'measure',
  'conductivity',
  'grow-plant',
  'grow-fruit',
] as const;
export type Kind = (typeof KINDS)[number];

export interface Experiment extends Task {
  kind: Kind;
  sentence: string;
  /** The name of what the task is about, or for `find` a class of things. */
  target: string;
  /** The right one first. */
  boxes: string[];
  start: string;
  things: Thing[];
}

type Setup = Pick<Experiment, 'sentence' | 'target'> & { boxes?: string[]; things?: Thing[] };

const HELD_OUT_ONE_IN = 4;
export const CLASSES = ['living thing', 'non-living thing', 'animal', 'plant'];
const THRESHOLDS = [0, 50, 100];

function furnishings(random: Random): Thing[] {
  const all = (place: string, names: readonly string[]): Thing[] => names.map((name) => thingIn(place, name));
  return [
    ...all('kitchen', ['fridge', 'freezer', 'stove', 'sink', 'cupboard']),
    thingIn(random.pick(['kitchen', 'cupboard']), 'metal pot'),
    thingIn(random.pick(['kitchen', 'cupboard']), 'thermometer'),
    ...all('workshop', ['battery', ...WIRES]),
    ...all('greenhouse', ['trough', 'jug', ...FLOWER_POTS, 'bee hive']),
    ...all('art studio', ['bowl', 'recipe', ...PAINTS.map((colour) => `${colour} can`)]),
    ...PAINTS.map((colour) => thingIn(`${colour} can`, `${colour} paint`)),
    thingIn('bathroom', 'toilet'),
    ...all('garden', random.shuffled([ANIMALS, PLANTS, LIFELESS].map((names) => random.pick(names)))),
  ];
}

const changeOfState = (verb: string, target: string, things: Thing[]): Setup => ({
  sentence: `Your task is to ${verb} ${target}. First, focus on it. Then, make it change its state of matter.`,
  target,
  things,
});

/** Water has to be drawn from a tap. */
function liquid(verb: string, random: Random): Setup {
  const target = random.pick(Object.keys(LIQUIDS));
  const place = random.pick(['kitchen', 'fridge', 'cupboard']);
  const cup = thingIn(place, 'glass cup');
  const drink = thingIn('glass cup', target, { temperature: cup.temperature });
  return changeOfState(verb, target, target === 'water' ? [cup] : [cup, drink]);
}

function twoBoxes(random: Random, room: string, firstIsRight: boolean): { named: string[] } & Partial<Setup> {
  const named = random.shuffled(BOXES).slice(0, 2);
  return {
    named,
    boxes: firstIsRight ? named : named.toReversed(),
    things: named.toSorted().map((box) => thingIn(room, box)),
  };
}

const SETUPS: Record<Kind, (random: Random) => Setup> = {
  find(random) {
    const target = random.pick(CLASSES);
    const box = random.pick(BOXES);
    const room = random.pick(SIDE_ROOMS.slice(0, -1));
    return {
      sentence: `Your task is to find a(n) ${target}. First, focus on it. Then, move it to the ${box} in the ${room}.`,
      target,
      boxes: [box],
      things: [thingIn(room, box)],
    };
  },
  melt(random) {
    const [target, other] = random.shuffled(Object.keys(SOLIDS));
    const things = [target, other].sort().map((name) => thingIn(random.pick(['fridge', 'cupboard', 'kitchen']), name));
    return changeOfState('melt', target, things);
  },
  freeze: (random) => liquid('freeze', random),
  boil: (random) => liquid('boil', random),
  mix(random) {
    const colour = random.pick(Object.keys(RECIPES));
    return {
      sentence: `Your task is to make ${colour} paint. When you are done, focus on it.`,
      target: `${colour} paint`,
    };
  },
  power(random) {
    const [target, other] = random.shuffled(LOADS);
    return {
      sentence: `Your task is to turn on the ${target}. First, focus on it. Then, build a circuit that powers it.`,
      target,
      things: [target, other].sort().map((name) => thingIn('workshop', name)),
    };
  },
  measure(random) {
    const target = random.pick(UNKNOWNS);
    const room = random.pick(SIDE_ROOMS);
    const threshold = random.pick(THRESHOLDS);
    const temperature = threshold + random.pick([-40, -20, 20, 40]);
    const { named, boxes, things = [] } = twoBoxes(random, room, temperature > threshold);
    return {
      sentence:
        `Your task is to measure the temperature of ${target}, which is in the ${room}. First, focus on the ` +
        `thermometer. Next, focus on the substance. If it is above ${threshold} degrees, focus on the ${named[0]}. ` +
        `If not, focus on the ${named[1]}.`,
      target,
      boxes,
      things: [...things, thingIn(room, target, { temperature, steady: true })],
    };
  },
  conductivity(random) {
    const target = random.pick(UNKNOWNS);
    const room = random.pick(SIDE_ROOMS);
    const conducts = random.chance(0.5);
    const { named, boxes, things = [] } = twoBoxes(random, 'workshop', conducts);
    return {
      sentence:
        `Your task is to test the conductivity of ${target}, which is in the ${room}. First, focus on it. ` +
        `If it conducts, place it in the ${named[0]}. If not, place it in the ${named[1]}. The boxes are in the workshop.`,
      target,
      boxes,
      things: [
        ...things,
        thingIn('workshop', random.pick(LOADS)),
        thingIn(room, target, { circuit: conducts ? 'conductor' : 'insulator' }),
      ],
    };
  },
  'grow-plant'(random) {
    const fruit = random.pick(FRUITS);
    const room = random.pick(SIDE_ROOMS);
    return {
      sentence: `Your task is to grow a plant from the ${fruit} seed, which is in the ${room}. First, focus on the seed. Then, make it flower.`,
      target: `${fruit} seed`,
      things: [thingIn(room, `${fruit} seed`), thingIn(random.pick(FLOWER_POTS), 'soil')],
    };
  },
  'grow-fruit'(random) {
    const fruit = random.pick(FRUITS);
    const room = random.pick(SIDE_ROOMS.slice(0, -1));
    return {
      sentence: `Your task is to grow a ${fruit}. It takes two flowering plants and bees. The seeds are somewhere in the house, and soil is in the garden. When you are done, focus on the fruit.`,
      target: fruit,
      things: FLOWER_POTS.flatMap(() => [thingIn(room, `${fruit} seed`), thingIn('garden', 'soil')]),
    };
  },
};

/** A hash of the task and of what was added for it decides the split, so that no variation is in both. */
export function generateExperiment(kinds: readonly Kind[], split: Split, seed: number): Experiment {
  const kind = kinds[seed % kinds.length];
  const random = new Random('scienceworld', split, seed);
  for (;;) {
    const { sentence, target, boxes = [], things = [] } = SETUPS[kind](random);
    const start = random.pick(SIDE_ROOMS);
    const variation = deriveSeed(sentence, start, ...things.map(({ name, place }) => name + place));
    if ((variation % HELD_OUT_ONE_IN === 0) !== (split === 'heldOut')) continue;
    return { kind, sentence, target, boxes, start, things: [...furnishings(random), ...things] };
  }
}
