// Trains on environment.ts, and saves a run that the page imports.
import { readFileSync, writeFileSync } from 'node:fs';
import { train } from 'gymlet';

const { before, after, zip } = await train({
  preset: 'plugin',
  plugin: readFileSync(new URL('environment.ts', import.meta.url), 'utf8'),
  set: { iterations: 200, 'env.maxSteps': 8 },
  onIteration: ({ iteration, heldOut }) => heldOut && console.error(`${iteration}: ${heldOut.success}`),
});

writeFileSync('corridor.zip', zip);
console.log(JSON.stringify({ before: before.success, after: after.success }));
