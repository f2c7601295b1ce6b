/** Drives the built program, as a user would. */
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { range } from '../src/core/arrays.ts';
import { markdownTable } from '../src/core/format.ts';
import type { Summary } from '../src/training/files/run-files.ts';
import type { Metrics } from '../src/training/metrics.ts';

export const PROGRAM = 'dist/cli/gymlet.js';

export type Settings = Record<string, unknown>;

async function onThreads<T>(threads: number, args: string[]): Promise<T> {
  const env = { GYMLET_THREADS: String(threads), ...process.env };
  const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM, ...args], { env });
  return JSON.parse(stdout) as T;
}

/** Runs go one to a core here. */
export const gymlet = <T>(...args: string[]): Promise<T> => onThreads(1, args);

/** Prints its table. */
export function compare(...args: string[]): void {
  const { status } = spawnSync(process.execPath, [PROGRAM, 'compare', ...args], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
  console.log();
}

export const setFlags = (settings: Settings): string[] =>
  Object.entries(settings).flatMap(([path, value]) => ['--set', `${path}=${JSON.stringify(value)}`]);

export interface Finished {
  summary: Summary;
  metrics: Metrics[];
}

export function readRun(folder: string): Finished {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const lines = read('metrics.jsonl').split('\n').filter(Boolean);
  return { summary: JSON.parse(read('summary.json')), metrics: lines.map((line) => JSON.parse(line) as Metrics) };
}

/** A run that is already in `folder` is resumed, so a benchmark can be interrupted. Only a new one gets the `fresh` flags. */
export async function trainOnce(folder: string, fresh: string[], flags: string[] = [], threads = 1): Promise<Finished> {
  if (!existsSync(join(folder, 'summary.json'))) {
    await onThreads(threads, [
      'train',
      ...(existsSync(folder) ? ['--resume', folder] : [...fresh, '--out', folder]),
      ...flags,
    ]);
    console.error(`${folder} is done`);
  }
  return readRun(folder);
}

export const train = (folder: string, preset: string, algorithm: string, settings: Settings): Promise<Finished> =>
  trainOnce(folder, ['--preset', preset, '--algorithm', algorithm, ...setFlags(settings)]);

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
  console.log(markdownTable(header, rows));
}

export interface SeededRun extends Finished {
  seed: number;
  folder: string;
  threads: number;
}

/** The first `timed` seeds have the machine to themselves, and the others get a core each. */
export async function trainSeeds(
  parent: string,
  fresh: string[],
  seeds: number[],
  timed: number,
  flags: string[] = [],
): Promise<SeededRun[]> {
  async function run(seed: number, threads: number): Promise<SeededRun> {
    const folder = join(parent, `seed-${seed}`);
    const own = [...fresh, '--seed', String(seed), '--device', 'cpu'];
    return { seed, folder, threads, ...(await trainOnce(folder, own, flags, threads)) };
  }
  const runs: SeededRun[] = [];
  for (const seed of seeds.slice(0, timed)) runs.push(await run(seed, availableParallelism()));
  return [...runs, ...(await inParallel(seeds.slice(timed), (seed) => run(seed, 1)))];
}

/** Those that are named, or else all. */
export async function runParts(
  data: string | undefined,
  named: string[],
  parts: Record<string, () => Promise<void> | void>,
): Promise<void> {
  const names = Object.keys(parts);
  if (!data || named.some((name) => !names.includes(name))) {
    throw new Error(`Name the folder of data, and then any of: ${names.join(', ')}.`);
  }
  for (const name of named.length > 0 ? named : names) await parts[name]();
}
