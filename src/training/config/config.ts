import { z } from 'zod';
import { policiesSchema } from '../../algorithms/instructions/revision.ts';
import { ALL_ALGORITHMS, AUXILIARY_SECTIONS, WARM_START_FIELDS } from '../../algorithms/registry.ts';
import { lossSettings, updateSettings } from '../../algorithms/update/settings.ts';
import type { EnvSettings } from '../../core/env.ts';
import { cachedFor } from '../../core/memo.ts';
import { checkFormat, describeIssue, isRecord, validate } from '../../core/parse.ts';
import { flag, integer, real, text, word } from '../../core/settings.ts';
import { ALL_ENVIRONMENTS } from '../../envs/registry.ts';
import { modelSettings } from '../../models/architecture.ts';
import { castSettings, chatSettings } from '../../models/chat/settings.ts';
import { MAX_CONTEXT } from '../../models/model.ts';
import { MAX_RANK } from '../../models/pretrained/lora.ts';
import { precisionSchema } from '../../models/pretrained/precision.ts';
import { MODULES } from '../../models/pretrained/tensor-names.ts';
import { pluginSettings } from '../../plugins/settings.ts';
import { withRecipe, withSettings } from './edits.ts';
import { canStageChange, curriculumSchema, servicesOf, type StageSettings } from './stage-settings.ts';

const CONFIG_FORMAT = 1;
/** An iteration's episodes are all kept in memory. */
const MAX_EPISODES = 16384;
/** A tiny model plays every held-out row of a file. */
export const MAX_EVALUATION_EPISODES = 2 ** 18;
/** As many iterations as a config allows, so that a budget ends the run. */
export const OPEN_ENDED = 1e6;
const MIN_TRAINING_TEMPERATURE = 0.01;

interface Entry {
  name: string;
  settings: z.ZodObject;
  /** From the settings that an earlier release stored to today's. */
  migrate?(stored: Record<string, unknown>): Record<string, unknown>;
}

/** The settings of one entry of a registry. Its bare name stands for its defaults, and no name for the first entry. */
function oneOf<T>(registry: readonly Entry[], title: string): z.ZodType<T> {
  const [first, ...others] = registry.map(({ settings }) => settings);
  const names = registry.map(({ name }) => name);
  const union = z.discriminatedUnion('name', [first, ...others], `use one of: ${names.join(', ')}`);
  function named(value: unknown): unknown {
    const settings = typeof value === 'string' ? { name: value } : value;
    if (!isRecord(settings)) return settings;
    const name = String('name' in settings ? settings.name : names[0]).toLowerCase();
    const migrate = registry.find((entry) => entry.name === name)?.migrate;
    return { ...(migrate?.(settings) ?? settings), name };
  }
  return z.preprocess(named, union).prefault({}).meta({ title }) as z.ZodType<T>;
}

const warmStartSettings = z.strictObject({
  steps: integer(
    [0, 1e6],
    30,
    'Steps',
    'Of imitating the teacher. Validation rows, if there are any, may end it sooner.',
  ),
  teacher: word(['script', 'chat', 'agent']).default('script').meta({
    title: 'Teacher',
    description:
      'The scripted player, or else the chat model or a trained agent, of whose episodes only the wins count.',
  }),
  agent: text(
    '',
    'Teaching agent',
    'One that ships with Gymlet, such as alfworld-zero, or on the command line a run’s folder.',
  ),
  episodes: integer([1, MAX_EPISODES], 16, 'Episodes', 'Per step.'),
  learningRate: real([0, Infinity], 3e-3, 'Learning rate', 'During the warm start.'),
  schedule: word(['constant', 'cosine'])
    .default('constant')
    .meta({ title: 'Schedule', description: 'Cosine lowers that rate to 0 by the end of the warm start.' }),
  weightDecay: real([0, 10], 0, 'Weight decay', 'During the warm start.'),
  noise: real(
    [0, 0.5],
    0,
    'Noise',
    'The share of a prompt’s tokens that a tiny model finds dropped or replaced, so that it learns no row by heart.',
  ),
  ...WARM_START_FIELDS,
});

