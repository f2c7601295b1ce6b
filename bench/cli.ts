/** Drives the built program, as a user would. */
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { range } from '../src/core/arrays.ts';
import type { Metrics } from '../src/training/metrics.ts';
import type { Summary } from '../src/training/run-files.ts';

export const PRESET = 'alfworld-small';

export async function gymlet<T>(...args: string[]): Promise<T> {
  const { stdout } = await promisify(execFile)(process.execPath, ['dist/cli/gymlet.js', ...args]);
  return JSON.parse(stdout) as T;
}

export interface Finished {
  folder: string;
  summary: Summary;
  metrics: Metrics[];
}

/** A run that is already in `folder` is resumed, so a benchmark can be interrupted. */
export async function train(folder: string, algorithm: string, settings: Record<string, unknown>): Promise<Finished> {
  const flags = Object.entries(settings).flatMap(([path, value]) => ['--set', `${path}=${JSON.stringify(value)}`]);
  const fresh = ['--preset', PRESET, '--algorithm', algorithm, ...flags, '--out', folder];
  const summary = await gymlet<Summary>('train', ...(existsSync(folder) ? ['--resume', folder] : fresh));
  console.error(`${folder} is done`);
  const lines = readFileSync(join(folder, 'metrics.jsonl'), 'utf8').split('\n').filter(Boolean);
  return { folder, summary, metrics: lines.map((line) => JSON.parse(line) as Metrics) };
}

/** As many at a time as there are cores. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  let next = 0;
  await Promise.all(
    range(availableParallelism()).map(async () => {
      for (let i = next++; i < items.length; i = next++) results[i] = await work(items[i]);
    }),
  );
  return results;
}

export function printTable(header: string[], rows: string[][]): void {
  console.log(`${[header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);
}
