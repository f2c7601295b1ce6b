/** EnvRL and its ablations beside GRPO: how soon each reaches GRPO's final success, and how each does on unseen tasks. */
import { mean } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { rateWithInterval } from '../src/training/comparison/tables.ts';
import type { Outcome } from '../src/training/evaluation.ts';
import { compare, gymlet, inParallel, printTable, readRun, setFlags } from './cli.ts';

const FOLDER = 'runs/envrl';
const SEEDS = [1, 2, 3];
const VARIANTS = {
  'no-state': 'envrl dynamics.stateWeight=0',
  'no-inverse': 'envrl dynamics.inverseWeight=0',
  'slow-decay': 'envrl dynamics.stateDecay=1 dynamics.inverseDecay=1',
  'no-decay': 'envrl dynamics.stateDecay=0 dynamics.inverseDecay=0',
  // The shared warm start is made for EnvRL, and must not be what holds GRPO back.
  'grpo-plain': 'grpo warmStart.observations=0 warmStart.inverse=0',
};
const UNSEEN = {
  'Unseen item types': { 'env.items': 'reserved' },
  'Rooms of twice the size': { 'env.size': 'small', 'env.maxSteps': 30 },
};

const variants = Object.entries(VARIANTS).flatMap(([label, method]) => ['--variant', `${label} ${method}`]);
compare(
  '--preset',
  'envrl-alfworld',
  '--algorithms',
  'grpo,envrl,imitation',
  ...variants,
  '--seeds',
  SEEDS.join(),
  '--out',
  FOLDER,
);

const foldersOf = (label: string): string[] => SEEDS.map((seed) => `${FOLDER}/${label}/seed-${seed}`);

/** Held-out success at each evaluation, as a mean over the seeds. */
function meanCurve(label: string): number[] {
  const curves = foldersOf(label).map((folder) =>
    readRun(folder).metrics.flatMap(({ heldOut }) => heldOut?.success ?? []),
  );
  return curves[0].map((_, i) => mean(curves.map((curve) => curve[i])));
}

function shareOfRunToReach(curve: number[], target: number): string {
  const reached = curve.findIndex((success) => success >= target);
  return reached < 0 ? 'never' : percent((reached + 1) / curve.length);
}

const targets = ['grpo', 'grpo-plain'].map((label) => meanCurve(label).at(-1)!);
const rows: string[][] = [];
for (const label of ['grpo', 'envrl', ...Object.keys(VARIANTS)]) {
  const row = [label, ...targets.map((target) => shareOfRunToReach(meanCurve(label), target))];
  for (const settings of Object.values(UNSEEN)) {
    const evaluate = (folder: string): Promise<Outcome> => gymlet('eval', folder, ...setFlags(settings), '--json');
    row.push(rateWithInterval((await inParallel(foldersOf(label), evaluate)).map(({ success }) => success)));
  }
  rows.push(row);
}
printTable(['', 'Iterations to grpo’s final', 'To grpo-plain’s final', ...Object.keys(UNSEEN)], rows);
