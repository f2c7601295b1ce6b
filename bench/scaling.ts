/** Whether time and memory grow in step with the work: at ten times the batch, the episodes and the length of a run. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sum } from '../src/core/arrays.ts';
import { printTable, readRun, setFlags, type Settings } from './cli.ts';

const BASE = { iterations: 40, 'evaluation.every': 0 };
const CASES: Record<string, Settings> = {
  '`alfworld-quick`, 40 iterations': {},
  '10 × the tasks': { 'rollout.tasks': 80 },
  '10 × the group size': { 'rollout.groupSize': 80 },
  '10 × the iterations': { iterations: 400 },
};
const REPORT_MEMORY = "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";

const rows = Object.entries(CASES).map(([label, changes]) => {
  const out = mkdtempSync(join(tmpdir(), 'gymlet-scaling-'));
  const train = [
    'train',
    '--preset',
    'alfworld-quick',
    '--device',
    'cpu',
    ...setFlags({ ...BASE, ...changes }),
    '--out',
    out,
  ];
  const start = performance.now();
  const printed = execFileSync(process.execPath, ['--import', REPORT_MEMORY, 'dist/cli/gymlet.js', ...train], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  const seconds = (performance.now() - start) / 1000;
  const steps = sum(readRun(out).metrics.map(({ envSteps }) => envSteps));
  rmSync(out, { recursive: true });
  const megabytes = Number(printed.trim().split('\n').at(-1)) / 1000;
  return [
    label,
    steps.toLocaleString('en'),
    seconds.toFixed(1),
    ((1e6 * seconds) / steps).toFixed(0),
    megabytes.toFixed(0),
  ];
});
printTable(['', 'Environment steps', 'Seconds', 'µs a step', 'Peak memory of the process, MB'], rows);
