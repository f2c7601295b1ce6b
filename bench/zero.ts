/**
 * Learning from reward alone. Name parts to run only those: agent, quick, text, methods, countdown.
 *   npm run bench:zero -- FOLDER_WITH_valid_seen_AND_valid_unseen [PART…]
 */
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { mean, sum } from '../src/core/arrays.ts';
import { duration } from '../src/core/format.ts';
import { compare, gymlet, inParallel, printTable, trainOnce, type Finished } from './cli.ts';

const [games, ...named] = process.argv.slice(2);
const SPLITS = ['valid_seen', 'valid_unseen'];
const COUNTDOWN = ['--plugin', 'examples/countdown/environment.ts'];
const TASKS = 1200;

interface SeededRun extends Finished {
  seed: number;
  folder: string;
  threads: number;
}

const share = (success: number): string => `${(100 * success).toFixed(1)}%`;

/** The first `timed` seeds have the machine to themselves, and the others get a core each. */
async function trainSeeds(preset: string, seeds: number[], timed: number, flags: string[] = []): Promise<SeededRun[]> {
  async function run(seed: number, threads: number): Promise<SeededRun> {
    const folder = join('runs/zero', preset, `seed-${seed}`);
    const fresh = ['--preset', preset, '--seed', String(seed), '--device', 'cpu'];
    return { seed, folder, threads, ...(await trainOnce(folder, fresh, flags, threads)) };
  }
  const runs: SeededRun[] = [];
  for (const seed of seeds.slice(0, timed)) runs.push(await run(seed, availableParallelism()));
  return [...runs, ...(await inParallel(seeds.slice(timed), (seed) => run(seed, 1)))];
}

const evaluate = (folder: string, ...flags: string[]): Promise<{ episodes: number; success: number }> =>
  gymlet('eval', folder, '--json', '--device', 'cpu', ...flags);

const COST_HEADER = ['Seed', 'Threads', 'Time', 'Steps', 'Parameters'];
const costOf = ({ seed, threads, summary, metrics }: SeededRun): string[] => [
  String(seed),
  String(threads),
  duration(summary.seconds),
  ...[sum(metrics.map(({ envSteps }) => envSteps)), summary.parameters].map((count) => count.toLocaleString('en')),
];

async function printOnRealGames(runs: SeededRun[]): Promise<void> {
  const results = await inParallel(runs, async ({ folder }) => {
    const rooms = await evaluate(folder, '--set', `evaluation.episodes=${TASKS}`);
    const real = [];
    for (const split of SPLITS) real.push(await evaluate(folder, '--games', join(games, split)));
    const wins = real.map(({ episodes, success }) => Math.round(episodes * success));
    return { rooms: rooms.success, wins, all: sum(wins) / sum(real.map(({ episodes }) => episodes)) };
  });
  printTable(
    [...COST_HEADER, 'Generated rooms', ...SPLITS, 'Real games'],
    results.map(({ rooms, wins, all }, i) => [...costOf(runs[i]), share(rooms), ...wins.map(String), share(all)]),
  );
  console.log(`Mean on the real games: ${share(mean(results.map(({ all }) => all)))}\n`);
}

const PARTS: Record<string, () => Promise<void> | void> = {
  agent: async () => printOnRealGames(await trainSeeds('alfworld-zero', [1, 2, 3], 1)),

  async quick() {
    const runs = await trainSeeds('alfworld-zero-quick', [1, 2, 3, 4, 5], 5);
    printTable(
      [...COST_HEADER, 'Before', 'After'],
      runs.map((run) => [...costOf(run), share(run.summary.before.success), share(run.summary.after.success)]),
    );
  },

  text: async () => printOnRealGames(await trainSeeds('alfworld-zero-text', [1], 0)),

  methods() {
    const paid = 'grpo+milestones grpo rollout.milestoneBonus=1 algorithm.statsOver=trajectories';
    const methods = ['--algorithms', 'beacon,gigpo,ppo,grpo', '--variant', paid];
    const budget = ['--seeds', '1,2,3,4,5', '--steps', '400000', '--set', 'evaluation.every=50'];
    compare('--preset', 'alfworld-zero-quick', ...methods, ...budget, '--out', 'runs/zero/methods');
  },

  async countdown() {
    const runs = await trainSeeds('plugin', [1, 2, 3], 1, COUNTDOWN);
    const results = await inParallel(runs, ({ folder }) =>
      evaluate(folder, ...COUNTDOWN, '--set', `evaluation.episodes=${TASKS}`),
    );
    printTable(
      [...COST_HEADER, 'Before', 'Held-out numbers'],
      runs.map((run, i) => [...costOf(run), share(run.summary.before.success), share(results[i].success)]),
    );
  },
};

const unknown = named.find((name) => !Object.hasOwn(PARTS, name));
if (!games || unknown) throw new Error(`Name the folder of games, and then any of: ${Object.keys(PARTS).join(', ')}.`);
for (const name of named.length > 0 ? named : Object.keys(PARTS)) await PARTS[name]();
