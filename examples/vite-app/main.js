// Trains in a worker, with the estimator of the first example. Run `npx vite` in this folder.
import { train } from 'gymlet';
import plugin from '../new-estimator/estimator.ts?raw';

const output = document.querySelector('output');

const { before, after } = await train({
  preset: 'alfworld-quick',
  plugin,
  set: { iterations: 40, 'evaluation.every': 0 },
  onIteration: ({ iteration }) => (output.value = `Iteration ${iteration}`),
});

output.value = `Held-out success went from ${before.success} to ${after.success}.`;
