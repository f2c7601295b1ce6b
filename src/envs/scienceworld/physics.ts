/** What happens by itself: heat flows, taps run, plants grow and current finds its loop. */
import type { House } from './house.ts';
import { FLOWER_POTS, GONE, phaseOf, ROOM_TEMPERATURE, thingIn, type Thing } from './things.ts';

/** The share of the gap to its surroundings' temperature that a thing closes in a tick. */
const HEAT_FLOW = 0.15;
/** Ticks of growth that one watering gives. */
const DRINK = 8;
const FATAL_THIRST = 40;
const RIPENING = 40;
/** By the age at which each begins. */
export const STAGES = { seed: 0, seedling: 8, adult: 16, flowering: 32 };

export type Stage = keyof typeof STAGES | 'dead';

export function stageOf({ age, thirst }: Thing): Stage {
  if (thirst >= FATAL_THIRST) return 'dead';
  return (Object.keys(STAGES) as (keyof typeof STAGES)[]).findLast((stage) => age >= STAGES[stage])!;
}

/** The things of the closed loop that this one is part of. Two terminals each leave no room for branches. */
export function loopOf(house: House, start: Thing): Thing[] | undefined {
  const loop = [start];
  for (let [previous, next] = [start, house.linkedTo(start)[0]]; next !== start;) {
    if (!next) return;
    loop.push(next);
    [previous, next] = [next, house.linkedTo(next).find((other) => other !== previous)!];
  }
  return loop;
}

export function isPowered(house: House, thing: Thing): boolean {
  const parts = loopOf(house, thing)?.map(({ circuit }) => circuit) ?? [];
  return parts.includes('battery') && !parts.includes('insulator');
}

export function fill(house: House, vessel: Thing): void {
  if (!house.in(vessel.name).some(({ name }) => name === 'water')) house.things.push(thingIn(vessel.name, 'water'));
}

function exchangeHeat(house: House, thing: Thing): void {
  const works = thing.setTo !== undefined && (thing.on ?? !thing.open);
  const around = works ? thing.setTo! : (house.named(thing.place)?.temperature ?? ROOM_TEMPERATURE);
  if (!thing.steady) thing.temperature += HEAT_FLOW * (around - thing.temperature);
}

function grow(house: House, plant: Thing): void {
  if (stageOf(plant) === 'dead') return;
  const pot = FLOWER_POTS.includes(plant.place) ? house.in(plant.place) : [];
  const water = pot.find(({ name }) => name === 'water');
  if (!water || !pot.some(({ name }) => name === 'soil')) {
    if (stageOf(plant) !== 'seed') plant.thirst++;
    return;
  }
  plant.thirst = 0;
  plant.age++;
  if (++water.age === DRINK) water.place = GONE;

  const flowering = house.things.filter((other) => other.bears === plant.bears && stageOf(other) === 'flowering');
  if (house.named('bee hive')!.open && flowering.includes(plant) && flowering.length > 1) {
    plant.pollinated ??= plant.age;
  }
  if (plant.age - RIPENING === plant.pollinated) house.things.push(thingIn(plant.place, plant.bears!));
}

export function tick(house: House): void {
  for (const thing of house.things) {
    if (thing.place === GONE) continue;
    // A tick late, so that it was a gas for long enough to be scored.
    if (phaseOf(thing) === 'gas') thing.place = GONE;
    else exchangeHeat(house, thing);
    if (thing.bears) grow(house, thing);
    if (thing.holds === 'vessel') {
      const holder = house.named(thing.place);
      if (holder?.tap && holder.on) fill(house, thing);
    }
  }
}
