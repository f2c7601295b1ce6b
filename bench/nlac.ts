/** NLAC beside its ablations and tuned baselines, and how true its successor model is. Name parts to run only those. */
import { withDevice } from '../src/cli/resources.ts';
import { mean, range } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { learningCurve } from '../src/training/comparison/results.ts';
import { interpolate, type Point } from '../src/training/comparison/statistics.ts';
import { rateWithInterval } from '../src/training/comparison/tables.ts';
import { parseConfig } from '../src/training/config/config.ts';
import { withSettings } from '../src/training/config/edits.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { Run } from '../src/training/run.ts';
import { inParallel, printTable, train, type Settings } from './cli.ts';
import { curveOf, grid, pairedPoints, reachedAt, tune } from './curves.ts';
import { useExactCritic } from './exact-critic.ts';
import { printPromptedRoles } from './prompted-roles.ts';
import { successorGaps } from './successor.ts';

interface Arm {
  label: string;
  steps: number;
  curves: Point[][];
}

const budgetOf = (steps: number): Settings => ({ iterations: 10_000, 'budget.steps': steps });
const finalsOf = ({ curves }: Arm): number[] => curves.map((curve) => curve.at(-1)!.y);

/** More passes over each batch are how an on-policy method saves environment steps. */
const PASSES = { 'optimizer.epochs': [1, 4] };
const BASELINE_GRIDS: Record<string, Settings[]> = {
  nlac: grid({ 'optimizer.learningRate': [3e-4, 1e-3, 3e-3], ...PASSES, 'loss.entropy': [0.001, 0.01] }),
  // The preset's small batch suits a method that has a replay, so the others choose their own.
  'nlac-language': grid({
    'optimizer.learningRate': [2e-4, 6e-4, 2e-3],
    ...PASSES,
    'rollout.tasks': [6, 24],
    'loss.entropy': [0.001],
  }),
};

function studyOf(preset: string, seeds: number[], shared: Settings = {}) {
  async function arm(
    label: string,
    algorithm: string,
    steps: number,
    own: Settings = {},
    variants?: Settings[],
  ): Promise<Arm> {
    const folder = `runs/nlac/${preset}/${label}-${steps}`;
    const settings = { ...shared, ...budgetOf(steps), ...own };
    const tuned = variants && (await tune(folder, preset, algorithm, settings, variants));
    const runs = await inParallel(seeds, (seed) =>
      train(`${folder}/seed-${seed}`, preset, algorithm, { ...settings, ...tuned, seed }),
    );
    console.log(`${folder}: ${Math.round(mean(runs.map(({ summary }) => summary.seconds)))} s a run`, tuned ?? '');
    return { label, steps, curves: runs.map(curveOf) };
  }
  const baseline = (algorithm: string, steps: number): Promise<Arm> =>
    arm(
      algorithm,
      algorithm,
      steps,
      algorithm === 'ppo' ? { 'algorithm.gamma': 0.9 } : { 'algorithm.statsOver': 'steps' },
      BASELINE_GRIDS[preset],
    );
  return { arm, baseline };
}

/** The first arm is NLAC. */
function printArms(arms: Arm[]): void {
  const [nlac] = arms;
  const starts = nlac.curves.map(([first]) => first.y);
  const meanCurve = range(101).map((i) => {
    const x = (nlac.steps * i) / 100;
    return { x, y: mean(nlac.curves.map((curve) => interpolate(curve, x))) };
  });
  function rowOf(label: string, steps: number, finals: number[]): string[] {
    const matched = reachedAt(meanCurve, mean(finals));
    const isOwn = label === nlac.label;
    return [
      label,
      steps.toLocaleString('en'),
      rateWithInterval(finals),
      finals.map((rate) => percent(rate)).join(', '),
      isOwn ? '' : pairedPoints(finalsOf(nlac), finals),
      isOwn ? '' : matched < Infinity ? Math.round(matched).toLocaleString('en') : 'never',
    ];
  }
  printTable(
    ['', 'Steps', 'Success', 'By seed', 'NLAC less this', 'NLAC’s steps to match it'],
    [rowOf('warm start', 0, starts), ...arms.map((arm) => rowOf(arm.label, arm.steps, finalsOf(arm)))],
  );
}

async function exactCurve(steps: number, seed: number): Promise<Point[]> {
  const changes = Object.entries({ ...budgetOf(steps), seed, 'algorithm.backups': 1 });
  const config = parseConfig(withSettings(presetConfig('nlac-language'), changes), 'The benchmark');
  return withDevice('cpu', async (device) => {
    const run = new Run({ device, envs: new LocalEnvBatch() }, config);
    useExactCritic(run);
    while (run.phase !== 'finished') await run.advance();
    return learningCurve(run.history, 'steps');
  });
}

const SHUFFLED = { 'algorithm.shuffleCritiques': true };

const PARTS: Record<string, () => Promise<void>> = {
  async language() {
    const [steps, seeds] = [12_000, [1, 2, 3, 4, 5]];
    const { arm, baseline } = studyOf('nlac-language', seeds);
    const arms = [
      await arm('nlac', 'nlac', steps),
      await arm('grades-only', 'nlac', steps, { 'algorithm.gradesOnly': true }),
      await arm('shuffled', 'nlac', steps, SHUFFLED),
    ];
    // EnvRL is a baseline that can learn from the secret which a lost game reveals.
    for (const algorithm of ['ppo', 'grpo', 'envrl']) {
      const plain = algorithm === 'envrl' ? { 'warmStart.observations': 0, 'warmStart.inverse': 0 } : {};
      arms.push(await studyOf('nlac-language', seeds, plain).baseline(algorithm, steps));
    }
    for (const algorithm of ['ppo', 'grpo']) arms.push(await baseline(algorithm, 4 * steps));
    arms.push(await arm('imitation', 'imitation', steps));
    const curves: Point[][] = [];
    for (const seed of seeds) curves.push(await exactCurve(steps, seed));
    printArms([...arms, { label: 'exact critic', steps, curves }]);
  },

  async household() {
    const steps = 45_000;
    const { arm, baseline } = studyOf('nlac', [1, 2, 3], { 'evaluation.episodes': 300, 'evaluation.every': 20 });
    printArms([
      await arm('nlac', 'nlac', steps),
      await arm('shuffled', 'nlac', steps, SHUFFLED),
      await baseline('ppo', steps),
      await baseline('grpo', steps),
      await arm('imitation', 'imitation', steps),
    ]);
  },

  roles: () => withDevice('cpu', printPromptedRoles),

  async successor() {
    const rows: string[][] = [];
    for (const seed of [1, 2, 3]) {
      const gaps = await withDevice('cpu', (device) => successorGaps(device, seed));
      rows.push([String(seed), String(gaps.length), mean(gaps).toFixed(3), Math.max(...gaps).toFixed(3)]);
    }
    printTable(['Seed', 'States and actions', 'Mean total variation', 'Largest'], rows);
  },
};

const named = process.argv.slice(2);
for (const [name, part] of Object.entries(PARTS)) if (named.length === 0 || named.includes(name)) await part();
