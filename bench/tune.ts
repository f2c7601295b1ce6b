/**
 * Gives the methods of a comparison equally many trials, on a seed of its own. Trials are ranked by success in their last
 * training episodes, so the held-out tasks choose nothing. Name presets to run only those.
 */
import { mean } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { valueAt } from '../src/training/config/edits.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { inParallel, printTable, train, type Settings } from './cli.ts';

interface Study {
  shared?: Settings;
  /** Spelled out in full, because the presets already hold the winners. */
  variants: Record<string, Settings[]>;
  /** Each method's best variant is then tried with this setting so many times smaller. */
  lowers?: [path: string, divisor: number];
}

const RATE = 'optimizer.learningRate';
const ENTROPY = 'loss.entropy';
const POOL = 'algorithm.statsOver';

const stepLevel = (gamma: number, stepWeight: number, normalizeByStd: boolean): Settings => ({
  'algorithm.gamma': gamma,
  'algorithm.stepWeight': stepWeight,
  'algorithm.normalizeByStd': normalizeByStd,
});
const STEP_LEVEL = [stepLevel(0.95, 1, false), stepLevel(0.95, 1, true), stepLevel(0.9, 10, false)];

/** Both poolings at the method's own entropy bonus, and then another bonus. */
const episodeLevel = (own: number, other: number): Settings[] => [
  { [POOL]: 'trajectories', [ENTROPY]: own },
  { [POOL]: 'steps', [ENTROPY]: own },
  { [POOL]: 'steps', [ENTROPY]: other },
];
const [BY_TRAJECTORIES, , BY_STEPS] = episodeLevel(0.01, 0.001);
const gae = (gamma: number, lambda: number): Settings => ({ 'algorithm.gamma': gamma, 'algorithm.lambda': lambda });
const each = (path: string, values: number[]): Settings[] => values.map((value) => ({ [path]: value }));
const rates = (...methods: string[]): Study => ({
  variants: Object.fromEntries(methods.map((method) => [method, each(RATE, [3e-4, 1e-3, 3e-3])])),
});

/** A method's best settings from ALFWorld at three rates, and its defaults at the highest. */
const inAnotherWorld = (best: Settings, defaults: Settings): Settings[] => [
  { ...best, [RATE]: 1e-3 },
  { ...best, [RATE]: 2e-3 },
  { ...defaults, [RATE]: 2e-3 },
  { ...best, [RATE]: 5e-4 },
];
const WORLD: Study = {
  variants: { beacon: inAnotherWorld(STEP_LEVEL[2], STEP_LEVEL[0]), grpo: inAnotherWorld(BY_STEPS, BY_TRAJECTORIES) },
};

/** Larger advantages need a larger entropy bonus. */
const fromZero = (gamma: number, stepWeight: number, normalizeByStd: boolean, entropy: number): Settings => ({
  ...stepLevel(gamma, stepWeight, normalizeByStd),
  [ENTROPY]: entropy,
});
const STEP_LEVEL_FROM_ZERO = [
  fromZero(0.85, 10, false, 0.03),
  fromZero(0.85, 3, true, 0.1),
  fromZero(0.95, 1, true, 0.03),
];
const GRPO_FROM_ZERO = episodeLevel(0.01, 0.05);

const STUDIES: Record<string, Study> = {
  'alfworld-zero-quick': {
    shared: { iterations: 1000, 'budget.steps': 400_000, [RATE]: 2e-3 },
    variants: {
      beacon: STEP_LEVEL_FROM_ZERO,
      gigpo: STEP_LEVEL_FROM_ZERO,
      ppo: [
        { ...gae(0.85, 0.8), [ENTROPY]: 0.03 },
        { ...gae(0.9, 0.95), [ENTROPY]: 0.03 },
        { ...gae(0.9, 0.95), [ENTROPY]: 0.1 },
      ],
      grpo: GRPO_FROM_ZERO,
      'grpo+milestones': GRPO_FROM_ZERO.map((settings) => ({ ...settings, 'rollout.milestoneBonus': 1 })),
    },
    lowers: [ENTROPY, 10],
  },
  'alfworld-small': {
    shared: { iterations: 200, 'budget.episodes': 200 * 128, [RATE]: 1e-3 },
    variants: {
      beacon: STEP_LEVEL,
      gigpo: STEP_LEVEL,
      ppo: [gae(0.99, 0.95), gae(0.9, 0.95), gae(1, 1)],
      dapo: episodeLevel(0.01, 0.001),
      drgrpo: episodeLevel(0.001, 0.003),
      rloo: episodeLevel(0.001, 0.003),
      grpo: episodeLevel(0.01, 0.001),
      rft: each(ENTROPY, [0.01, 0, 0.05]),
      imitation: each(RATE, [1e-3, 3e-3, 1e-2]),
    },
    lowers: [RATE, 2],
  },
  'rosa-opposing': rates('rosa', 'pg', 'pg-entropy'),
  'rosa-lengths': rates('rosa', 'pg', 'pg-entropy'),
  'rosa-noisy': rates('rosa', 'pg', 'pg-entropy', 'pessimistic'),
  webshop: WORLD,
  scienceworld: WORLD,
  'tau-bench': WORLD,
};

/** What follows a + names a variant of the method. */
const algorithmOf = (method: string): string => method.split('+')[0];

interface Trial {
  method: string;
  index: number;
  settings: Settings;
}

async function runStudy(preset: string, { shared, variants, lowers }: Study): Promise<void> {
  async function attempt(trial: Trial): Promise<Trial & { success: number }> {
    const settings = { seed: 100, 'evaluation.every': 0, 'evaluation.episodes': 1, ...shared, ...trial.settings };
    const { metrics } = await train(
      `runs/tune/${preset}/${trial.method}-${trial.index}`,
      preset,
      algorithmOf(trial.method),
      settings,
    );
    return { ...trial, success: mean(metrics.slice(-20).map(({ success }) => success)) };
  }

  const methods = Object.keys(variants);
  const planned = methods.flatMap((method) => variants[method].map((settings, index) => ({ method, index, settings })));
  const first = await inParallel(planned, attempt);
  const second = await inParallel(lowers ? methods : [], (name) => {
    const [best] = first.filter(({ method }) => method === name).sort((a, b) => b.success - a.success);
    const [path, divisor] = lowers!;
    const lower = Number(best.settings[path] ?? shared?.[path]) / divisor;
    return attempt({ method: name, index: variants[name].length, settings: { ...best.settings, [path]: lower } });
  });

  function describe({ method, settings, success }: Trial & { success: number }): string {
    const config = presetConfig(preset, algorithmOf(method));
    const isChosen = Object.entries({ [RATE]: shared?.[RATE], ...settings }).every(
      ([path, value]) => value === undefined || valueAt(config, path) === value,
    );
    const text = Object.entries(settings).map(([path, value]) => `${path.split('.')[1]} ${value}`);
    return `${text.join(', ')}: ${isChosen ? `**${percent(success)}**` : percent(success)}`;
  }
  const rows = methods.map((name) => [
    name,
    ...[...first, ...second].filter(({ method }) => method === name).map(describe),
  ]);
  printTable([preset, ...rows[0].slice(1).map((_, i) => `Trial ${i + 1}`)], rows);
}

const named = process.argv.slice(2);
for (const [preset, study] of Object.entries(STUDIES)) {
  if (named.length === 0 || named.includes(preset)) await runStudy(preset, study);
}
