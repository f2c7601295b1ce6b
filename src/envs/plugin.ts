/** Stands in for a plugin's environment, whose code runs only in its sandbox. */
import { z } from 'zod';
import type { Environment, EnvSettings, RunState, Split, Task } from '../core/env.ts';
import { integer, weightList } from '../core/settings.ts';
import { plainView } from './one-step.ts';
import { spelledView } from './spelling.ts';
import { MAX_WORDS, surveyedTextSchema, textView } from './text-view.ts';

export const descriptionSchema = z.object({
  briefing: z.string('use text').max(20_000).default(''),
  words: z.array(z.string(), 'use a list of words').max(MAX_WORDS).default([]),
  /** Runs that were stored without it had a warm start. */
  hasPlayer: z.boolean().default(true),
  scoring: z
    .object({
      floor: z.number('use a number').default(0),
      weights: weightList(1024).default([1]),
      modes: z.array(z.string()).max(1024).optional(),
    })
    .prefault({}),
});

const settings = z.strictObject({
  name: z.literal('plugin'),
  maxSteps: integer([1, 500], 30, 'Step limit', 'An episode ends after this many actions.'),
  /** Read from the plugin when a run starts. */
  described: descriptionSchema.extend({ text: surveyedTextSchema.optional() }).prefault({}),
});
export type PluginEnvSettings = z.infer<typeof settings>;

/** The sandbox or the server makes the real task from it. */
export interface TaskTicket extends Task {
  split: Split;
  seed: number;
  run?: RunState;
}

export const ticketFor = (split: Split, seed: number): TaskTicket => ({ kind: 'task', split, seed });

export const pluginEnvironment: Environment<PluginEnvSettings, TaskTicket> = {
  name: 'plugin',
  settings,
  task: (_, split, seed, run) => ({ ...ticketFor(split, seed), ...(run && { run }) }),
  briefing: ({ described }) => described.briefing,
  hasTeacher: ({ described }) => described.hasPlayer,
  describe({ described }) {
    const notes = [
      !described.hasPlayer && 'The plugin has no scriptedPlayer, so there is no script to imitate.',
      described.text?.writes &&
        'Where it lists no `actions`, the model writes its own. A tiny one then has a KL penalty in place of the entropy bonus.',
    ];
    return notes.filter(Boolean).join(' ') || undefined;
  },
  view: ({ described: { text, words } }) => (text ? textView(text) : spelledView(plainView(words))),
  scoring: ({ described }) => described.scoring,
};

export const isPluginEnv = (env: EnvSettings): env is PluginEnvSettings => env.name === pluginEnvironment.name;
