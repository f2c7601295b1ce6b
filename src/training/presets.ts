import { InputError, quote } from '../core/errors.ts';
import { parseConfig, type Config } from './config.ts';

interface Preset {
  description: string;
  /** Where it differs from the defaults. */
  settings: object;
}

export const PRESETS: Record<string, Preset> = {
  'alfworld-small': {
    description: 'All six household tasks, in rooms of 8 to 10 receptacles.',
    settings: {},
  },
  'alfworld-quick': {
    description: 'Fetch one thing in a room of 4 or 5 receptacles. Learns in seconds.',
    settings: {
      iterations: 25,
      env: { size: 'tiny', kinds: ['pick'], maxSteps: 8 },
      rollout: { tasks: 8 },
      optimizer: { learningRate: 3e-3, minibatches: 2 },
      warmStart: { steps: 15 },
      model: { width: 32, heads: 2, kvHeads: 2, hidden: 64, context: 128 },
      evaluation: { episodes: 100, every: 5 },
    },
  },
};

export const DEFAULT_PRESET = 'alfworld-small';

export function presetConfig(name: string): Config {
  if (Object.hasOwn(PRESETS, name)) return parseConfig(PRESETS[name].settings, `Preset ${name}`);
  throw new InputError(`There is no preset ${quote(name)}. Use one of: ${Object.keys(PRESETS).join(', ')}.`);
}
