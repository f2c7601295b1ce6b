/** How true NLAC's successor model is, and NLAC beside its ablations and baselines at equal environment steps. */
import { withDevice } from '../src/cli/resources.ts';
import { mean } from '../src/core/arrays.ts';
import { compare, printTable } from './cli.ts';
import { successorGaps } from './successor.ts';

const rows: string[][] = [];
for (const seed of [1, 2, 3]) {
  const gaps = await withDevice('cpu', (device) => successorGaps(device, seed));
  rows.push([String(seed), String(gaps.length), mean(gaps).toFixed(3), Math.max(...gaps).toFixed(3)]);
}
printTable(['Seed', 'States and actions', 'Mean total variation', 'Largest'], rows);

const VARIANTS = ['shuffled nlac algorithm.shuffleCritiques=true', 'rewrite nlac algorithm.refinement=rewrite'];
const methods = [
  '--algorithms',
  'nlac,ppo,grpo,rft,imitation',
  ...VARIANTS.flatMap((variant) => ['--variant', variant]),
];
compare('--preset', 'nlac', ...methods, '--steps', '50000', '--set', 'evaluation.episodes=300', '--out', 'runs/nlac');
