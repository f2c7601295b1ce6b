/** Stands in for an environment on someone's OpenEnv server. training/rollout/openenv/batch.ts talks to it. */
import { z } from 'zod';
import type { Environment, EnvSettings } from '../core/env.ts';
import { setSecretsAside } from '../core/secrets.ts';
import { integer, real, text } from '../core/settings.ts';
import { ticketFor, type TaskTicket } from './plugin.ts';
import { pieceView } from './questions/word-pieces.ts';
import { spelledView } from './spelling.ts';
import { MAX_WORDS, surveyedTextSchema, textView } from './text-view.ts';

/** Played at random before a run starts. */
export const SURVEY_EPISODES = 100;

export const unrewardedNote = (count: number, whole: string): string =>
  `The server sent no reward in ${count} of ${whole}, which score 0. A reply's "reward" belongs beside its "observation".`;

function isServerAddress(address: string): boolean {
  if (!/^(https?|wss?):\/\/\S+$/i.test(address) || !URL.canParse(address)) return false;
  const { username, password } = new URL(address);
  return !username && !password;
}

const settings = z.strictObject({
  name: z.literal('openenv'),
  url: text('http://127.0.0.1:8000', 'Address', 'Of an OpenEnv server. Values after a ? are never stored.', (schema) =>
    schema
      .refine(
        isServerAddress,
        'use an address such as http://127.0.0.1:8000, without a password. A token may follow a ?',
      )
      .overwrite(setSecretsAside),
  ),
  actionField: text('message', 'Action field', 'The field of the server’s action that takes the agent’s text.'),
  textField: text(
    '',
    'Text field',
    'The field of its observation that the agent reads. Empty finds a usual one, or takes all as JSON.',
  ),
  actions: z.array(z.string('use text').min(1), 'use a list, such as ["left","right"]').max(1000).default([]).meta({
    title: 'Actions',
    description: 'To choose among, where the server lists none. With none at all, the agent writes.',
  }),
  successReward: real(
    [-1e9, 1e9],
    1,
    'Reward of a success',
    'An episode that earns this much is a success, unless the server says.',
  ),
  maxSteps: integer([1, 500], 30, 'Step limit', 'An episode ends after this many actions.'),
  sessions: integer([1, 256], 32, 'Sessions', 'The most episodes at a time. A server may allow fewer.'),
  /** Found out from the server when a run starts. */
  described: z
    .strictObject({
      briefing: z.string().default(''),
      words: z.array(z.string()).max(MAX_WORDS).default([]),
      text: surveyedTextSchema.optional(),
      /** Whether the same seed and actions gave the same episode. */
      repeats: z.boolean().default(true),
      /** The trial episodes in which it sent no reward, if there were any. */
      unrewarded: z.int().min(1).optional(),
    })
    .prefault({}),
});
export type OpenEnvSettings = z.infer<typeof settings>;

export const openEnv: Environment<OpenEnvSettings, TaskTicket> = {
  name: 'openenv',
  settings,
  task: (_, split, seed) => ticketFor(split, seed),
  scoredOutside: () => true,
  briefing: ({ described }) => described.briefing,
  view: ({ described: { text, words } }) => (text ? textView(text) : spelledView({ ...pieceView([], []), words })),
  describe({ described: { repeats, unrewarded } }) {
    const notes = [
      !repeats && 'The server ignores seeds, so a group plays different tasks and none is held out.',
      unrewarded && unrewardedNote(unrewarded, `${SURVEY_EPISODES} trial episodes`),
    ];
    return notes.filter(Boolean).join(' ') || undefined;
  },
};

export const isOpenEnv = (env: EnvSettings): env is OpenEnvSettings => env.name === openEnv.name;
