/**
 * EnvRL beside GRPO and beside a control with shuffled observations, on three tasks and 30 paired seeds. The measure is
 * the share of the steps after which a mean curve reaches the better GRPO's final success. Name tasks to run only those.
 */
import { mean, range } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { interpolate } from '../src/training/comparison/statistics.ts';
import { rateWithInterval } from '../src/training/comparison/tables.ts';
import type { Outcome } from '../src/training/evaluation.ts';
import { gymlet, inParallel, printTable, setFlags, train, type Settings } from './cli.ts';
import { curveOf, grid, pairedPoints, reachedAt, tune } from './curves.ts';

const SEEDS = range(30).map((i) => i + 1);
const RATE = 'optimizer.learningRate';
const POINTS = 50;
const RESAMPLES = 2000;

interface Study {
  preset: string;
  steps: number;
  settings: Settings;
  /** Every method tries all their combinations. */
  tuning: Record<string, number[]>;
  /** Held-out tasks of another kind. */
  unseen?: Record<string, Settings>;
}

/** A constant rate, as in the paper. A falling one would flatten the baseline's end, and flatter every time to match. */
const SHARED = { iterations: 10_000, 'optimizer.schedule': 'constant', 'algorithm.statsOver': 'steps' };
const WITH_DYNAMICS = { 'warmStart.observations': 0.5, 'warmStart.inverse': 0.5 };
const PLAIN = { 'warmStart.observations': 0, 'warmStart.inverse': 0 };

const STUDIES: Record<string, Study> = {
  zero: {
    preset: 'envrl-alfworld',
    steps: 80_000,
    settings: {},
    tuning: { [RATE]: [5e-4, 1e-3, 2e-3] },
    unseen: {
      'Unseen item types': { 'env.items': 'reserved' },
      'Rooms of twice the size': { 'env.size': 'small', 'env.maxSteps': 20 },
    },
  },
  text: {
    preset: 'losses',
    steps: 40_000,
    settings: {
      ...WITH_DYNAMICS,
      'env.view': 'minimal',
      'env.joinNames': true,
      'warmStart.steps': 60,
      'optimizer.epochs': 1,
      'loss.entropy': 0.001,
      // With the penalty, GRPO learns to write only what is always valid.
      'algorithm.invalidPenalty': 0,
      'evaluation.every': 10,
      'evaluation.episodes': 200,
    },
    // Without a KL term nothing holds the form of a written command, and state prediction can undo it.
    tuning: { [RATE]: [5e-4, 1e-3], 'loss.kl': [0.01, 0.05] },
  },
  webshop: {
    preset: 'webshop',
    steps: 45_000,
    settings: { ...WITH_DYNAMICS, 'loss.entropy': 0.001, 'evaluation.every': 6, 'evaluation.episodes': 100 },
    tuning: { [RATE]: [1e-3, 2e-3, 4e-3] },
  },
};

/** When the mean curve of these seeds reaches the baseline's end, as a share of the steps. */
function timeToMatch(own: number[][], baseline: number[][], seeds: number[]): number {
  const meanAt = (curves: number[][], point: number): number => mean(seeds.map((seed) => curves[seed][point]));
  const curve = range(POINTS + 1).map((point) => ({ x: point / POINTS, y: meanAt(own, point) }));
  return reachedAt(curve, meanAt(baseline, POINTS));
}

/** With a 95% bootstrap interval over the paired seeds. */
function describeTimeToMatch(own: number[][], baseline: number[][]): string {
  const random = new Random('bootstrap');
  const all = [...own.keys()];
  const drawn = range(RESAMPLES).map(() =>
    timeToMatch(
      own,
      baseline,
      all.map(() => random.pick(all)),
    ),
  );
  const [low, high] = [0.025, 0.975].map((share) => drawn.sort((a, b) => a - b)[Math.floor(share * RESAMPLES)]);
  const shown = (share: number): string => (share > 1 ? 'never' : percent(share));
  return `${shown(timeToMatch(own, baseline, all))} (${shown(low)} to ${shown(high)})`;
}

async function runStudy(name: string, { preset, steps, settings, tuning, unseen = {} }: Study): Promise<void> {
  const shared = { ...SHARED, 'budget.steps': steps, ...settings };
  async function arm(label: string, algorithm: string, own: Settings = {}, given?: Settings) {
    const folder = `runs/envrl/${name}/${label}`;
    const all = { ...shared, ...own };
    const tuned = given ?? (await tune(folder, preset, algorithm, all, grid(tuning)));
    const folders = SEEDS.map((seed) => `${folder}/seed-${seed}`);
    const runs = await inParallel(SEEDS, (seed) =>
      train(folders[seed - 1], preset, algorithm, { ...all, ...tuned, seed }),
    );
    const curves = runs
      .map(curveOf)
      .map((curve) => range(POINTS + 1).map((i) => interpolate(curve, (steps * i) / POINTS)));
    return { label, tuned, folders, curves, finals: curves.map((curve) => curve[POINTS]) };
  }

  const baselines = [await arm('grpo', 'grpo')];
  // The shared warm start is made for EnvRL, and must not be what holds GRPO back.
  if ('warmStart.inverse' in settings) baselines.push(await arm('grpo-plain', 'grpo', PLAIN));
  const envrl = await arm('envrl', 'envrl');
  const control = { 'dynamics.shuffleObservations': true };
  const arms = [...baselines, envrl, await arm('shuffled', 'envrl', control, envrl.tuned)];
  const [best] = [...baselines].sort((a, b) => mean(b.finals) - mean(a.finals));

  const rows: string[][] = [];
  for (const { label, tuned, folders, curves, finals } of arms) {
    const row = [
      label,
      Object.values(tuned).join(', '),
      percent(mean(curves.map(([first]) => first))),
      rateWithInterval(finals),
    ];
    row.push(pairedPoints(finals, best.finals), describeTimeToMatch(curves, best.curves));
    for (const changes of Object.values(unseen)) {
      const outcomes = await inParallel(folders, (folder) =>
        gymlet<Outcome>('eval', folder, ...setFlags(changes), '--json'),
      );
      row.push(rateWithInterval(outcomes.map(({ success }) => success)));
    }
    rows.push(row);
  }
  printTable([name, 'Tuned', 'Start', 'Success', `Less ${best.label}`, 'Time to match', ...Object.keys(unseen)], rows);
  console.log(`EnvRL less the control: ${pairedPoints(envrl.finals, arms.at(-1)!.finals)}\n`);
}

const named = process.argv.slice(2);
for (const [name, study] of Object.entries(STUDIES)) {
  if (named.length === 0 || named.includes(name)) await runStudy(name, study);
}
