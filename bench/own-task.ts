/**
 * The presets for a task of one's own, unchanged, on public data. Name parts to run only those.
 *   npm run bench:own -- FOLDER_WITH_banking77_AND_restaurant8k [labels fields few-rows reward exported]
 */
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { groupBy, mean } from '../src/core/arrays.ts';
import { duration } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { gymlet, inParallel, printTable, PROGRAM, runParts, setFlags, trainSeeds, type SeededRun } from './cli.ts';

const [data, ...named] = process.argv.slice(2);
const FOLDER = 'runs/own';
const SEEDS = [1, 2, 3];
const ROWS_PER_LABEL = 10;
const STAGES = ['commonest', 'wordCounts', 'untrained', 'imitation', 'rl'] as const;

const share = (success?: number): string => (success === undefined ? '–' : `${(100 * success).toFixed(1)}%`);

function bankingRows(file: string): string[][] {
  return Papa.parse<string[]>(readFileSync(join(data, 'banking77', file), 'utf8').trim()).data.slice(1);
}

function written(name: string, fields: string[], rows: string[][]): string {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, name), Papa.unparse({ fields, data: rows }));
  return join(FOLDER, name);
}

function printRuns(runs: SeededRun[], extra: Record<string, string[]> = {}): void {
  printTable(
    ['Seed', 'Threads', 'Time', 'Rows', ...STAGES, ...Object.keys(extra)],
    runs.map(({ seed, threads, summary }, i) => [
      ...[seed, threads, duration(summary.seconds), summary.tasks].map(String),
      ...STAGES.map((stage) => share(summary.stages?.[stage])),
      ...Object.values(extra).map((cells) => cells[i]),
    ]),
  );
}

async function tiny(name: string): Promise<void> {
  const flags = ['--preset', 'own-task', ...setFlags({ 'env.tasks': join(data, name) })];
  printRuns(await trainSeeds(join(FOLDER, name), flags, SEEDS, 1));
}

/** Seed 1's model under plain `transformers`, in the Python that GYMLET_PYTHON names. A reply must be the answer to the letter. */
async function besideTransformers(name: string, rows: number, isAdapter = false): Promise<string[]> {
  const [run, scratch] = [join(FOLDER, name, 'seed-1'), join(FOLDER, 'exported')];
  rmSync(scratch, { recursive: true, force: true });
  const out = join(scratch, 'rows.csv');
  await gymlet('eval', run, '--json', '--device', 'cpu', '--out', out, ...setFlags({ 'evaluation.episodes': rows }));
  const model = join(isAdapter ? scratch : run, 'model');
  if (isAdapter) execFileSync(process.execPath, [PROGRAM, 'merge', run, '--out', model]);
  const ours = Papa.parse<Record<string, string>>(readFileSync(out, 'utf8').trim(), { header: true }).data;
  const input = JSON.stringify({ model, questions: ours.map(({ prompt }) => prompt) });
  const printed = execFileSync(process.env.GYMLET_PYTHON ?? 'python3', ['python/score_with_transformers.py'], {
    input,
  });
  const { replies } = JSON.parse(String(printed)) as { replies: string[] };
  const matching = (column: string): string => share(mean(ours.map((row, i) => Number(row[column] === replies[i]))));
  const success = mean(ours.map((row) => Number(row.success === 'true')));
  return [name, String(ours.length), share(success), matching('expected'), matching('reply')];
}

await runParts(data, named, {
  labels: () => tiny('banking77'),
  fields: () => tiny('restaurant8k'),

  /** Every seed gets the same rows. A run measures a sample of the test rows, so all of them are played afterwards. */
  async 'few-rows'() {
    const byLabel = groupBy(new Random('few rows').shuffled(bankingRows('train.csv')), ([, label]) => label);
    const few = [...byLabel.values()].flatMap((rows) => rows.slice(0, ROWS_PER_LABEL));
    const files = [written('train.csv', ['text', 'category'], few), join(data, 'banking77/test.csv')];
    const flags = (preset: string): string[] => ['--preset', preset, ...setFlags({ 'env.tasks': files })];
    printRuns(await trainSeeds(join(FOLDER, 'few-rows-tiny'), flags('own-task'), SEEDS, 0));
    const runs = await trainSeeds(join(FOLDER, 'few-rows'), flags('own-task-smollm'), SEEDS, 1);
    const all = await inParallel(runs, ({ folder }) =>
      gymlet<{ success: number }>(
        'eval',
        folder,
        '--json',
        '--device',
        'cpu',
        ...setFlags({ 'evaluation.episodes': 10_000 }),
      ),
    );
    printRuns(runs, { 'All test rows': all.map(({ success }) => share(success)) });
  },

  /** Customers' messages with no answers, and a limit on the reply's length. */
  async reward() {
    const prompts = new Random('prompts').shuffled(bankingRows('train.csv')).slice(0, 250);
    const settings = {
      'env.tasks': written(
        'prompts.csv',
        ['prompt'],
        prompts.map(([text]) => [text]),
      ),
      'env.instructions': 'Answer the customer in 5 to 15 words.',
      'env.rewards': ['length'],
      'env.minWords': 5,
      'env.maxWords': 15,
      iterations: 12,
      'rollout.maxReplyTokens': 24,
      'optimizer.learningRate': 1e-3,
      'evaluation.every': 0,
    };
    printRuns(
      await trainSeeds(join(FOLDER, 'reward'), ['--preset', 'own-task-smollm', ...setFlags(settings)], SEEDS, 0),
    );
  },

  async exported() {
    const rows = [
      await besideTransformers('banking77', 500),
      await besideTransformers('restaurant8k', 500),
      await besideTransformers('few-rows', 200, true),
    ];
    printTable(['Run', 'Rows', 'gymlet eval', 'transformers', 'Same reply'], rows);
  },
});
