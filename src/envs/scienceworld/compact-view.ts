/** A name is one word, and all but names, states and numbers is deleted. A command starts with its object. */
import { range } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { memoised } from '../../core/memo.ts';
import { CLASSES } from './tasks.ts';
import { FRUITS, INVENTORY, LOADS, ROOMS, TRAITS } from './things.ts';

const NAMES = [...Object.keys(TRAITS), ...FRUITS.map((fruit) => `${fruit} plant`), ...ROOMS, ...CLASSES, INVENTORY];
const TASK_WORDS = 'find melt boil freeze make turn measure conductivity grow'.split(' ');
const STATES = 'seedling adult flowering dead nothing'.split(' ');
const VERBS =
  'go teleport open close focus look in activate deactivate read eat mix disconnect flush pick put move dunk pour connect use wait wait1 task reset start fill around';
const COLDEST = -40;
const HOTTEST = 260;
const GRAIN = 10;
const DEGREES = range((HOTTEST - COLDEST) / GRAIN + 1).map((i) => String(COLDEST + i * GRAIN));

const joined = (name: string): string => name.replaceAll(' ', '_');
const anyOf = (words: readonly string[]): string =>
  `\\b(?:${words.toSorted((a, b) => b.length - a.length).join('|')})\\b`;
const NAME = new RegExp(anyOf(NAMES), 'g');
const KEPT = new RegExp(`${anyOf([...NAMES, ...STATES])}|-?\\d+`, 'g');

/** It stands in the same room in every task, so the room's name says it all. */
const isFixture = (name: string): boolean =>
  Boolean(
    TRAITS[name]?.fixed ? !name.endsWith(' box') && !LOADS.includes(name) : /can$|^(bowl|recipe|jug)$/.test(name),
  );

function kept(text: string): string[] {
  return (text.match(KEPT) ?? []).map((word) =>
    /^-?\d/.test(word) ? String(GRAIN * Math.round(Number(word) / GRAIN)) : word,
  );
}

function shorten(line: string): string[] {
  const [, verb, rest] = /^Your task is to (?:test the )?(\w+)(.*)/.exec(line) ?? [];
  if (verb) return [verb, ...new Set(kept(rest))];
  const room = /called the (.*) Doors/.exec(line)?.[1].replace(/ pot \(holding soil/, ' pot soil');
  if (room) return kept(room).filter((name, i, all) => !isFixture(name) || all[i + 1] === 'soil');
  if (/ is on\.$/.test(line)) return ['on'];
  const [, shown] = /(?:ou see:|measures|mixture is)(.*)/.exec(line) ?? [];
  if (shown) return [...kept(shown), ...(shown.match(/solid|liquid/g) ?? [])];
  // What the command has just said is not repeated.
  return line.startsWith('No known') ? ['unknown'] : [];
}

function shortAction(command: string): string {
  const [verb, second] = command.split(' ');
  const [first, ...others] = (command.match(NAME) ?? []).map(joined);
  if (!first || command === INVENTORY) return command;
  if (verb === 'use') return [...others, verb].join(' ');
  return [first, verb === 'look' && second === 'in' ? 'in' : verb, ...others].join(' ');
}

const shortened = memoised(shortAction);

export const compactView: CompactView = {
  words: [
    ...new Set([
      ...NAMES.map(joined),
      ...TASK_WORDS,
      ...STATES,
      ...VERBS.split(' '),
      ...DEGREES,
      'on',
      'solid',
      'liquid',
      'unknown',
    ]),
  ],
  observation: memoised((text) => text.split('\n').flatMap(shorten).map(joined).join(' ')),
  actions: (commands) => commands.map(shortened),
};
