/** ALFWorld's replies, word for word. A game file has templates for them too, but those hold code, so they are never run. */
import type { Condition, Game, Item, Receptacle } from './game.ts';

export const REFUSAL = 'Nothing happens.';

export const HELP = `Available commands:
  look:                             look around your current location
  inventory:                        check your current inventory
  go to (receptacle):               move to a receptacle
  open (receptacle):                open a receptacle
  close (receptacle):               close a receptacle
  take (object) from (receptacle):  take an object from a receptacle
  move (object) to (receptacle):  place an object in or on a receptacle
  examine (something):              examine a receptacle or an object
  use (object):                     use an object
  heat (object) with (receptacle):  heat an object using a receptacle
  clean (object) with (receptacle): clean an object using a receptacle
  cool (object) with (receptacle):  cool an object using a receptacle
  slice (object) with (object):     slice an object using a sharp object
`;

function list(phrases: readonly string[]): string {
  if (phrases.length <= 1) return phrases[0] ?? 'nothing';
  return `${phrases.slice(0, -1).join(', ')}, and ${phrases[phrases.length - 1]}`;
}

function listOf(things: readonly { name: string }[]): string {
  return list(things.map(({ name }) => `a ${name}`));
}

function describeRoom(receptacles: readonly Receptacle[]): string {
  return `You are in the middle of a room. Looking quickly around you, you see ${listOf(receptacles)}.`;
}

export function intro(game: Game): string {
  return `-= Welcome to TextWorld, ALFRED! =-\n\n${describeRoom(game.receptacles)}\n\nYour task is to: ${game.sentence}.`;
}

export function describeReceptacle(game: Game, index: number): string {
  const { name, openable, open } = game.receptacles[index];
  if (openable && !open) return `The ${name} is closed.`;
  const seen = listOf(game.items.filter(({ places }) => places.includes(index)));
  return openable ? `The ${name} is open. In it, you see ${seen}.` : `On the ${name}, you see ${seen}.`;
}

export function describeLocation(game: Game): string {
  const here = game.receptacles.filter(({ location }) => location === game.location);
  if (here.length === 0) return describeRoom([]);
  return `You are facing the ${list(here.map(({ name }) => name))}. Next to it, you see nothing.`;
}

/** The first that applies is used. */
const ADJECTIVES: [Condition[], string][] = [
  [['clean', 'hot', 'sliced'], 'hot and clean sliced'],
  [['clean', 'cool', 'sliced'], 'cool and clean sliced'],
  [['clean', 'sliced'], 'clean sliced'],
  [['hot', 'sliced'], 'hot sliced'],
  [['cool', 'sliced'], 'cool sliced'],
  [['clean', 'hot'], 'hot and clean'],
  [['clean', 'cool'], 'cool and clean'],
  [['hot'], 'hot'],
  [['clean'], 'clean'],
  [['cool'], 'cold'],
  [['sliced'], 'sliced'],
];

export function describeItem({ name, traits, conditions, contents }: Item): string {
  if (traits.includes('container')) {
    return `This is a normal ${name}. In it, you see ${list(contents.map((inner) => `a ${inner}`))}.`;
  }
  const match = ADJECTIVES.find(([needed]) => needed.every((condition) => conditions.includes(condition)));
  return match ? `This is a ${match[1]} ${name}.` : `There's nothing special about ${name}.`;
}
