/** From runs to the rows of a comparison. */
import { groupBy } from '../../core/arrays.ts';
import type { Episode } from '../../core/episode.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import type { Config } from '../config/config.ts';
import { hasScript, policyKind, warmStepsOf } from '../config/roles.ts';
import { detailedOutcome, type Outcome } from '../evaluation.ts';
import type { History } from '../history.ts';
import { heldOutBatch } from '../rollout/batches.ts';
import { LocalEnvBatch } from '../rollout/env-batch.ts';
import { connectEnv } from '../rollout/external-envs.ts';
import { playTogether, type Assignment, type EnvSetup } from '../rollout/rollouts.ts';
import { playScript } from '../rollout/teacher.ts';
import { taskSettings } from './differences.ts';
import { rowLabel, type PlannedRun } from './plan.ts';
import { learningCurve, outcomeMeasures, runMeasures, type BudgetUnit, type Contender } from './results.ts';

export interface FinishedRun extends PlannedRun {
  history: History;
}

/** By `scriptedKey`. */
export type ScriptedOutcomes = ReadonlyMap<string, Outcome | undefined>;

/** Runs with the same key share a scripted player's result. */
export const scriptedKey = (config: Config): string => JSON.stringify([config.seed, taskSettings(config)]);

export const unitOf = ({ budget }: Config): BudgetUnit => (budget.steps ? 'steps' : 'episodes');

/** Undefined if a step lists no action to pick. */
async function playAtRandom(setup: EnvSetup, assignments: readonly Assignment[]): Promise<Episode[] | undefined> {
  let isListed = true;
  const episodes = await playTogether(setup, assignments, (turns) =>
    turns.map(({ slot, observation: { actions } }) => {
      isListed &&= actions.length > 0;
      return { action: isListed ? assignments[slot].random.pick(actions) : '' };
    }),
  );
  return isListed ? episodes : undefined;
}

/** Of the scripted player, or without one of random play. Undefined where a judge or tests would have to score it. */
export async function scriptedOutcome(config: Config, openSandbox?: OpenSandbox): Promise<Outcome | undefined> {
  if (environmentNamed(config.env.name).scoredOutside?.(config.env)) return;
  const connection = await connectEnv(config, { openSandbox });
  try {
    const player = hasScript(config) ? playScript : playAtRandom;
    const envs = connection?.envs ?? new LocalEnvBatch();
    const episodes = await player({ envs, settings: config.env }, heldOutBatch(config));
    return episodes && detailedOutcome(episodes, config.env);
  } finally {
    await connection?.close();
  }
}

/** The finished runs, and for a method that has none yet, its first. A mean over half-done runs would mislead. */
export function withLeaders(runs: readonly FinishedRun[]): FinishedRun[] {
  return [...groupBy(runs, ({ label }) => label).values()].flatMap((own) => {
    const finished = own.filter(({ history }) => history.after);
    return finished.length > 0 ? finished : own[0];
  });
}

function startLabel(config: Config): string {
  if (policyKind(config) === 'chat') return 'fixed prompt';
  return warmStepsOf(config) > 0 ? 'warm start' : 'untrained';
}

/** A row for each version of the task, named by the settings in which the versions differ. */
function scriptedRows(runs: readonly PlannedRun[], scripted: ScriptedOutcomes): Contender[] {
  const configs = runs.map(({ config }) => config);
  const tasks = [...groupBy(configs, (config) => JSON.stringify(taskSettings(config))).values()];
  const settings = tasks.map(([config]) => new Map(taskSettings(config)));
  return tasks.flatMap((own, i) => {
    const played = [...groupBy(own, ({ seed }) => seed)].flatMap(([seed, [config]]) => {
      const outcome = scripted.get(scriptedKey(config));
      return outcome ? { seed, measures: outcomeMeasures(outcome) } : [];
    });
    const differing = [...settings[i]]
      .filter(([path, value]) => settings.some((other) => other.get(path) !== value))
      .map(([path, value]) => `${path.split('.').at(-1)} ${value}`);
    const label = [hasScript(own[0]) ? 'scripted player' : 'random', ...differing].join(', ');
    return played.length > 0 ? { label, runs: played } : [];
  });
}

/** The methods, between the warm start and the scripted player. The warm start is the first method's. */
export function contendersOf(
  runs: readonly FinishedRun[],
  unit: BudgetUnit,
  scripted: ScriptedOutcomes = new Map(),
): Contender[] {
  if (runs.length === 0) return [];
  const methods = [...groupBy(runs, rowLabel)];
  const [[firstLabel, first]] = methods;
  const isShared = [...groupBy(runs, ({ config }) => config.seed).values()].every(
    (same) => new Set(same.map(({ history }) => JSON.stringify(outcomeMeasures(history.before!)))).size === 1,
  );
  const start = startLabel(first[0].config);
  return [
    {
      label: isShared ? start : `${start} of ${firstLabel}`,
      runs: first.map(({ config, history }) => ({ seed: config.seed, measures: outcomeMeasures(history.before!) })),
    },
    ...methods.map(([label, own]) => ({
      label,
      runs: own.map(({ config, history }) => ({
        seed: config.seed,
        measures: runMeasures(config, history),
        curve: learningCurve(history, unit),
      })),
    })),
    ...scriptedRows(runs, scripted),
  ];
}
