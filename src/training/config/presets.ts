import { algorithmNamed, ALGORITHMS } from '../../algorithms/registry.ts';
import { InputError, quote } from '../../core/errors.ts';
import { parseConfig, type Config } from './config.ts';
import { withSettings } from './edits.ts';
import type { Preset } from './preset.ts';
import { TEAM_PRESETS } from './team-presets.ts';
import { ZERO_PRESETS } from './zero-presets.ts';

const SMALL_MODEL = { width: 32, heads: 2, kvHeads: 2, hidden: 64 };

const cosineFrom = (learningRate: number): object => ({ learningRate, schedule: 'cosine' });
const BEACON_AS_IN_ALFWORLD = { 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 };
const GRPO_AS_IN_ALFWORLD = { 'algorithm.statsOver': 'steps', 'loss.entropy': 0.001 };
const IMITATION = { 'optimizer.learningRate': 1e-3 };

/** Shopping, science, customer service, and a person's own environment or file. */
const WORLD_PRESETS: Record<string, Preset> = {
  webshop: {
    description: 'Search 1,200 products, and buy what the shopper asks for.',
    settings: {
      iterations: 150,
      env: { name: 'webshop' },
      optimizer: cosineFrom(2e-3),
      warmStart: { steps: 20 },
      model: { ...SMALL_MODEL, context: 256 },
      evaluation: { every: 15 },
    },
    tuned: { grpo: GRPO_AS_IN_ALFWORLD, imitation: IMITATION },
  },
  scienceworld: {
    description: 'Ten kinds of experiment with heat, circuits, paints and plants.',
    settings: {
      iterations: 200,
      env: { name: 'scienceworld', easy: true, reward: 'success', maxSteps: 40 },
      optimizer: cosineFrom(2e-3),
      warmStart: { steps: 30 },
      model: { hidden: 128, context: 256 },
      evaluation: { every: 20 },
    },
    tuned: {
      beacon: BEACON_AS_IN_ALFWORLD,
      grpo: { ...GRPO_AS_IN_ALFWORLD, 'optimizer.learningRate': 5e-4 },
      imitation: IMITATION,
    },
  },
  'tau-bench': {
    description: 'Serve a shop’s customers with its tools, and leave its database as they wanted.',
    settings: {
      iterations: 120,
      env: { name: 'tau-bench', maxSteps: 16 },
      optimizer: cosineFrom(5e-4),
      warmStart: { steps: 24 },
      model: { hidden: 128, context: 128 },
      evaluation: { every: 10 },
    },
    tuned: { beacon: BEACON_AS_IN_ALFWORLD, grpo: GRPO_AS_IN_ALFWORLD, imitation: IMITATION },
  },
  openenv: {
    description: 'A tiny model learns on an OpenEnv server of yours, with no warm start.',
    algorithm: 'grpo',
    settings: {
      iterations: 100,
      env: { name: 'openenv' },
      rollout: { tasks: 8 },
      optimizer: { learningRate: 1e-3, minibatches: 2 },
      // With no warm start, a smaller bonus lets the policy settle before it has tried every action.
      loss: { entropy: 0.3 },
      model: { ...SMALL_MODEL, context: 512 },
      evaluation: { episodes: 100 },
    },
  },
  plugin: {
    description: 'A tiny model learns the environment of your plugin, from reward alone.',
    algorithm: 'grpo',
    settings: {
      iterations: 2000,
      // Long episodes end it sooner.
      budget: { steps: 1_000_000 },
      checkpointEvery: 100,
      env: { name: 'plugin' },
      rollout: { tasks: 32 },
      loss: { entropy: 0.2 },
      optimizer: { ...cosineFrom(2e-3), minibatches: 2, weightDecay: 0.2 },
      warmStart: { steps: 0 },
      model: { hidden: 128 },
      evaluation: { every: 100 },
    },
  },
  'own-task': {
    description: 'A tiny model learns your file of prompts and answers, or until you give one, an example.',
    algorithm: 'grpo',
    settings: {
      iterations: 50,
      checkpointEvery: 25,
      env: { name: 'own-task' },
      rollout: { tasks: 32 },
      optimizer: { ...cosineFrom(3e-4), minibatches: 1 },
      warmStart: { steps: 5000, episodes: 32, learningRate: 2e-3, weightDecay: 0.1, noise: 0.2 },
      model: { hidden: 128, context: 48 },
      evaluation: { episodes: 200, every: 25, temperature: 0 },
    },
  },
  'own-task-smollm': {
    description: 'SmolLM2-135M learns your file, with LoRA. It downloads 270 MB.',
    algorithm: 'grpo',
    settings: {
      iterations: 20,
      checkpointEvery: 5,
      env: { name: 'own-task' },
      pretrained: { model: 'HuggingFaceTB/SmolLM2-135M-Instruct', context: 256 },
      rollout: { tasks: 8, groupSize: 8, maxReplyTokens: 32 },
      optimizer: { learningRate: 3e-4, minibatches: 1 },
      warmStart: { steps: 300, episodes: 8, learningRate: 1e-3 },
      evaluation: { episodes: 200, every: 10, temperature: 0 },
    },
  },
};

