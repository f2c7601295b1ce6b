/** ALFWorld with no demonstration by a scripted player. docs/results.md says how these settings were chosen. */
import type { Preset } from './preset.ts';

/** In public/agents, each under the name of its preset. */
export const SHIPPED_AGENTS = ['alfworld-zero', 'alfworld-zero-text', 'alfworld-full'];

const MINIMAL_VIEW = { view: 'minimal', joinNames: true };
const BEACON = { 'algorithm.gamma': 0.85, 'algorithm.stepWeight': 10 };
const BY_SPREAD = { 'algorithm.gamma': 0.95, 'algorithm.stepWeight': 1, 'algorithm.normalizeByStd': true };
const BASELINES = {
  gigpo: { ...BY_SPREAD, 'loss.entropy': 0.003 },
  ppo: { 'algorithm.gamma': 0.9, 'loss.entropy': 0.003 },
  grpo: { 'algorithm.statsOver': 'steps', 'loss.entropy': 0.01 },
};
/** The task that takes longest to learn comes up twice. */
const MORE_PICK_TWO = { 'env.kinds': ['pick', 'look', 'clean', 'heat', 'cool', 'pick-two', 'pick-two'] };

export const ZERO_PRESETS: Record<string, Preset> = {
  'alfworld-zero-quick': {
    description: 'All six household tasks in rooms of 4 or 5 receptacles, from random weights and by reward alone.',
    settings: {
      iterations: 430,
      checkpointEvery: 50,
      env: { size: 'tiny', maxSteps: 16, ...MINIMAL_VIEW },
      rollout: { tasks: 16 },
      loss: { entropy: 0.03 },
      optimizer: { learningRate: 2e-3, schedule: 'cosine' },
      warmStart: { steps: 0 },
      model: { hidden: 64, context: 64 },
      evaluation: { every: 25, temperature: 0.7 },
    },
    tuned: { ...BASELINES, beacon: BY_SPREAD },
  },
  'alfworld-zero': {
    description:
      'From random weights, through ever larger rooms, to those of real size. It takes minutes, and ships with the page.',
    settings: {
      iterations: 1750,
      checkpointEvery: 100,
      env: { size: 'surveyed', maxSteps: 50, ...MINIMAL_VIEW },
      curriculum: [
        { steps: 200_000, set: { 'env.size': 'tiny', 'env.maxSteps': 16, ...MORE_PICK_TWO, 'loss.entropy': 0.03 } },
        { steps: 200_000, set: { 'env.size': 'small', 'env.maxSteps': 22, ...MORE_PICK_TWO } },
        { steps: 1_400_000, set: { 'env.maxSteps': 25, ...MORE_PICK_TWO } },
      ],
      rollout: { tasks: 32, groupSize: 4 },
      loss: { entropy: 0.02 },
      optimizer: { learningRate: 9e-4, schedule: 'cosine' },
      warmStart: { steps: 0 },
      model: { width: 96, layers: 3, heads: 3, kvHeads: 3, hidden: 64, context: 192, inhibition: true },
      evaluation: { every: 250, temperature: 1 },
    },
    tuned: { ...BASELINES, beacon: BEACON },
  },
  'alfworld-zero-text': {
    description:
      'It reads the game’s whole text and writes its commands, taught by the wins of the agent from zero. It takes long.',
    settings: {
      iterations: 0,
      checkpointEvery: 25,
      env: { size: 'surveyed', maxSteps: 50, view: 'whole' },
      // The warm start takes the first stage's rooms. In small ones it learns sooner to spot its item in a list.
      curriculum: [{ steps: 10_000, set: { 'env.size': 'mixed', ...MORE_PICK_TWO } }],
      rollout: { tasks: 16, groupSize: 4, actions: 'free' },
      loss: { entropy: 0 },
      optimizer: { learningRate: 1e-4, schedule: 'cosine' },
      warmStart: {
        teacher: 'agent',
        agent: 'alfworld-zero',
        steps: 9000,
        episodes: 16,
        learningRate: 2e-3,
        schedule: 'cosine',
      },
      model: { width: 96, layers: 4, heads: 4, kvHeads: 4, hidden: 96, context: 768, inhibition: true },
      evaluation: { every: 50, temperature: 0.7 },
    },
    tuned: { beacon: BEACON },
  },
};
