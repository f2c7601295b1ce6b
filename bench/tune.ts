/**
 * Gives every method four trials on a seed of its own: three variants, and then the best of them at half the learning
 * rate. Trials are ranked by success in their last training episodes, so the held-out tasks choose nothing.
 */
import { mean } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { inParallel, printTable, train } from './cli.ts';

type Settings = Record<string, number | boolean | string>;

const RATE = 'optimizer.learningRate';
const SHARED = { seed: 100, iterations: 200, 'evaluation.every': 0, 'evaluation.episodes': 1 };

// Spelled out in full, because the preset already holds the winners.
const STEP_LEVEL = {
  [RATE]: 1e-3,
  'algorithm.gamma': 0.95,
  'algorithm.stepWeight': 1,
  'algorithm.normalizeByStd': false,
};
const STEP_LEVEL_VARIANTS = [
  STEP_LEVEL,
  { ...STEP_LEVEL, 'algorithm.normalizeByStd': true },
  { ...STEP_LEVEL, 'algorithm.gamma': 0.9, 'algorithm.stepWeight': 10 },
];
const GRPO = { [RATE]: 1e-3, 'algorithm.statsOver': 'trajectories', 'algorithm.normalizeByStd': true };

const VARIANTS: Record<string, Settings[]> = {
  beacon: STEP_LEVEL_VARIANTS,
  gigpo: STEP_LEVEL_VARIANTS,
  grpo: [GRPO, { ...GRPO, 'algorithm.normalizeByStd': false }, { ...GRPO, 'algorithm.statsOver': 'steps' }],
  imitation: [{ [RATE]: 1e-3 }, { [RATE]: 3e-3 }, { [RATE]: 1e-2 }],
};

interface Trial {
  algorithm: string;
  index: number;
  settings: Settings;
}

async function attempt(trial: Trial): Promise<Trial & { success: number }> {
  const { algorithm, index, settings } = trial;
  const { metrics } = await train(`runs/tune/${algorithm}-${index}`, algorithm, { ...SHARED, ...settings });
  return { ...trial, success: mean(metrics.slice(-20).map(({ success }) => success)) };
}

const variants = Object.entries(VARIANTS).flatMap(([algorithm, all]) =>
  all.map((settings, index) => ({ algorithm, index, settings })),
);
const first = await inParallel(variants, attempt);
const second = await inParallel(Object.keys(VARIANTS), (name) => {
  const [{ settings }] = first.filter(({ algorithm }) => algorithm === name).sort((a, b) => b.success - a.success);
  return attempt({ algorithm: name, index: 3, settings: { ...settings, [RATE]: Number(settings[RATE]) / 2 } });
});

const describe = (settings: Settings): string =>
  Object.entries(settings)
    .map(([path, value]) => `${path.split('.')[1]} ${value}`)
    .join(', ');
printTable(
  ['Method', 'Settings', 'Training success'],
  [...first, ...second]
    .sort((a, b) => a.algorithm.localeCompare(b.algorithm))
    .map(({ algorithm, settings, success }) => [algorithm, describe(settings), percent(success)]),
);
