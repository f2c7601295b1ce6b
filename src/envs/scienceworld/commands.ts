/** ScienceWorld's verbs: every command that can be given now, and what it does. */
import { groupBy } from '../../core/arrays.ts';
import type { House } from './house.ts';
import { fill, isPowered } from './physics.ts';
import { GONE, INVENTORY, phaseOf, RECIPES, ROOMS, thingIn, type Thing } from './things.ts';
import { contents, describe, lookAround, nameOf } from './wording.ts';

export interface Command {
  /** Returns the reply. */
  run(): string;
  ticks: number;
}

type Add = (command: string, run: Command['run'], ticks?: number) => void;

const LONG_WAIT = 10;

const liquidsIn = (house: House, { name }: Thing): Thing[] =>
  house.in(name).filter((thing) => phaseOf(thing) === 'liquid');

/** Namesakes are told apart by where they are. Of those in one place, the first stands for all. */
function referents(house: House): Map<string, Thing> {
  const named = new Map<string, Thing>();
  const visible = house.things.filter((thing) => house.isVisible(thing));
  for (const [name, alike] of groupBy(visible, nameOf)) {
    const isApart = alike.some(({ place }) => place !== alike[0].place);
    for (const thing of alike.toReversed()) named.set(isApart ? `${name} in ${thing.place}` : name, thing);
  }
  return named;
}

function addTravel(house: House, add: Add): void {
  function enter(room: string, verb: string): string {
    for (const carried of house.in(INVENTORY)) house.unlink(carried);
    house.room = room;
    return `You ${verb} to the ${room}. ${lookAround(house)}`;
  }
  for (const { to, door } of house.exits) {
    if (house.openDoors.has(door)) {
      add(`go to ${to}`, () => enter(to, 'move'));
      add(`close door to ${to}`, () => (house.openDoors.delete(door), 'The door is now closed.'));
    } else add(`open door to ${to}`, () => (house.openDoors.add(door), 'The door is now open.'));
  }
  for (const room of house.easy ? ROOMS : []) {
    if (room !== house.room) add(`teleport to ${room}`, () => enter(room, 'teleport'));
  }
}

function mix(house: House, vessel: Thing): string {
  const paints = liquidsIn(house, vessel).filter(({ name }) => name.endsWith(' paint'));
  if (paints.length < 2) return 'Nothing changes.';
  const colours = String(paints.map(({ name }) => name.split(' ')[0]).sort());
  const colour = Object.keys(RECIPES).find((mixed) => String(RECIPES[mixed].toSorted()) === colours) ?? 'muddy';
  for (const paint of paints) paint.place = GONE;
  house.things.push(thingIn(vessel.name, `${colour} paint`));
  return `The mixture is ${colour} paint.`;
}

function addHandling(house: House, add: Add, name: string, thing: Thing): void {
  add(`focus on ${name}`, () => ((house.focus = thing), `You focus on the ${name}.`));
  add(`look at ${name}`, () => `You see: ${describe(house, thing)}.`, 0);
  if (thing.holds && thing.open !== false) add(`look in ${name}`, () => `You see: ${contents(house, name)}.`, 0);
  if (thing.open === true) add(`close ${name}`, () => ((thing.open = false), `The ${name} is now closed.`));
  if (thing.open === false) {
    add(`open ${name}`, () => ((thing.open = true), `The ${name} is now open. You see: ${contents(house, name)}.`));
  }
  if (thing.on === true) add(`deactivate ${name}`, () => ((thing.on = false), `The ${name} is now deactivated.`));
  if (thing.on === false) add(`activate ${name}`, () => ((thing.on = true), `The ${name} is now activated.`));
  if (thing.text) add(`read ${name}`, () => thing.text!, 0);
  if (thing.edible) add(`eat ${name}`, () => (house.move(thing, GONE), `You eat the ${name}.`));
  if (thing.holds === 'vessel' && liquidsIn(house, thing).length > 1) add(`mix ${name}`, () => mix(house, thing));
  if (house.linkedTo(thing).length > 0) {
    add(`disconnect ${name}`, () => (house.unlink(thing), `You disconnect the ${name}.`));
  }
  if (name === 'toilet') {
    add('flush toilet', () => (house.in(name).forEach((lost) => house.move(lost, GONE)), 'You flush the toilet.'));
  }
}

