/** Every method on three seeds, beside the scripted player: on held-out rooms, and on real games if a folder is named. */
import { findFiles, readText } from '../src/cli/files.ts';
import { mean, range, sum } from '../src/core/arrays.ts';
import type { EnvSettings, Task } from '../src/core/env.ts';
import { percent } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { TASK_KINDS } from '../src/envs/alfworld/game.ts';
import { environmentNamed } from '../src/envs/registry.ts';
import { LocalEnvBatch } from '../src/training/env-batch.ts';
import { outcomeOf, type Outcome } from '../src/training/metrics.ts';
import { presetConfig } from '../src/training/presets.ts';
import { playTogether } from '../src/training/rollouts.ts';
import { gymlet, inParallel, PRESET, printTable, train, type Finished } from './cli.ts';

const SEEDS = [1, 2, 3];
const METHODS = ['beacon', 'gigpo', 'grpo'];
const [gamesFolder] = process.argv.slice(2) as (string | undefined)[];

const config = presetConfig(PRESET);
const environment = environmentNamed(config.env.name);

const trainSeeds = (algorithms: string[], name: string, settings = {}): Promise<Finished[]> =>
  inParallel(
    algorithms.flatMap((algorithm) => SEEDS.map((seed) => ({ algorithm, seed }))),
    ({ algorithm, seed }) => train(`runs/learning/${name || algorithm}-${seed}`, algorithm, { seed, ...settings }),
  );

function playScript(tasks: Task[], settings: EnvSettings): Promise<Outcome[]> {
  return Promise.all(
    SEEDS.map(async (seed) => {
      const players = tasks.map((_, i) => environment.scriptedPlayer(new Random(seed, i)));
      const stage = { envs: new LocalEnvBatch(), settings };
      const assignments = tasks.map((task) => ({ task, group: '' }));
      return outcomeOf(
        await playTogether(stage, assignments, (turns) =>
          turns.map(({ slot, observation }) => players[slot](observation)),
        ),
      );
    }),
  );
}

function printOutcomes(rows: Record<string, Outcome[]>): void {
  printTable(
    ['', 'Mean', `Seeds ${SEEDS.join(', ')}`, ...TASK_KINDS],
    Object.entries(rows).map(([name, outcomes]) => [
      name,
      `**${percent(mean(outcomes.map(({ success }) => success)))}**`,
      outcomes.map(({ success }) => percent(success)).join(', '),
      ...TASK_KINDS.map((kind) => percent(mean(outcomes.map(({ byKind }) => byKind[kind])))),
    ]),
  );
}

const learned = await trainSeeds(METHODS, '');
const runs: Record<string, Finished[]> = {
  'warm start': await trainSeeds(['beacon'], 'warm-start', { iterations: 0 }),
};
METHODS.forEach((name, i) => (runs[name] = learned.slice(i * SEEDS.length, (i + 1) * SEEDS.length)));

// A trained token costs three forward passes' worth, and a sampled one a fourth. Imitation gets at least BEACON's total.
const tokensOf = (some: Finished[]): number =>
  mean(some.map(({ metrics }) => sum(metrics.map(({ tokens }) => tokens))));
const probe = await train('runs/learning/imitation-probe', 'imitation', { iterations: 10 });
const iterations = Math.ceil((4 * tokensOf(runs.beacon)) / ((3 * tokensOf([probe])) / 10));
runs.imitation = await trainSeeds(['imitation'], '', { iterations, 'evaluation.every': 0 });

const heldOut = range(config.evaluation.episodes).map((i) => environment.task(config.env, 'heldOut', i));
printOutcomes({
  ...Object.fromEntries(Object.entries(runs).map(([name, some]) => [name, some.map(({ summary }) => summary.after)])),
  'scripted player': await playScript(heldOut, config.env),
});

printTable(
  ['', 'Iterations', 'Tokens trained on', 'Steps with zero advantage', 'Seconds', 'Largest gap'],
  [...METHODS, 'imitation'].map((name) => {
    const zeros = runs[name].flatMap(({ metrics }) => metrics.flatMap(({ zeroAdvantage }) => zeroAdvantage ?? []));
    return [
      name,
      String(runs[name][0].summary.iterations),
      `${(tokensOf(runs[name]) / 1e6).toFixed(1)}M`,
      zeros.length ? percent(mean(zeros)) : '–',
      runs[name].map(({ summary }) => Math.round(summary.seconds)).join(', '),
      String(Math.max(...runs[name].map(({ summary }) => summary.maxLogprobGap))),
    ];
  }),
);

if (gamesFolder) {
  const { extension, maxBytes, maxSteps, read } = environment.files;
  const games = findFiles(gamesFolder, extension).map((path) => read(readText(path, maxBytes), path));
  const rows: Record<string, Outcome[]> = {};
  for (const [name, some] of Object.entries(runs)) {
    rows[name] = await inParallel(some, ({ folder }) =>
      gymlet<Outcome>('eval', folder, '--games', gamesFolder, '--json'),
    );
  }
  console.log(`${games.length} real games\n`);
  printOutcomes({ ...rows, 'scripted player': await playScript(games, { ...config.env, maxSteps }) });
}
