/** What a save to a run's folder costs early and late in a run. The model is as small as can be, so all growth shows. */
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median } from 'd3-array';
import { withDevice } from '../src/cli/resources.ts';
import { RunFolder } from '../src/cli/run-folder.ts';
import { markdownTable } from '../src/core/format.ts';
import { parseConfig } from '../src/training/config/config.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { Run } from '../src/training/run.ts';

const SAVES = 21;
const settings = {
  iterations: 1e6,
  env: 'bandit',
  algorithm: 'grpo',
  rollout: { tasks: 1, groupSize: 2 },
  optimizer: { minibatches: 1 },
  warmStart: { steps: 0 },
  model: { width: 8, heads: 2, kvHeads: 1, hidden: 8, context: 16, layers: 1 },
  evaluation: { episodes: 4, every: 0 },
};

process.env.GYMLET_THREADS = '1';
const scratch = mkdtempSync(join(tmpdir(), 'gymlet-saves-'));
const rows = await withDevice('cpu', async (device) => {
  const stages = [];
  for (const iteration of [500, 50_000]) {
    const run = new Run({ device, envs: new LocalEnvBatch() }, parseConfig(settings, 'The benchmark'));
    while (run.history.metrics.length < iteration) await run.advance();
    stages.push({ iteration, run, folder: new RunFolder(join(scratch, String(iteration))), times: [] as number[] });
  }
  // In turn, so that both meet the same load on the machine.
  for (let i = 0; i < SAVES; i++) {
    for (const { run, folder, times } of stages) {
      await run.advance();
      const start = performance.now();
      folder.save(await run.checkpoint(), false);
      times.push(performance.now() - start);
    }
  }
  return stages.map(({ iteration, folder, times }) => [
    iteration.toLocaleString('en'),
    median(times)!.toFixed(1),
    statSync(join(folder.path, 'checkpoint.safetensors')).size.toLocaleString('en'),
  ]);
});
rmSync(scratch, { recursive: true });
console.log(markdownTable(['Iteration', 'Milliseconds a save', 'Bytes of checkpoint'], rows));
