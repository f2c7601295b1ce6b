import { z } from 'zod';
import type { Environment, TaskFiles } from '../../core/env.ts';
import { flag, integer, word } from '../../core/settings.ts';
import { compactView, minimalView, withJoinedNames } from './compact-view.ts';
import { AlfworldEnv } from './engine.ts';
import { readGameFile } from './game-file.ts';
import { DIALECTS, TASK_KINDS, type Game } from './game.ts';
import { generateGame, ROOM_SIZES } from './generator.ts';
import { ITEM_SETS } from './items.ts';
import { shortestSolution } from './goal.ts';
import { scriptedPlayer } from './scripted-player.ts';
import { wholeView } from './whole-view.ts';

const VIEWS = { compact: compactView, minimal: minimalView, whole: wholeView };

const settings = z.strictObject({
  name: z.literal('alfworld'),
  size: word([...(Object.keys(ROOM_SIZES) as (keyof typeof ROOM_SIZES)[]), 'surveyed', 'mixed'])
    .default('small')
    .meta({
      title: 'Room size',
      description:
        'Receptacles: tiny 4–5, small 8–10, medium 12–18, real 12–40. Surveyed follows the real games’ statistics, and mixed adds tiny and small ones.',
    }),
  kinds: z
    .array(word(TASK_KINDS), 'use a list, such as ["pick","heat"]')
    .min(1, 'choose at least one task type')
    .default([...TASK_KINDS])
    .meta({ title: 'Task types', description: 'Tasks take these types in turn.' }),
  items: word(ITEM_SETS).default('all').meta({
    title: 'Item types',
    description: 'Common leaves 12 types out of every room. Reserved asks only for those, to test on unseen things.',
  }),
  maxSteps: integer([1, 500], 30, 'Step limit', 'An episode ends after this many actions.'),
  dialect: word(DIALECTS)
    .default('new')
    .meta({ title: 'Dialect', description: 'New says “move X to Y”, old “put X in/on Y”.' }),
  view: word(['compact', 'minimal', 'whole']).default('compact').meta({
    title: 'View',
    description:
      'What a tiny model reads. Compact is shortened, minimal also lists no items, and whole is the game’s own text.',
  }),
  joinNames: flag(
    false,
    'Join names',
    'A tiny model reads “cabinet 3” as one word, which helps it to remember where it has been.',
  ),
});

export type AlfworldSettings = z.infer<typeof settings>;

export const GAME_FILES: TaskFiles<Game> = {
  extension: '.tw-pddl',
  maxBytes: 4 * 2 ** 20,
  maxSteps: 50,
  read: readGameFile,
};

function briefing({ dialect }: AlfworldSettings): string {
  return (
    'You do a household task in a text game, one command at a time. Go to a place before you use it, and open it if it ' +
    'is closed. You can hold one object. The commands are: go to PLACE, open PLACE, close PLACE, take OBJECT from PLACE, ' +
    `${dialect === 'new' ? 'move OBJECT to PLACE' : 'put OBJECT in/on PLACE'}, clean OBJECT with PLACE, ` +
    'heat OBJECT with PLACE, cool OBJECT with PLACE, use OBJECT, look, inventory.'
  );
}

export const alfworld: Environment<AlfworldSettings, Game> = {
  name: 'alfworld',
  settings,
  task: generateGame,
  create: ({ maxSteps }) => new AlfworldEnv(maxSteps),
  briefing,
  scriptedPlayer: (random, { size }) => scriptedPlayer(random, size === 'surveyed'),
  view: ({ view, joinNames }) => (joinNames && view !== 'whole' ? withJoinedNames(VIEWS[view]) : VIEWS[view]),
  viewSettings: ['view', 'joinNames'],
  horizon: shortestSolution,
  files: GAME_FILES,
};
