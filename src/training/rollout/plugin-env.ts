/** A plugin's environment, as the training loop uses any other. */
import { z } from 'zod';
import { range, shares } from '../../core/arrays.ts';
import type { EnvSettings, Observation, StepResult, Task } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { descriptionSchema, MAX_WORDS, pluginEnvironment, type PluginEnvSettings } from '../../envs/plugin.ts';
import { surveyedWords, withSpelling } from '../../envs/spelling.ts';
import type { Plugin } from '../../plugins/plugin.ts';
import type { EnvBatch, Move } from './env-batch.ts';
import { playTogether } from './rollouts.ts';
import { playScript } from './teacher.ts';

/** Played by the script, and as many again at random, to find the words of a tiny model. */
const SURVEY_EPISODES = 200;

const number = z
  .number({ error: ({ input }) => `it is ${input}. Use a number within ±1e9` })
  .min(-1e9)
  .max(1e9);

const observationSchema = z
  .object(
    {
      text: z.string().max(100_000),
      stateKey: z.union([z.string(), z.number().transform(String)], 'use text or a number').optional(),
      actions: z.array(z.string().regex(/\S/, 'write an action')).max(1000).default([]),
    },
    'use an object, such as { text, actions }',
  )
  .transform(({ text, stateKey = text, actions }) => ({ text, stateKey, actions: [...new Set(actions)] }));

const NO_ACTIONS = 'list the admissible actions, until the episode is done';
const openingSchema = observationSchema.refine(({ actions }) => actions.length > 0, NO_ACTIONS);

const resultSchema = z
  .object(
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
  )
  .refine(({ observation, done, truncated }) => done || truncated || observation.actions.length > 0, NO_ACTIONS);

export class PluginEnvBatch implements EnvBatch {
  #stepsLeft: number[] = [];
  #resultSchema = resultSchema;

  constructor(private readonly plugin: Plugin) {}

  reset(settings: EnvSettings, tasks: readonly Task[]): Promise<Observation[]> {
    const { maxSteps, described } = settings as PluginEnvSettings;
    const functions = described.scoring.weights.length;
    this.#stepsLeft = tasks.map(() => maxSteps);
    this.#resultSchema = resultSchema.refine(
      ({ rewards, done }) => (rewards ? rewards.length === functions : functions === 1 || !done),
      `give \`rewards\` an entry for each of the ${functions} weights of scoring()`,
    );
    return this.#each('reset', tasks, openingSchema);
  }

  async step(moves: readonly Move[]): Promise<StepResult[]> {
    return (await this.#each('step', moves, this.#resultSchema)).map((result, i) => {
      const isLast = --this.#stepsLeft[moves[i].slot] === 0;
      if (!isLast || result.done) return result;
      return { ...result, truncated: true };
    });
  }

  async script(turns: Parameters<NonNullable<EnvBatch['script']>>[0]): Promise<string[]> {
    return (await this.#each('script', turns, z.string('return an action'))).map((action, i) =>
      this.plugin.check('scriptedPlayer', z.enum(turns[i].observation.actions), action),
    );
  }

  async #each<T>(
    operation: 'reset' | 'step' | 'script',
    inputs: readonly unknown[],
    schema: z.ZodType<T>,
  ): Promise<T[]> {
    const found = await this.plugin.call(operation, inputs, z.array(z.unknown()));
    return inputs.map((_, i) =>
      this.plugin.check(operation === 'script' ? 'scriptedPlayer' : operation, schema, found[i]),
    );
  }
}

/** Asks the plugin for its rules, and collects the words of some training tasks. */
export async function describedEnv(plugin: Plugin, env: PluginEnvSettings): Promise<PluginEnvSettings> {
  const given = await plugin.call('describe', null, descriptionSchema);
  const described = { ...given, scoring: { ...given.scoring, weights: shares(given.scoring.weights) } };
  const setup = { envs: new PluginEnvBatch(plugin), settings: { ...env, described } };
  const assignments = range(2 * SURVEY_EPISODES).map((i) => ({
    task: pluginEnvironment.task(env, 'train', i),
    group: '',
    random: new Random('survey', i),
  }));
  const atRandom = assignments.slice(0, SURVEY_EPISODES);
  const byScript = assignments.slice(SURVEY_EPISODES);
  const texts = assignments.map((): string[] => []);
  const note = (episode: number, { text, actions }: Observation): unknown => texts[episode].push(text, ...actions);
  const scripted = await playScript(setup, byScript, ({ slot, observation }) =>
    note(SURVEY_EPISODES + slot, observation),
  );
  const random = await playTogether(setup, atRandom, (turns) =>
    turns.map(({ slot, observation }) => {
      note(slot, observation);
      return { action: atRandom[slot].random.pick(observation.actions) };
    }),
  );
  [...random, ...scripted].forEach(({ steps }, i) => texts[i].push(steps.at(-1)!.observation));
  const words = withSpelling([...given.words.flatMap((text) => text.match(/\S+/g) ?? []), ...surveyedWords(texts)]);
  plugin.check('environment', z.array(z.string()).max(MAX_WORDS, `use at most ${MAX_WORDS} different words`), words);
  return { ...env, described: { ...described, words } };
}