const rolloutSettings = z
  .strictObject({
    tasks: integer([1, MAX_EPISODES], 16, 'Tasks', 'Per iteration.'),
    groupSize: integer(
      [2, MAX_EPISODES],
      8,
      'Group size',
      'Episodes per task. One alone has nothing to be compared with.',
    ),
    rounds: integer(
      [1, 100],
      1,
      'Sampling rounds',
      'Above 1, groups whose scores are all equal are replaced. This is dynamic sampling.',
    ),
    temperature: real([0, 100], 1, 'Temperature', 'For sampling and training alike. Only a chat policy can do with 0.'),
    milestoneBonus: real(
      [0, 1000],
      0,
      'Milestone bonus',
      'Added to the reward at each milestone, so that any method can learn from them.',
    ),
    actions: word(['constrained', 'free'])
      .default('constrained')
      .meta({ title: 'Actions', description: 'Choose among the admissible commands, or write freely.' }),
    maxReplyTokens: integer(
      [1, 2048],
      8,
      'Reply limit',
      'Tokens in a free reply, with a pretrained model’s reasoning.',
    ),
  })
  .refine(
    ({ tasks, groupSize }) => tasks * groupSize <= MAX_EPISODES,
    `tasks × groupSize must be at most ${MAX_EPISODES}. Lower one`,
  );

const pretrainedSettings = z.strictObject({
  model: text('', 'Base model', 'A Hugging Face id or a folder, to train with LoRA. Empty trains the tiny model.'),
  adapter: text('', 'Starting adapter', 'A PEFT adapter to go on from. It brings its own rank, α and projections.'),
  precision: precisionSchema.default('auto').meta({
    title: 'Precision',
    description: 'Bits for each frozen weight. Fewer take less memory and are less exact. Auto is the most that fits.',
  }),
  rank: integer([1, MAX_RANK], 8, 'Rank', 'Of each LoRA update.'),
  alpha: real([1e-3, 1e4], 16, 'α', 'Updates are scaled by α ÷ rank.'),
  targets: z
    .array(word(MODULES), 'use a list, such as ["q_proj","v_proj"]')
    .min(1, 'choose at least one projection')
    .default([...MODULES])
    .meta({ title: 'Projections', description: 'Those that get an update, in every layer.' }),
  context: integer([16, MAX_CONTEXT], 1024, 'Context', 'Tokens in view. Past it, the oldest steps are cut.'),
  listActions: flag(
    false,
    'List the actions',
    'Write the admissible ones after each observation. It costs many tokens.',
  ),
});

const MAX_JUDGES = 8;

const judgeSettings = z.strictObject({
  criteria: z
    .array(
      z.string('use text').trim().min(1, 'write a criterion').max(1000),
      'use a list, such as ["The task got done."]',
    )
    .max(MAX_JUDGES, `use at most ${MAX_JUDGES} criteria`)
    .default([])
    .meta({
      title: 'Criteria',
      description: 'For each, the chat model scores every episode. The scores replace the environment’s rewards.',
    }),
});

const budgetSettings = z.strictObject({
  episodes: integer([0, 1e12], 0, 'Episodes', 'The run ends early once it has spent this many. 0 is no limit.'),
  steps: integer([0, 1e12], 0, 'Environment steps', 'The same for steps, discarded ones included.'),
});

const evaluationSettings = z
  .strictObject({
    episodes: integer(
      [1, MAX_EVALUATION_EPISODES],
      300,
      'Episodes',
      'How many held-out tasks, at most. Every run gets the same ones, and a file’s rows are played once.',
    ),
    samples: integer([1, 1024], 1, 'Samples', 'Episodes per task. Above 1 gives pass@k and the modes covered.'),
    every: integer([0, 1e6], 10, 'Every', 'Iterations between evaluations. 0 evaluates only before and after.'),
    temperature: real([0, 100], 0.4, 'Temperature', 'For evaluation. 0 always takes the likeliest token.'),
  })
  .refine(
    ({ episodes, samples }) => episodes * samples <= MAX_EVALUATION_EPISODES,
    `episodes × samples must be at most ${MAX_EVALUATION_EPISODES}. Lower one`,
  );