const TUNED_AGAINST_NLAC = { 'optimizer.epochs': 4, 'loss.entropy': 0.001 };
const BY_STEPS = { 'algorithm.statsOver': 'steps' };

/** For the first two, that is the setting of BEACON's released ALFWorld script. */
const ALFWORLD_TUNING = {
  beacon: { 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 },
  gigpo: { 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 },
  grpo: { ...BY_STEPS, 'loss.entropy': 0.001 },
  envrl: { ...BY_STEPS, 'loss.entropy': 0.001 },
  drgrpo: { ...BY_STEPS, 'loss.entropy': 0.003 },
  rloo: { ...BY_STEPS, 'loss.entropy': 0.003 },
  dapo: BY_STEPS,
  ppo: { 'algorithm.gamma': 0.9 },
  rft: { 'loss.entropy': 0 },
};

const ALFWORLD_SMALL: Preset = {
  description: 'All six household tasks, in rooms of 8 to 10 receptacles.',
  settings: {},
  tuned: ALFWORLD_TUNING,
};

function mathsPreset(judges: string, description: string, learningRate: number): Preset {
  return {
    description,
    algorithm: 'rosa',
    settings: {
      iterations: 300,
      checkpointEvery: 50,
      env: { name: 'maths', judges },
      rollout: { tasks: 64, groupSize: 4 },
      optimizer: { learningRate, schedule: 'cosine', minibatches: 1 },
      warmStart: { steps: 150, episodes: 64 },
      model: { ...SMALL_MODEL, context: 16 },
      evaluation: { episodes: 200, samples: 16, every: 50, temperature: 1 },
    },
  };
}

const ALFWORLD_QUICK = {
  iterations: 100,
  env: { size: 'tiny', kinds: ['look'], maxSteps: 10 },
  rollout: { tasks: 8 },
  optimizer: { learningRate: 2e-3 },
  warmStart: { steps: 8 },
  model: { ...SMALL_MODEL, context: 128 },
  evaluation: { episodes: 100, every: 10 },
};

