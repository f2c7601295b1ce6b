/** A plugin's environment, as the training loop uses any other. */
import { z } from 'zod';
import { range, shares } from '../../core/arrays.ts';
import type { EnvSettings, Observation, StepResult, Task } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { descriptionSchema, pluginEnvironment, type PluginEnvSettings, type TaskTicket } from '../../envs/plugin.ts';
import { MAX_WORDS, piecesIn } from '../../envs/text-view.ts';
import type { Plugin } from '../../plugins/plugin.ts';
import type { PluginSettings } from '../../plugins/settings.ts';
import type { EnvBatch, Move } from './env-batch.ts';
import { randomTrials, surveyedText, trialEpisodes, type TrialEpisode } from './survey.ts';
import { playScript } from './teacher.ts';

/** Played by the script, and as many again at random, to find the words of a tiny model. */
const SURVEY_EPISODES = 200;
const MAX_TEXT = 100_000;
/** What a task is told of the run outside an iteration. Every evaluation must play the same tasks. */
const FIXED_RUNS = { train: { progress: 0, success: {} }, heldOut: { progress: 1, success: {} } };

const number = z
  .number({ error: ({ input }) => `it is ${input}. Use a number within ±1e9` })
  .min(-1e9)
  .max(1e9);

const observationSchema = z
  .object(
    {
      text: z.string().max(MAX_TEXT),
      stateKey: z.union([z.string(), z.number().transform(String)], 'use text or a number').optional(),
      actions: z.array(z.string().regex(/\S/, 'write an action')).max(1000).default([]),
    },
    'use an object, such as { text, actions }',
  )
  .transform(({ text, stateKey = text, actions }) => ({ text, stateKey, actions: [...new Set(actions)] }));

const openingsSchema = z.array(z.object({ observation: z.unknown().optional(), kind: z.string().max(100).optional() }));

const resultSchema = z.object(
  {
    observation: observationSchema,
    reward: number.default(0),
    rewards: z.array(number).optional(),
    done: z.boolean().default(false),
    truncated: z.boolean().default(false),
    success: z.boolean().default(false),
    valid: z.boolean().default(true),
    milestone: z.string().optional(),
    mode: z.string().optional(),
  },
  'use an object, such as { observation, reward, done, success }',
);

export class PluginEnvBatch implements EnvBatch {
  #stepsLeft: number[] = [];
  #resultSchema = resultSchema;

  constructor(private readonly plugin: Plugin) {}

  async reset(settings: EnvSettings, tasks: readonly Task[]): Promise<Observation[]> {
    const { maxSteps, described } = settings as PluginEnvSettings;
    const functions = described.scoring.weights.length;
    this.#stepsLeft = tasks.map(() => maxSteps);
    this.#resultSchema = resultSchema.refine(
      ({ rewards, done }) => (rewards ? rewards.length === functions : functions === 1 || !done),
      `give \`rewards\` an entry for each of the ${functions} weights of scoring()`,
    );
    const tickets = (tasks as TaskTicket[]).map(({ run: _, ...ticket }) => ticket);
    const runs = (tasks as TaskTicket[]).map(({ split, run }) => run ?? FIXED_RUNS[split]);
    const openings = await this.plugin.call('reset', { tickets, runs }, openingsSchema);
    return tasks.map((_, i) => ({
      ...this.plugin.check('reset', observationSchema, openings[i]?.observation),
      kind: openings[i].kind,
    }));
  }

  async step(moves: readonly Move[]): Promise<StepResult[]> {
    return (await this.#each('step', moves, this.#resultSchema)).map((result, i) => {
      const isLast = --this.#stepsLeft[moves[i].slot] === 0;
      if (!isLast || result.done) return result;
      return { ...result, truncated: true };
    });
  }

  async script(turns: Parameters<NonNullable<EnvBatch['script']>>[0]): Promise<string[]> {
    return (await this.#each('script', turns, z.string('return an action').max(MAX_TEXT))).map((action, i) => {
      const { actions } = turns[i].observation;
      return actions.length > 0 ? this.plugin.check('scriptedPlayer', z.enum(actions), action) : action;
    });
  }

  async #each<T>(operation: 'step' | 'script', inputs: readonly unknown[], schema: z.ZodType<T>): Promise<T[]> {
    const found = await this.plugin.call(operation, inputs, z.array(z.unknown()));
    return inputs.map((_, i) =>
      this.plugin.check(operation === 'script' ? 'scriptedPlayer' : operation, schema, found[i]),
    );
  }
}

/** The settings that some of a run's tasks are made with. */
export interface Variant {
  env: PluginEnvSettings;
  settings: PluginSettings['settings'];
}

/** The tasks are spread over a run's progress, since a plugin may make other ones later on. */
async function playTrials(plugin: Plugin, settings: PluginEnvSettings): Promise<TrialEpisode[]> {
  const setup = { envs: new PluginEnvBatch(plugin), settings };
  const seeds = range(SURVEY_EPISODES);
  const taskAt = (seed: number): Task =>
    pluginEnvironment.task(settings, 'train', seed, {
      progress: (seed % SURVEY_EPISODES) / SURVEY_EPISODES,
      success: {},
    });
  const assignments = seeds
    .map((seed) => SURVEY_EPISODES + seed)
    .map((seed) => ({ task: taskAt(seed), group: '', random: new Random('survey', seed) }));
  const scripted = await trialEpisodes(SURVEY_EPISODES, (note) => playScript(setup, assignments, note));
  return [...scripted, ...(await randomTrials(setup, seeds.map(taskAt), seeds))];
}

/** Asks the plugin for its rules, and reads the text of some training tasks, in each of a curriculum's `stages` too. */
export async function describedEnv(
  plugin: Plugin,
  env: PluginEnvSettings,
  stages: readonly Variant[] = [],
): Promise<PluginEnvSettings> {
  const { words, ...given } = await plugin.call('describe', null, descriptionSchema);
  const described = { ...given, words: [], scoring: { ...given.scoring, weights: shares(given.scoring.weights) } };
  const trials = await playTrials(plugin, { ...env, described });
  for (const stage of stages) {
    await plugin.configure(stage.settings);
    trials.push(...(await playTrials(plugin, { ...stage.env, described })));
  }
  const named = [...new Set(words.flatMap((text) => text.match(/\S{1,100}/g) ?? []))].map((word) => ` ${word}`);
  plugin.check('environment', z.array(z.string()).max(MAX_WORDS, `use at most ${MAX_WORDS} different words`), named);
  return { ...env, described: { ...described, text: surveyedText(trials, [...named, ...piecesIn(given.briefing)]) } };
}
