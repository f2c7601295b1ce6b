/** The tasks that `eval --games` plays, and which of them the run was trained on. */
import type { Task, TaskFiles } from '../core/env.ts';
import { InputError } from '../core/errors.ts';
import { ownTask } from '../envs/own-task/index.ts';
import { describeUnknownLabels } from '../envs/own-task/labels.ts';
import { comparesAnswers, rewardsOf, tasksOf, type OwnTaskSettings } from '../envs/own-task/settings.ts';
import { identityOf, textOf, type Question, type QuestionSet, type Unsplit } from '../envs/questions/set.ts';
import { environmentNamed, taskFilesOf } from '../envs/registry.ts';
import { parseConfig, type Config } from '../training/config/config.ts';
import { valueAt, withSettings } from '../training/config/edits.ts';
import { roomFor } from '../training/cost/context-length.ts';
import { withChanges } from './config-flags.ts';
import { readUnsplit } from './content.ts';
import { findFiles, readText } from './files.ts';

export interface Games {
  /** The run's, with what these tasks need. */
  config: Config;
  tasks: Task[];
  wasTrainedOn?(task: Task): boolean;
}

/** A success rate over fewer games than were asked for would mislead, so a bad file stops it unless told otherwise. */
function readTasks(folder: string, files: TaskFiles<Task>, skipUnplayable = false): Task[] {
  const tasks = findFiles(folder, files.extension).flatMap((path) => {
    try {
      return [files.read(readText(path, files.maxBytes), path)];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!skipUnplayable) throw new InputError(`${error.message} Or leave such files out, with --skip-unplayable.`);
      console.error(`Skipped: ${error.message}`);
      return [];
    }
  });
  if (tasks.length === 0) {
    throw new InputError(`${folder} has no playable ${files.extension} files. Name a folder of games.`);
  }
  return tasks;
}

function checkScorable({ source, questions }: Unsplit, needs: 'answer' | 'tests'): void {
  const lacking = questions.find((question) => !question[needs]);
  if (!lacking) return;
  throw new InputError(
    `${source}, row ${lacking.row} has no ${needs}, which this run’s reward needs. Add a column named ${needs}.`,
  );
}

/** They take the place of the held-out rows alone, since the labels, instructions and rewards follow from the others. */
async function rowsAt(path: string, stored: Config, setting: string, columns: unknown): Promise<Games> {
  const { env } = stored;
  const ownSettings = env.name === ownTask.name ? (env as OwnTaskSettings) : undefined;
  const own = ownSettings ? tasksOf(ownSettings) : (valueAt(env, setting) as QuestionSet | undefined);
  const read = await readUnsplit(setting, path, own, columns);
  const { source, notes, questions } = read;
  const rewards = ownSettings && rewardsOf(ownSettings);
  if (!rewards || rewards.some(comparesAnswers)) checkScorable(read, 'answer');
  if (rewards?.includes('tests')) checkScorable(read, 'tests');
  for (const note of [...notes, ownSettings && describeUnknownLabels(ownSettings, questions)]) {
    if (note) console.error(note);
  }

  // A run on generated sums has no rows of its own.
  const set: QuestionSet = { source, notes, train: own?.train ?? questions, heldOut: questions };
  const config = parseConfig(withSettings(stored, [[`env.${setting}`, set]]), source);
  const learned = environmentNamed(env.name).rowTexts!(env)?.rows.filter(({ split }) => split === 'train');
  const prompts = new Set(learned?.map(({ prompt }) => identityOf(prompt)));
  return {
    config: withSettings(
      config,
      roomFor(config).filter(([changed]) => changed.endsWith('.context')),
    ) as Config,
    tasks: questions,
    wasTrainedOn: (task) => prompts.has(identityOf(textOf(task as Question))),
  };
}

/** A catalogue or a database takes the place of the run's own. */
async function worldAt(path: string, stored: Config, setting: string): Promise<Games> {
  const { everyTask, heldOutTasks, describe } = environmentNamed(stored.env.name);
  const config = await withChanges(stored, [[`env.${setting}`, path]]);
  console.error(describe!(config.env));
  const identities = (tasks: readonly Task[] = []): Set<string> => new Set(tasks.map((task) => JSON.stringify(task)));
  const known = identities(valueAt(stored.env, setting) ? everyTask!(stored.env) : []);
  const heldOut = identities(heldOutTasks?.(stored.env));
  return {
    config,
    tasks: everyTask!(config.env),
    wasTrainedOn: (task) => known.has(JSON.stringify(task)) && !heldOut.has(JSON.stringify(task)),
  };
}

export async function gamesAt(
  path: string,
  config: Config,
  options: { columns?: unknown; skipUnplayable?: boolean },
): Promise<Games> {
  const { name, content, rowTexts, everyTask } = environmentNamed(config.env.name);
  if (rowTexts) return rowsAt(path, config, content![0], options.columns);
  if (everyTask) return worldAt(path, config, content![0]);
  return { config, tasks: readTasks(path, taskFilesOf(name), options.skipUnplayable) };
}
