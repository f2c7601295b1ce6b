import type { House } from './house.ts';
import { isPowered, stageOf } from './physics.ts';
import { phaseOf, type Thing } from './things.ts';

export const REFUSAL = 'No known action matches that input.';

export const nameOf = (thing: Thing): string =>
  thing.bears && stageOf(thing) !== 'seed' ? `${thing.bears} plant` : thing.name;

/** What can be seen of its state. Temperature and conductivity take an experiment. */
export function stateOf(house: House, thing: Thing): string | undefined {
  if (thing.bears) return stageOf(thing) === 'seed' ? undefined : stageOf(thing);
  if (thing.points) return phaseOf(thing);
  if (thing.open !== undefined) return thing.open ? 'open' : 'closed';
  const on = thing.circuit === 'load' ? isPowered(house, thing) : thing.on;
  return on === undefined ? undefined : on ? 'on' : 'off';
}

export function describe(house: House, thing: Thing): string {
  const inside = thing.holds && thing.open !== false ? house.in(thing.name) : [];
  const linked = house.linkedTo(thing).map(nameOf);
  const notes = [
    stateOf(house, thing),
    linked.length > 0 && `connected to ${linked.join(' and ')}`,
    inside.length > 0 && `holding ${inside.map((held) => describe(house, held)).join(', ')}`,
  ].filter(Boolean);
  return nameOf(thing) + (notes.length ? ` (${notes.join('; ')})` : '');
}

export function contents(house: House, place: string): string {
  return (
    house
      .in(place)
      .map((thing) => describe(house, thing))
      .join(', ') || 'nothing'
  );
}

export function lookAround(house: House): string {
  const doors = house.exits.map(({ to, door }) => `${to} (${house.openDoors.has(door) ? 'open' : 'closed'})`);
  return `This room is called the ${house.room}. In it, you see: ${contents(house, house.room)}. Doors: ${doors.join(', ')}.`;
}
