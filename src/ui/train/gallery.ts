/** The tasks that Train opens on, and what is true of the one that a config plays. */
import { algorithmNamed } from '../../algorithms/registry.ts';
import { isOpenEnv } from '../../envs/openenv.ts';
import { quizOf, type QuizSettings } from '../../envs/twenty-questions/index.ts';
import type { Config } from '../../training/config/config.ts';
import { presetConfig, PRESETS } from '../../training/config/presets.ts';
import { chatRoles, policyKind } from '../../training/config/roles.ts';

export interface GalleryTask {
  env: string;
  title: string;
  /** True of every variant, whatever its settings. */
  sentence: string;
  /** Their titles, by preset. Choosing the task chooses the first. */
  variants: Record<string, string>;
}

export const TASKS: GalleryTask[] = [
  {
    env: 'alfworld',
    title: 'Housework',
    sentence: 'Find, clean and put away things in ALFWorld’s rooms.',
    variants: {
      'alfworld-zero-quick': 'From zero, in tiny rooms',
      'alfworld-zero': 'From zero, to full size',
      'alfworld-zero-text': 'The game’s own text',
      'alfworld-small': 'Small rooms',
      'alfworld-quick': 'One quick task',
      losses: 'Written commands, to test a loss',
      'alfworld-full': 'Full size, by imitation',
      'envrl-alfworld': 'Predicting each step',
      nlac: 'With a critic in words',
      'webllm-critic': 'Judged by a chat model',
      'webllm-policy': 'Played by a chat model',
    },
  },
  {
    env: 'twenty-questions',
    title: '20 Questions',
    sentence: 'Guess an object by asking yes-or-no questions.',
    variants: { 'twenty-questions': 'A tiny model', 'nlac-language': 'With a critic in words' },
  },
  {
    env: 'webshop',
    title: 'Shopping',
    sentence: 'Search a shop, and buy what the shopper asks for.',
    variants: { webshop: 'A tiny model' },
  },
  {
    env: 'scienceworld',
    title: 'Science',
    sentence: 'Do experiments with heat, circuits, paints and plants.',
    variants: { scienceworld: 'A tiny model' },
  },
  {
    env: 'tau-bench',
    title: 'Customer service',
    sentence: 'Use tools to do what each customer wants.',
    variants: { 'tau-bench': 'A tiny model' },
  },
  {
    env: 'own-task',
    title: 'Your own file',
    sentence: 'Learn from your file of prompts and answers.',
    variants: { 'own-task': 'A tiny model', 'own-task-smollm': 'A pretrained model' },
  },
  {
    env: 'overcooked',
    title: 'Cooking together',
    sentence: 'Two chefs share a kitchen, and must serve soup.',
    variants: { overcooked: 'A tiny model', 'langmarl-overcooked': 'A team of chat agents' },
  },
  {
    env: 'pistonball',
    title: 'Pistonball',
    sentence: 'A row of pistons must roll a ball to the wall.',
    variants: { pistonball: 'A tiny model', 'langmarl-pistonball': 'A team of chat agents' },
  },
  {
    env: 'passphrase',
    title: 'Passphrase',
    sentence: 'A team must find out who says which word.',
    variants: { 'langmarl-passphrase': 'A team of chat agents' },
  },
  {
    env: 'bandit',
    title: 'Bandit',
    sentence: 'Choose among arms, unsure which one pays.',
    variants: { 'rosa-bandit': 'A tiny model' },
  },
  {
    env: 'maths',
    title: 'Sums',
    sentence: 'Answer sums in a way that the judges reward.',
    variants: {
      'rosa-lengths': 'Judges of length',
      'rosa-opposing': 'Opposing judges',
      'rosa-noisy': 'Noisy judges',
      'langmarl-maths': 'A team of chat agents',
    },
  },
  {
    env: 'sorting',
    title: 'Sorting words',
    sentence: 'Teach a language model to name the kind of a word.',
    variants: { 'smollm-lora': 'From rewards', 'nlac-smollm': 'With a critic in words' },
  },
  {
    env: 'openenv',
    title: 'Your server',
    sentence: 'Learn any environment that an OpenEnv server offers.',
    variants: { openenv: 'A tiny model' },
  },
];

export const taskOf = (env: string): GalleryTask | undefined => TASKS.find((task) => task.env === env);

export const sentenceOf = (env: string): string => taskOf(env)?.sentence ?? 'Learn the environment of your plugin.';

/** A preset that only gives a variant another algorithm is shown as that variant. */
export function variantOf(preset: string): string {
  const listed = TASKS.flatMap(({ variants }) => Object.keys(variants));
  return listed.find((name) => PRESETS[name].settings === PRESETS[preset].settings) ?? preset;
}

/** Every preset of a task, under a title that tells it apart in a list of them all. */
export function presetsOf({ title, variants }: GalleryTask): { name: string; title: string }[] {
  const own = Object.entries(variants).map(([name, variant], _, all) => ({
    name,
    title: all.length > 1 ? `${title}: ${variant}` : title,
  }));
  const byAlgorithm = Object.keys(PRESETS).flatMap((name) => {
    const variant = own.find((some) => some.name !== name && some.name === variantOf(name));
    return variant ? { name, title: `${variant.title}, ${algorithmNamed(PRESETS[name].algorithm!).title}` } : [];
  });
  return [...own, ...byAlgorithm];
}

/** The preset's description, unless the environment or the model has been changed so that it may be false. */
export function descriptionOf(config: Config, preset: string): string {
  const { env, pretrained } = config;
  const own = presetConfig(preset);
  const isSameEnv = Object.entries(env).every(([key, value]) => {
    const usual: unknown = own.env[key as keyof typeof env];
    // A file may be huge, and no preset has one.
    return usual === undefined ? value === undefined : JSON.stringify(value) === JSON.stringify(usual);
  });
  const isSameModel = pretrained.model === own.pretrained.model && policyKind(config) === policyKind(own);
  if (isSameEnv && isSameModel) return PRESETS[preset].description;
  if (env.name === 'twenty-questions') {
    const count = quizOf(env as QuizSettings).table.objects.length;
    return `Guess one of ${count} objects, from nothing but the questions and answers so far.`;
  }
  return sentenceOf(env.name);
}

const DOWNLOADS: Record<string, string> = { 'HuggingFaceTB/SmolLM2-135M-Instruct': '270 MB' };

/** What it takes beyond this page. */
export function needsOf(config: Config): string {
  const { model } = config.pretrained;
  const needs = [
    policyKind(config) === 'pretrained' &&
      (DOWNLOADS[model] ? `Downloads ${DOWNLOADS[model]} once.` : `Needs ${model}.`),
    chatRoles(config).length > 0 && 'Needs a chat model.',
    isOpenEnv(config.env) && `Needs a server at ${config.env.url}.`,
  ];
  return needs.filter(Boolean).join(' ') || 'No download.';
}