const sections = z.strictObject({
  format: z.literal(CONFIG_FORMAT).default(CONFIG_FORMAT),
  seed: integer([0, 2 ** 32 - 1], 1, 'Seed', 'The same seed on the same device gives the same run.'),
  iterations: integer([0, OPEN_ENDED], 250, 'Iterations', 'Rounds of playing and learning.'),
  checkpointEvery: integer([1, 1e6], 10, 'Checkpoint every', 'Iterations between checkpoints.'),
  fusedArithmetic: flag(true, 'Fused arithmetic', 'Faster on a CPU. Without it, every CPU and browser rounds alike.'),
  algorithm: oneOf<{ name: string }>(ALL_ALGORITHMS, 'Algorithm'),
  env: oneOf<EnvSettings>(ALL_ENVIRONMENTS, 'Environment'),
  rollout: rolloutSettings.prefault({}).meta({ title: 'Rollouts' }),
  loss: lossSettings.prefault({}).meta({ title: 'Loss' }),
  ...AUXILIARY_SECTIONS,
  optimizer: updateSettings.prefault({}).meta({ title: 'Optimiser' }),
  warmStart: warmStartSettings.prefault({}).meta({ title: 'Warm start' }),
  model: modelSettings.prefault({}).meta({ title: 'Model' }),
  pretrained: pretrainedSettings.prefault({}).meta({ title: 'Pretrained model' }),
  chat: chatSettings.prefault({}).meta({ title: 'Chat model' }),
  cast: castSettings.default({}),
  policies: policiesSchema.default({}),
  judges: judgeSettings.prefault({}).meta({ title: 'Chat judges' }),
  evaluation: evaluationSettings.prefault({}).meta({ title: 'Evaluation' }),
  budget: budgetSettings.prefault({}).meta({ title: 'Budget' }),
  curriculum: curriculumSchema,
  plugin: pluginSettings.optional(),
});

const plainConfigSchema = sections.refine(
  ({ algorithm, rollout }) =>
    rollout.temperature >= MIN_TRAINING_TEMPERATURE ||
    ALL_ALGORITHMS.some(({ name, kind }) => kind === 'prompts' && name === algorithm.name),
  {
    path: ['rollout', 'temperature'],
    error:
      `use ${MIN_TRAINING_TEMPERATURE} or more: at 0 a group's episodes are all alike, and weights have nothing to learn from. ` +
      'For greedy play, set evaluation.temperature=0',
  },
);

export type Config = z.infer<typeof sections>;

const stageDraft = (config: Config, { set }: StageSettings): object =>
  withSettings({ ...config, curriculum: [] }, Object.entries(set));

/** What is wrong with a stage, and at which of its settings. */
function stageFault(config: Config, stage: StageSettings): { setting?: string; message: string } | undefined {
  const fixed = Object.keys(stage.set).find((path) => !canStageChange(config.env, path));
  if (fixed !== undefined) {
    const message = 'a stage cannot change this. Use a setting of the task, the loss, the optimiser or the batch';
    return { setting: fixed, message };
  }
  const { data, error } = plainConfigSchema.safeParse(stageDraft(config, stage), { error: describeIssue });
  if (error) return { setting: error.issues[0].path.join('.'), message: error.issues[0].message };
  if (servicesOf(data.env) === servicesOf(config.env)) return;
  return { message: 'a stage cannot add or change a chat model or tests. Set them for the whole run' };
}

export const configSchema = plainConfigSchema.superRefine(
  (config, context) =>
    config.curriculum.forEach((stage, i) => {
      const { setting, message } = stageFault(config, stage) ?? {};
      if (message) {
        context.addIssue({ code: 'custom', path: ['curriculum', i, 'set', ...(setting ? [setting] : [])], message });
      }
    }),
  { when: ({ issues }) => issues.length === 0 },
);

/** The settings of each stage in turn. The last are the config's own, which hold once the curriculum is over. */
export const stageConfigs = cachedFor((config: Config): Config[] => [
  ...config.curriculum.map((stage) => plainConfigSchema.parse(stageDraft(config, stage))),
  config,
]);

export function parseConfig(value: unknown, source: string): Config {
  checkFormat(value, CONFIG_FORMAT, source);
  return validate(configSchema, isRecord(value) ? withRecipe(value) : value, source);
}
