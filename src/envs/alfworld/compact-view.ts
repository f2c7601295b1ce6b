/**
 * ALFWorld for tiny models. Each text is shortened by itself, by deleting words, and the old dialect's "put" reads as
 * "move". What the command has just said is not repeated in the reply.
 */
import { groupBy, range } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { cachedFor, memoised } from '../../core/memo.ts';
import { LAMPS, ROOMS, SCENERY } from './household.ts';

const FILLER = new Set('a some the at in on it them and put find under with'.split(' '));

export const WORDS = [
  ...'open close move examine use clean heat cool slice look inventory help'.split(' '),
  ...'two hot cold sliced closed pick turn carrying nothing happens facing room special commands'.split(' '),
  ...Object.values(ROOMS).flatMap(({ fixtures, furniture, items }) => [
    ...fixtures,
    ...Object.keys(furniture),
    ...Object.keys(items),
  ]),
  ...LAMPS,
  ...SCENERY,
  ...range(40).map((i) => String(i + 1)),
];

/** The types in a list of things, once each. */
function typesIn(list: string): string {
  return [...new Set(list.match(/[a-z]+(?= \d)/g) ?? ['nothing'])].join(' ');
}

type Replies = [RegExp, (match: RegExpExecArray) => string][];

const REPLIES: Replies = [
  // The room's receptacles are left to the admissible commands, which name them all.
  [
    /Your task is to: (.*)\.$/,
    ([, task]) =>
      task
        .split(' ')
        .filter((word) => !FILLER.has(word))
        .join(' '),
  ],
  [/ is closed\.$/, () => 'closed'],
  [/^You are facing the (.*?)\./, ([, list]) => `facing ${typesIn(list)}`],
  [/^You are in the middle/, () => 'room'],
  [/ you see (.*)/, ([, list]) => typesIn(list)],
  [/^You (?:move|put) /, () => 'move'],
  [/^You (pick|close|clean|heat|cool|turn|sliced) /, ([, verb]) => verb],
  [/^You are carrying: (.*)/, ([, list]) => `carrying ${typesIn(list)}`],
  [/^You are not carrying/, () => 'carrying'],
  [/^This is a (.*) \w+ \d+\.$/, ([, adjectives]) => adjectives.replace(' and', '')],
  [/^There's nothing special/, () => 'special'],
  [/^Nothing happens/, () => 'happens'],
  [/Available commands/, () => 'commands'],
];

/** What lies in a place is left to the admissible commands too. A treatment's reply must differ from its command. */
const MINIMAL_REPLIES: Replies = [
  REPLIES[0],
  [/ you see /, () => ''],
  [/ using the /, () => 'using'],
  ...REPLIES.slice(1),
];

function shortReply(text: string, replies: Replies): string {
  for (const [pattern, shorten] of replies) {
    const match = pattern.exec(text);
    if (match) return shorten(match);
  }
  return text;
}

/** A bare receptacle means "go to" and a bare item "take". The thing in hand and the appliance go without saying. */
function shortAction(command: string): string {
  if (command.startsWith('go to ')) return command.slice('go to '.length);
  const words = command.split(' ');
  const [verb] = words;
  if (verb === 'take') return `${words[1]} ${words[2]}`;
  if (verb === 'move' || verb === 'put') return `move ${words[4]} ${words[5]}`;
  if (verb === 'clean' || verb === 'heat' || verb === 'cool') return verb;
  return verb === 'slice' ? `slice ${words[1]} ${words[2]}` : command;
}

/**
 * A bare receptacle also means "put it there", where the agent stands by it already. A model then only has to name the
 * task's receptacle, and need not compare it with where it is.
 */
function minimalAction(command: string): string {
  const short = shortAction(command);
  return short.startsWith('move ') ? short.slice('move '.length) : short;
}

const SENTENCES: Record<string, string> = {
  '': 'You arrive there.',
  closed: 'It is closed.',
  room: 'You are in the middle of the room.',
  move: 'You put it down.',
  pick: 'You pick it up.',
  turn: 'You turn it on.',
  using: 'You treat it.',
  special: 'There is nothing special about it.',
  happens: 'Nothing happens.',
  commands: 'Here are the commands.',
  ...Object.fromEntries(['close', 'clean', 'heat', 'cool', 'sliced'].map((verb) => [verb, `You ${verb} it.`])),
};

function inWords(reply: string): string {
  if (Object.hasOwn(SENTENCES, reply)) return SENTENCES[reply];
  const [first, ...others] = reply.split(' ');
  if (first === 'carrying' || first === 'facing') return `You are ${first}: ${others.join(', ') || 'nothing'}.`;
  return `You see: ${[first, ...others].join(', ')}.`;
}

function shortenedBy(replies: Replies, shorten: (command: string) => string, words: string[]): CompactView {
  const shortened = memoised(shorten);
  function actions(commands: readonly string[]): string[] {
    const short = commands.map(shortened);
    if (new Set(short).size === short.length) return short;
    // One item in two receptacles here, or two sinks: those commands keep their receptacle.
    const alike = groupBy(short, (form) => form);
    return short.map((form, i) =>
      alike.get(form)!.length > 1 ? [form, ...commands[i].split(' ').slice(-2)].join(' ') : form,
    );
  }
  const known = new Set(words);
  return {
    words: [...known],
    observation: (text) => shortReply(text, replies),
    wholeObservation: memoised((text) =>
      (text.toLowerCase().match(/\w+/g) ?? []).filter((word) => known.has(word)).join(' '),
    ),
    inWords,
    actions,
  };
}

export const compactView = shortenedBy(REPLIES, shortAction, WORDS);
export const minimalView = shortenedBy(MINIMAL_REPLIES, minimalAction, [...WORDS, 'using']);

const MOST_OF: Record<string, number> = { cabinet: 32, drawer: 32, shelf: 20, stoveburner: 6, sidetable: 6 };
const MOST_OF_OTHERS = 4;

const RECEPTACLES = new Set(
  Object.values(ROOMS).flatMap(({ fixtures, furniture }) => [...fixtures, ...Object.keys(furniture)]),
);
/** Such as "cabinet 3". */
export const RECEPTACLE_NAMES = [...RECEPTACLES].flatMap((type) =>
  range(MOST_OF[type] ?? MOST_OF_OTHERS).map((i) => `${type} ${i + 1}`),
);
const JOINED = new Set(RECEPTACLE_NAMES.map((name) => name.replace(' ', '')));

const joined = memoised((form) =>
  form.replace(/([a-z]+) (\d+)/g, (apart, type, number) => (JOINED.has(type + number) ? type + number : apart)),
);

/** The same, with a receptacle and its number as one word. */
export const withJoinedNames = cachedFor((view: CompactView): CompactView => ({
  ...view,
  words: [...view.words, ...JOINED],
  wholeObservation: (text) => joined(view.wholeObservation!(text)),
  actions: (commands) => view.actions(commands).map(joined),
}));