function addCarrying(house: House, add: Add, name: string, thing: Thing, holders: readonly Thing[]): void {
  if (thing.fixed || phaseOf(thing) !== 'solid') return;
  const moveTo = (place: string) => (): string => (house.move(thing, place), `You move the ${name} to the ${place}.`);
  if (thing.place === INVENTORY) add(`put down ${name}`, moveTo(house.room));
  else add(`pick up ${name}`, moveTo(INVENTORY));
  for (const holder of holders) {
    // No vessel fits into another, so nothing can come to hold itself.
    const fits = !(thing.holds && holder.holds === 'vessel');
    if (fits && holder.name !== thing.place) add(`move ${name} to ${holder.name}`, moveTo(holder.name));
  }
}

function addLiquids(house: House, add: Add, vessel: Thing, holders: readonly Thing[]): void {
  if (vessel.holds !== 'vessel' || vessel.fixed) return;
  const { name } = vessel;
  const liquids = liquidsIn(house, vessel);
  for (const holder of holders) {
    if (holder.tap && holder.on) {
      add(`dunk ${name} into ${holder.name}`, () => (fill(house, vessel), `You fill the ${name} with water.`));
    }
    if (liquids.length === 0 || holder === vessel || !(holder.tap || holder.holds === 'vessel')) continue;
    add(`pour ${name} into ${holder.name}`, () => {
      for (const liquid of liquids) liquid.place = holder.tap ? GONE : holder.name;
      return `You pour the ${name} into the ${holder.name}.`;
    });
  }
}

/** A link has a wire at one end at least. */
function addWiring(house: House, add: Add, visible: readonly Thing[]): void {
  const free = visible.filter((thing) => thing.circuit && house.linkedTo(thing).length < 2);
  function connect(part: Thing, wire: Thing): string {
    house.links.push([part, wire]);
    const lit = visible.filter((thing) => thing.circuit === 'load' && isPowered(house, thing));
    return [`You connect the ${part.name} to the ${wire.name}.`, ...lit.map(({ name }) => `The ${name} is on.`)].join(
      ' ',
    );
  }
  for (const wire of free.filter(({ circuit }) => circuit === 'wire')) {
    for (const part of free) {
      if (part === wire || (part.circuit === 'wire' && part.name > wire.name)) continue;
      if (!house.linkedTo(wire).includes(part)) add(`connect ${part.name} to ${wire.name}`, () => connect(part, wire));
    }
  }
}

export function commandsIn(house: House, onMeasure: (thing: Thing) => void): Map<string, Command> {
  const commands = new Map<string, Command>();
  const add: Add = (command, run, ticks = 1) => commands.set(command, { run, ticks });
  add('look around', () => lookAround(house), 0);
  add('inventory', () => `In your inventory, you see: ${contents(house, INVENTORY)}.`, 0);
  add('wait', () => `You wait for ${LONG_WAIT} ticks.`, LONG_WAIT);
  add('wait1', () => 'You wait for 1 tick.');
  addTravel(house, add);

  const named = referents(house);
  const visible = [...named.values()];
  const holders = visible.filter(({ holds, open }) => holds && open !== false);
  for (const [name, thing] of named) {
    addHandling(house, add, name, thing);
    addCarrying(house, add, name, thing, holders);
    addLiquids(house, add, thing, holders);
    if (named.get('thermometer')?.place === INVENTORY && name !== 'thermometer') {
      add(`use thermometer on ${name}`, () => {
        onMeasure(thing);
        return `The thermometer measures a temperature of ${Math.round(thing.temperature)} degrees celsius.`;
      });
    }
  }
  addWiring(house, add, visible);
  return commands;
}

const SYNONYMS: [RegExp, string][] = [
  [/^(?:look|l)$/, 'look around'],
  [/^examine /, 'look at '],
  [/^(go|teleport) (?!to )/, '$1 to '],
  [/^(?:get|take) /, 'pick up '],
  [/^drop /, 'put down '],
  [/^turn on /, 'activate '],
  [/^turn off /, 'deactivate '],
  [/^(pour|dunk) (.+) in /, '$1 $2 into '],
  [/^put (?!down )(.+) (?:in|into|on) /, 'move $1 to '],
];

/** The spellings under which typed text may be listed. */
export function spellingsOf(typed: string): string[] {
  const words = typed.slice(0, 200).toLowerCase().match(/\S+/g) ?? [];
  const plain = words.filter((word) => word !== 'the').join(' ');
  const usual = SYNONYMS.reduce((text, [pattern, form]) => text.replace(pattern, form), plain);
  return [usual, usual.replace(/^connect (.+) to (.+)$/, 'connect $2 to $1')];
}
