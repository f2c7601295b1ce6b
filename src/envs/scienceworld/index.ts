import { z } from 'zod';
import type { Environment } from '../../core/env.ts';
import { flag, integer, word } from '../../core/settings.ts';
import { compactView } from './compact-view.ts';
import { ScienceWorldEnv } from './game.ts';
import { scriptedPlayer } from './scripted-player.ts';
import { generateExperiment, KINDS, type Experiment } from './tasks.ts';
import { SIDE_ROOMS } from './things.ts';

const settings = z.strictObject({
  name: z.literal('scienceworld'),
  kinds: z
    .array(word(KINDS), 'use a list, such as ["melt","power"]')
    .min(1, 'choose at least one task family')
    .default([...KINDS])
    .meta({ title: 'Task families', description: 'Tasks take these in turn.' }),
  maxSteps: integer([1, 500], 100, 'Step limit', 'An episode ends after this many actions.'),
  easy: flag(false, 'Easy', 'Doors start open, and the agent can teleport.'),
  reward: word(['score', 'success']).default('score').meta({
    title: 'Reward',
    description: 'The change in score, which a wrong focus sets to −100. Or 1 for success and else 0.',
  }),
});
export type ScienceSettings = z.infer<typeof settings>;

export const scienceworld: Environment<ScienceSettings, Experiment> = {
  name: 'scienceworld',
  settings,
  task: ({ kinds }, split, seed) => generateExperiment(kinds, split, seed),
  create: (rules) => new ScienceWorldEnv(rules),
  briefing: ({ easy }) =>
    `You do a science experiment in a text game, one command at a time. A hallway joins the ${SIDE_ROOMS.join(', ')}. ` +
    'Focus only on what the task names: a wrong focus ends the game. The commands are: open door to ROOM, go to ROOM, ' +
    `${easy ? 'teleport to ROOM, ' : ''}look around, look at X, look in X, focus on X, open X, close X, activate X, ` +
    'deactivate X, pick up X, put down X, move X to Y, pour X into Y, dunk X into Y, mix X, connect X to WIRE, ' +
    'disconnect X, use thermometer on X, read X, eat X, flush X, wait, inventory, task.',
  scriptedPlayer,
  view: () => compactView,
};
