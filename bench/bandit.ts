/** How far ROSA's learned policy ends from the optimum, for several weights and set sizes. */
import { rosaSettings } from '../src/algorithms/rosa/index.ts';
import { optimalPolicy } from '../src/algorithms/rosa/optimum.ts';
import { inParallel, printTable, train } from './cli.ts';

const SEEDS = [1, 2, 3];
const PROBLEMS: [weights: number[], sizes: number[]][] = [
  [
    [0.5, 0.3, 0.2],
    [4, 2, 16],
  ],
  [
    [0.75, 0.25],
    [2, 4],
  ],
  [
    [0.6, 0.3, 0.1],
    [2, 4],
  ],
  [[0.3, 0.2, 0.2, 0.1, 0.1, 0.1], [8]],
];

const rows: string[][] = [];
for (const [weights, sizes] of PROBLEMS) {
  for (const n of sizes) {
    const cells: string[] = [];
    for (const setFunction of ['max', 'softmax']) {
      const optimum = optimalPolicy(weights, n, rosaSettings.parse({ name: 'rosa', setFunction }));
      const settings = { 'env.weights': weights, 'rollout.groupSize': n, 'algorithm.setFunction': setFunction };
      const gaps = await inParallel(SEEDS, async (seed) => {
        const folder = `runs/bandit/${weights.join('-')}-n${n}-${setFunction}-${seed}`;
        const { summary } = await train(folder, 'rosa-bandit', 'rosa', { ...settings, seed, 'evaluation.every': 0 });
        return summary.policy!.map((p, arm) => Math.abs(p - optimum[arm]));
      });
      cells.push(optimum.map((p) => p.toFixed(2)).join(' '), Math.max(...gaps.flat()).toFixed(3));
    }
    rows.push([weights.join(' '), String(n), ...cells]);
  }
}
printTable(['Weights', 'n', 'Optimum, Max', 'Largest gap', 'Optimum, Softmax', 'Largest gap'], rows);
