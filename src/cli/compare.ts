import { availableParallelism, constants } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../core/arrays.ts';
import type { DeviceChoice } from '../kernels/open-device.ts';
import { heldOutBatch } from '../training/batches.ts';
import { curvesSvg } from '../training/comparison/chart.ts';
import {
  learningCurve,
  outcomeMeasures,
  runMeasures,
  type BudgetUnit,
  type Contender,
} from '../training/comparison/results.ts';
import { curvesCsv, resultsCsv, resultsTable } from '../training/comparison/tables.ts';
import type { Config } from '../training/config.ts';
import { LocalEnvBatch } from '../training/env-batch.ts';
import { detailedOutcome } from '../training/outcome.ts';
import { policyKind } from '../training/roles.ts';
import { playScript } from '../training/rollouts.ts';
import { planComparison, type PlannedRun, type PlanOptions } from './compare-plan.ts';
import { writeAtomically } from './files.ts';
import { withDevice } from './hosts.ts';
import { RunQueue } from './run-queue.ts';

interface CompareOptions extends PlanOptions {
  jobs?: number;
  device: DeviceChoice;
}

async function scriptedRun(config: Config): Promise<Contender['runs'][number]> {
  const episodes = await playScript({ envs: new LocalEnvBatch(), settings: config.env }, heldOutBatch(config));
  return { seed: config.seed, measures: outcomeMeasures(detailedOutcome(episodes, config.env)) };
}

/** The methods, between the warm start and the scripted player. Those two follow the first method's settings. */
async function readContenders(runs: readonly PlannedRun[], unit: BudgetUnit): Promise<Contender[]> {
  const finished = runs.map((run) => ({ ...run, history: run.folder.readCheckpoint(run.config)!.history }));
  const methods = [...groupBy(finished, ({ label }) => label)];
  const [[firstLabel, first]] = methods;
  const isShared = methods.every(([, own]) =>
    own.every(({ history }, i) => isDeepStrictEqual(history.before, first[i].history.before)),
  );
  const start = policyKind(first[0].config) === 'chat' ? 'fixed prompt' : 'warm start';
  return [
    {
      label: isShared ? start : `${start} of ${firstLabel}`,
      runs: first.map(({ config, history }) => ({ seed: config.seed, measures: outcomeMeasures(history.before!) })),
    },
    ...methods.map(([label, own]) => ({
      label,
      runs: own.map(({ config, history }) => ({
        seed: config.seed,
        measures: runMeasures(history),
        curve: learningCurve(history, unit),
      })),
    })),
    { label: 'scripted player', runs: await Promise.all(first.map(({ config }) => scriptedRun(config))) },
  ];
}

/** Returns the signal that interrupted it, if one did. */
async function trainAll(runs: readonly PlannedRun[], options: CompareOptions): Promise<NodeJS.Signals | undefined> {
  const unfinished = runs.filter(({ folder }) => !folder.isFinished);
  if (unfinished.length === 0) return;
  const device = await withDevice(options.device, async ({ kind }) => kind);
  for (const { folder, config } of unfinished) if (!folder.hasConfig) folder.begin(config);

  const queue = new RunQueue(options.device);
  let signal: NodeJS.Signals | undefined;
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      signal = name;
      queue.stop();
    });
  }
  const jobs = options.jobs ?? availableParallelism();
  let done = runs.length - unfinished.length;
  console.error(`${done} of ${runs.length} runs are done. Training the rest on the ${device}, ${jobs} at a time.`);
  await queue.finish(
    unfinished.map(({ folder }) => folder),
    jobs,
    ({ path }) => console.error(`${++done} of ${runs.length}: ${path}`),
  );
  return signal;
}

export async function compare(options: CompareOptions): Promise<void> {
  const runs = planComparison(options);
  const signal = await trainAll(runs, options);
  if (signal) {
    console.error('Every run is saved. The same command goes on from here.');
    process.exitCode = 128 + constants.signals[signal];
    return;
  }

  const { budget } = runs[0].config;
  const unit = budget.steps ? 'steps' : 'episodes';
  const contenders = await readContenders(runs, unit);
  const caption = `Held-out results after ${budget[unit].toLocaleString('en')} ${unit}. ± is a 95% confidence interval over seeds.`;
  const table = `${resultsTable(contenders)}\n${caption}\n`;
  const files = {
    'results.md': table,
    'results.csv': resultsCsv(contenders),
    'curves.csv': curvesCsv(contenders, unit),
    'curves.svg': curvesSvg(contenders, unit),
  };
  for (const [name, text] of Object.entries(files)) writeAtomically(join(options.out, name), Buffer.from(text));
  process.stdout.write(table);
}
