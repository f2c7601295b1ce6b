/** The presets of shopping, science, customer service, a server's environment and a person's own task. */
import { SMALL_MODEL, type Preset } from './preset.ts';

const cosineFrom = (learningRate: number): object => ({ learningRate, schedule: 'cosine' });
const BEACON_AS_IN_ALFWORLD = { 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 };
const GRPO_AS_IN_ALFWORLD = { 'algorithm.statsOver': 'steps', 'loss.entropy': 0.001 };
const IMITATION = { 'optimizer.learningRate': 1e-3 };

export const WORLD_PRESETS: Record<string, Preset> = {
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
  'own-task': {
    description: 'A tiny model learns your file of prompts and answers, or until you give one, an example.',
    algorithm: 'grpo',
    settings: {
      iterations: 100,
      checkpointEvery: 25,
      env: { name: 'own-task' },
      rollout: { tasks: 32 },
      optimizer: { ...cosineFrom(1e-3), minibatches: 1 },
      warmStart: { steps: 30, episodes: 32 },
      model: { ...SMALL_MODEL, context: 48 },
      evaluation: { episodes: 200 },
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
      warmStart: { steps: 5, episodes: 8, learningRate: 5e-4 },
      evaluation: { episodes: 48, every: 5 },
    },
  },
};
