import { algorithmNamed, ALGORITHMS } from '../algorithms/registry.ts';
import { InputError, quote } from '../core/errors.ts';
import { parseConfig, withSettings, type Config } from './config.ts';

interface Preset {
  description: string;
  /** Where it differs from the defaults. */
  settings: object;
  /** For each algorithm, the settings that did best for it, by path. Comparisons then start from equal tuning. */
  tuned?: Record<string, Record<string, unknown>>;
}

/** The winners of bench/tune.ts. For the first two, that is the setting of BEACON's released ALFWorld script. */
const BEST_CREDIT = {
  beacon: { 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 },
  gigpo: { 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 },
  grpo: { 'algorithm.statsOver': 'steps' },
};

export const PRESETS: Record<string, Preset> = {
  'alfworld-small': {
    description: 'All six household tasks, in rooms of 8 to 10 receptacles.',
    settings: {},
    tuned: BEST_CREDIT,
  },
  'alfworld-quick': {
    description: 'Find a thing and a lamp, in a room of 4 or 5 receptacles. Learns in seconds.',
    settings: {
      iterations: 100,
      env: { size: 'tiny', kinds: ['look'], maxSteps: 10 },
      rollout: { tasks: 8 },
      optimizer: { learningRate: 2e-3 },
      warmStart: { steps: 8 },
      model: { width: 32, heads: 2, kvHeads: 2, hidden: 64, context: 128 },
      evaluation: { episodes: 100, every: 10 },
    },
    tuned: BEST_CREDIT,
  },
};

export const DEFAULT_PRESET = 'alfworld-small';

export function presetConfig(name: string, algorithm = ALGORITHMS[0].name): Config {
  if (!Object.hasOwn(PRESETS, name)) {
    throw new InputError(`There is no preset ${quote(name)}. Use one of: ${Object.keys(PRESETS).join(', ')}.`);
  }
  const { settings, tuned } = PRESETS[name];
  const chosen = algorithmNamed(algorithm).name;
  const config = { ...settings, algorithm: { name: chosen } };
  return parseConfig(withSettings(config, Object.entries(tuned?.[chosen] ?? {})), `Preset ${name}`);
}
