/** BEACON, GRPO and more imitation in WebShop, ScienceWorld and τ-bench. Then each preset as it is, with its time. */
import { duration, percent } from '../src/core/format.ts';
import { compare, inParallel, printTable, train } from './cli.ts';

/** About what the preset spends under BEACON. */
const STEPS = { webshop: 130_000, 'tau-bench': 120_000, scienceworld: 400_000 };

for (const [preset, steps] of Object.entries(STEPS)) {
  compare(
    '--preset',
    preset,
    '--algorithms',
    'beacon,grpo,imitation',
    '--steps',
    String(steps),
    '--out',
    `runs/worlds/${preset}`,
  );
}
const rows = await inParallel(Object.keys(STEPS).reverse(), async (preset) => {
  const { before, after, seconds, parameters } = (await train(`runs/worlds/${preset}-preset`, preset, 'beacon', {}))
    .summary;
  return [preset, parameters.toLocaleString('en'), percent(before.success), percent(after.success), duration(seconds)];
});
printTable(['Preset, on one core', 'Parameters', 'Warm start', 'After', 'Time'], rows);
