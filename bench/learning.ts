/** Every method on ALFWorld at equal environment steps: on held-out rooms, and on real games if a folder is named. */
import { findFiles, readText } from '../src/cli/files.ts';
import { mean } from '../src/core/arrays.ts';
import { percent } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { TASK_KINDS } from '../src/envs/alfworld/game.ts';
import { GAME_FILES } from '../src/envs/alfworld/index.ts';
import { rateWithInterval } from '../src/training/comparison/tables.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { outcomeOf, type Outcome } from '../src/training/evaluation.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { playScript } from '../src/training/rollout/teacher.ts';
import { compare, gymlet, inParallel, printTable } from './cli.ts';

const PRESET = 'alfworld-small';
const FOLDER = 'runs/alfworld';
const SEEDS = [1, 2, 3];
const METHODS = ['beacon', 'gigpo', 'ppo', 'rloo', 'grpo', 'rft', 'imitation'];
const [gamesFolder] = process.argv.slice(2) as (string | undefined)[];

const budget = ['--steps', '500000', '--set', 'evaluation.every=25'];
compare('--preset', PRESET, '--algorithms', METHODS.join(), '--seeds', SEEDS.join(), ...budget, '--out', FOLDER);

if (gamesFolder) {
  const { extension, maxBytes, maxSteps, read } = GAME_FILES;
  const games = findFiles(gamesFolder, extension).map((path) => read(readText(path, maxBytes), path));
  const rows: Record<string, Outcome[]> = {};
  for (const method of METHODS) {
    rows[method] = await inParallel(SEEDS, (seed) =>
      gymlet<Outcome>('eval', `${FOLDER}/${method}/seed-${seed}`, '--games', gamesFolder, '--json'),
    );
  }
  const settings = { ...presetConfig(PRESET).env, maxSteps };
  rows['scripted player'] = await inParallel(SEEDS, async (seed) => {
    const assignments = games.map((task, i) => ({ task, group: '', random: new Random(seed, i) }));
    return outcomeOf(await playScript({ envs: new LocalEnvBatch(), settings }, assignments));
  });
  printTable(
    [`${games.length} real games`, 'Success', ...TASK_KINDS],
    Object.entries(rows).map(([name, outcomes]) => [
      name,
      rateWithInterval(outcomes.map(({ success }) => success)),
      ...TASK_KINDS.map((kind) => percent(mean(outcomes.map(({ byKind }) => byKind[kind])))),
    ]),
  );
}