export const PRESETS: Record<string, Preset> = {
  ...ZERO_PRESETS,
  'alfworld-small': ALFWORLD_SMALL,
  'alfworld-quick': {
    description: 'Find a thing and a lamp, in a room of 4 or 5 receptacles. Learns in seconds.',
    settings: ALFWORLD_QUICK,
    tuned: ALFWORLD_TUNING,
  },
  losses: {
    description: 'The quick task with written commands and eight updates a batch, where losses can differ.',
    algorithm: 'beacon',
    settings: {
      iterations: 80,
      checkpointEvery: 40,
      env: { ...ALFWORLD_QUICK.env, items: 'common', maxSteps: 8 },
      rollout: { tasks: 8, actions: 'free' },
      loss: { entropy: 0.02 },
      optimizer: { ...cosineFrom(1e-3), epochs: 2 },
      warmStart: { steps: 120, learningRate: 5e-3 },
      model: { width: 48, heads: 4, kvHeads: 4, hidden: 64, context: 128 },
      evaluation: { episodes: 300, every: 20 },
    },
    tuned: ALFWORLD_TUNING,
  },
  'alfworld-full': {
    description:
      'All six tasks, in rooms as large and cluttered as the real ones, mostly by imitating a scripted player.',
    settings: {
      iterations: 400,
      checkpointEvery: 50,
      env: { size: 'surveyed', joinNames: true, maxSteps: 50 },
      loss: { entropy: 0.001 },
      optimizer: { learningRate: 1e-4, schedule: 'cosine' },
      warmStart: { steps: 6000, episodes: 24, learningRate: 2e-3, schedule: 'cosine' },
      model: { width: 96, layers: 3, heads: 6, kvHeads: 6, hidden: 192, context: 384 },
      evaluation: { every: 50 },
    },
    tuned: ALFWORLD_TUNING,
  },
  ...Object.fromEntries(
    ['beacon', 'gigpo', 'grpo', 'drgrpo', 'dapo', 'rloo', 'ppo', 'rft'].map((algorithm) => [
      `${algorithm}-alfworld`,
      { ...ALFWORLD_SMALL, algorithm },
    ]),
  ),
  'envrl-alfworld': {
    description: 'Two household tasks from reward alone, while learning to predict what each action does.',
    algorithm: 'envrl',
    settings: {
      iterations: 150,
      checkpointEvery: 50,
      env: { size: 'tiny', kinds: ['pick', 'look'], items: 'common', maxSteps: 10, view: 'minimal', joinNames: true },
      rollout: { tasks: 8 },
      optimizer: { learningRate: 1e-3 },
      warmStart: { steps: 0 },
      model: { hidden: 64, context: 64 },
      evaluation: { episodes: 200, every: 15 },
    },
    tuned: { grpo: BY_STEPS, envrl: BY_STEPS },
  },
  'twenty-questions': {
    description: 'Guess one of 50 objects, from nothing but the questions and answers so far.',
    algorithm: 'beacon',
    settings: {
      iterations: 400,
      env: { name: 'twenty-questions', objects: 50 },
      optimizer: { learningRate: 2e-3, schedule: 'cosine' },
      warmStart: { steps: 25 },
      model: { ...SMALL_MODEL, context: 64 },
      evaluation: { every: 20 },
    },
    tuned: { beacon: { 'algorithm.gamma': 0.8, 'algorithm.stepWeight': 10 } },
  },
  'rosa-bandit': {
    description: 'Three arms, and doubt about which one pays. ROSA should spread its bets in known proportions.',
    algorithm: 'rosa',
    settings: {
      iterations: 250,
      checkpointEvery: 50,
      env: { name: 'bandit' },
      rollout: { tasks: 64, groupSize: 4 },
      optimizer: { learningRate: 5e-3, schedule: 'cosine', minibatches: 1 },
      warmStart: { steps: 10, episodes: 64 },
      model: { width: 8, layers: 1, heads: 1, kvHeads: 1, hidden: 8, context: 16 },
      evaluation: { episodes: 200, samples: 4, every: 5, temperature: 1 },
    },
  },
  'rosa-opposing': mathsPreset('opposing', 'Sums, and two judges whose tastes cancel exactly.', 3e-3),
  'rosa-lengths': mathsPreset('lengths', 'Sums, and three judges who each want another length of answer.', 3e-3),
  'rosa-noisy': {
    ...mathsPreset('noisy', 'Sums, and five judges who are often wrong.', 1e-3),
    tuned: { rosa: { 'optimizer.learningRate': 3e-4 } },
  },
  'smollm-lora': {
    description: 'SmolLM2-135M learns to sort words, with LoRA and no warm start. It downloads 270 MB.',
    algorithm: 'grpo',
    settings: {
      iterations: 20,
      checkpointEvery: 5,
      env: { name: 'sorting' },
      pretrained: { model: 'HuggingFaceTB/SmolLM2-135M-Instruct', context: 512 },
      rollout: { tasks: 12, groupSize: 8, maxReplyTokens: 48 },
      loss: { entropy: 0.05 },
      optimizer: { learningRate: 5e-4, minibatches: 1 },
      warmStart: { steps: 0, episodes: 8, learningRate: 5e-4 },
      evaluation: { episodes: 48, every: 5 },
    },
  },
  'webllm-policy': {
    description: 'A chat model plays, with a thought before each action. Nothing is trained.',
    algorithm: 'react',
    settings: {
      iterations: 5,
      checkpointEvery: 1,
      env: { size: 'tiny', maxSteps: 15 },
      rollout: { tasks: 1, groupSize: 2, temperature: 0.7 },
      evaluation: { episodes: 6, every: 0 },
    },
  },
  'webllm-critic': {
    description: 'A chat model reads each episode of a tiny agent, and its score is the only reward.',
    algorithm: 'grpo',
    settings: {
      iterations: 40,
      checkpointEvery: 5,
      env: { size: 'tiny', kinds: ['look'], maxSteps: 8 },
      judges: { criteria: ['The agent completed its task, or came close to it.'] },
      chat: { thinking: 48 },
      rollout: { tasks: 4, groupSize: 6 },
      optimizer: { learningRate: 1e-3, minibatches: 2 },
      warmStart: { steps: 8 },
      model: { ...SMALL_MODEL, context: 128 },
      evaluation: { episodes: 100, every: 5 },
    },
  },
  nlac: {
    description: 'A tiny model imagines what an action leads to, criticises it, and learns the action that it prefers.',
    algorithm: 'nlac',
    settings: {
      ...ALFWORLD_QUICK,
      env: { ...ALFWORLD_QUICK.env, items: 'reserved' },
      optimizer: cosineFrom(3e-3),
      warmStart: { steps: 8, roles: 300 },
    },
    tuned: {
      ...ALFWORLD_TUNING,
      grpo: { ...ALFWORLD_TUNING.grpo, ...TUNED_AGAINST_NLAC, 'optimizer.learningRate': 1e-3 },
      ppo: { ...ALFWORLD_TUNING.ppo, ...TUNED_AGAINST_NLAC, 'optimizer.learningRate': 1e-3 },
    },
  },
  'nlac-language': {
    description: '20 Questions, where a tiny critic says how a game will end, and the refiner acts on its words.',
    algorithm: 'nlac',
    settings: {
      iterations: 84,
      checkpointEvery: 12,
      env: { name: 'twenty-questions', objects: 24, questions: 10, maxSteps: 7 },
      rollout: { tasks: 3 },
      optimizer: cosineFrom(3e-3),
      warmStart: { steps: 8, roles: 300 },
      model: { hidden: 64, context: 32, inhibition: true },
      evaluation: { episodes: 480, every: 4 },
    },
    tuned: {
      nlac: {
        'algorithm.targets': 1,
        'algorithm.storyWeight': 4,
        'algorithm.slowRate': 0.1,
        'algorithm.policyWeight': 0.3,
        'algorithm.headStart': 24,
      },
      grpo: { ...ALFWORLD_TUNING.grpo, ...TUNED_AGAINST_NLAC, 'rollout.tasks': 24, 'optimizer.learningRate': 2e-3 },
      ppo: { ...ALFWORLD_TUNING.ppo, ...TUNED_AGAINST_NLAC, 'rollout.tasks': 6, 'optimizer.learningRate': 6e-4 },
    },
  },
  'nlac-smollm': {
    description: 'SmolLM2-135M plays all of NLAC’s roles by prompt, with LoRA. It downloads 270 MB.',
    algorithm: 'nlac',
    settings: {
      iterations: 24,
      checkpointEvery: 2,
      env: { name: 'sorting' },
      pretrained: { model: 'HuggingFaceTB/SmolLM2-135M-Instruct', context: 512 },
      rollout: { tasks: 6, groupSize: 4 },
      optimizer: { ...cosineFrom(1.2e-3), minibatches: 1 },
      warmStart: { steps: 0, episodes: 8, learningRate: 5e-4 },
      evaluation: { episodes: 48, every: 4 },
    },
    tuned: {
      nlac: {
        'algorithm.targets': 1,
        'algorithm.storyWeight': 8,
        'algorithm.slowRate': 0.5,
        'algorithm.policyWeight': 1,
        'algorithm.futures': 1,
        'algorithm.backups': 16,
        'algorithm.refinements': 12,
        'algorithm.headStart': 10,
        'algorithm.kl': 0,
      },
      grpo: { 'loss.entropy': 0.05 },
    },
  },
  ...TEAM_PRESETS,
  overcooked: {
    description: 'Two chefs share one tiny model, and must serve three soups in 120 ticks.',
    algorithm: 'beacon',
    settings: {
      iterations: 40,
      env: { name: 'overcooked', horizon: 120, soups: 3 },
      rollout: { tasks: 2 },
      optimizer: { learningRate: 2e-3 },
      warmStart: { steps: 6, episodes: 2 },
      model: { ...SMALL_MODEL, context: 32 },
      evaluation: { episodes: 32, every: 5 },
    },
  },
  pistonball: {
    description: 'Six pistons share one tiny model, and each sees only what is near it.',
    algorithm: 'beacon',
    settings: {
      iterations: 40,
      env: { name: 'pistonball', agents: 6, rounds: 20 },
      rollout: { tasks: 4, groupSize: 4 },
      optimizer: { learningRate: 2e-3 },
      warmStart: { steps: 2, episodes: 2 },
      model: { ...SMALL_MODEL, context: 32 },
      evaluation: { episodes: 50, every: 5 },
    },
  },
  ...WORLD_PRESETS,
};

/** Its settings are the config's defaults. */
export const DEFAULT_PRESET = 'alfworld-small';
/** The page's first run. */
export const FIRST_PRESET = 'alfworld-zero-quick';
export const PLUGIN_PRESET = 'plugin';
export const LOSS_PRESET = 'losses';

export function presetConfig(name: string, algorithm?: string): Config {
  if (!Object.hasOwn(PRESETS, name)) {
    throw new InputError(`There is no preset ${quote(name)}. Use one of: ${Object.keys(PRESETS).join(', ')}.`);
  }
  const { settings, tuned, algorithm: own = ALGORITHMS[0].name } = PRESETS[name];
  const chosen = algorithmNamed(algorithm ?? own).name;
  const config = { ...settings, algorithm: { name: chosen } };
  return parseConfig(withSettings(config, Object.entries(tuned?.[chosen] ?? {})), `Preset ${name}`);
}
