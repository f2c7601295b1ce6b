// Trains on environment.ts, and saves a run that the page imports.
import { readFileSync, writeFileSync } from 'node:fs';
import { train } from 'gymlet';

const { before, after, zip } = await train({
  preset: 'alfworld-quick',
  algorithm: 'gigpo',
  plugin: readFileSync(new URL('environment.ts', import.meta.url), 'utf8'),
  set: { iterations: 150, 'env.maxSteps': 8, 'warmStart.steps': 0, 'optimizer.learningRate': 0.001 },
  onIteration: ({ iteration, heldOut }) => heldOut && console.error(`${iteration}: ${heldOut.success}`),
});

writeFileSync('corridor.zip', zip);
console.log(JSON.stringify({ before: before.success, after: after.success }));
