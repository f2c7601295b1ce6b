/**
 * Learning from reward alone. Name parts to run only those: agent, quick, text, methods, countdown.
 *   npm run bench:zero -- FOLDER_WITH_valid_seen_AND_valid_unseen [PART…]
 */
import { join } from 'node:path';
import { mean, sum } from '../src/core/arrays.ts';
import { duration } from '../src/core/format.ts';
import { compare, gymlet, inParallel, printTable, runParts, trainSeeds, type SeededRun } from './cli.ts';

const [games, ...named] = process.argv.slice(2);
const SPLITS = ['valid_seen', 'valid_unseen'];
const COUNTDOWN = ['--plugin', 'examples/countdown/environment.ts'];
const TASKS = 1200;

const share = (success: number): string => `${(100 * success).toFixed(1)}%`;

const trainPreset = (preset: string, seeds: number[], timed: number, flags: string[] = []): Promise<SeededRun[]> =>
  trainSeeds(join('runs/zero', preset), ['--preset', preset], seeds, timed, flags);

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

await runParts(games, named, {
  agent: async () => printOnRealGames(await trainPreset('alfworld-zero', [1, 2, 3], 1)),

  async quick() {
    const runs = await trainPreset('alfworld-zero-quick', [1, 2, 3, 4, 5], 5);
    printTable(
      [...COST_HEADER, 'Before', 'After'],
      runs.map((run) => [...costOf(run), share(run.summary.before.success), share(run.summary.after.success)]),
    );
  },

  text: async () => printOnRealGames(await trainPreset('alfworld-zero-text', [1], 0)),

  methods() {
    const paid = 'grpo+milestones grpo rollout.milestoneBonus=1 algorithm.statsOver=trajectories';
    const methods = ['--algorithms', 'beacon,gigpo,ppo,grpo', '--variant', paid];
    const budget = ['--seeds', '1,2,3,4,5', '--steps', '400000', '--set', 'evaluation.every=50'];
    compare('--preset', 'alfworld-zero-quick', ...methods, ...budget, '--out', 'runs/zero/methods');
  },

  async countdown() {
    const runs = await trainPreset('plugin', [1, 2, 3], 1, COUNTDOWN);
    const results = await inParallel(runs, ({ folder }) =>
      evaluate(folder, ...COUNTDOWN, '--set', `evaluation.episodes=${TASKS}`),
    );
    printTable(
      [...COST_HEADER, 'Before', 'Held-out numbers'],
      runs.map((run, i) => [...costOf(run), share(run.summary.before.success), share(results[i].success)]),
    );
  },
});
