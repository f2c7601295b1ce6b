import { groupBy } from '../core/arrays.ts';
import type { Task, TaskFiles } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { InputError, quote } from '../core/errors.ts';
import { percent } from '../core/format.ts';
import { ownTask } from '../envs/own-task/index.ts';
import { describeUnknownLabels } from '../envs/own-task/labels.ts';
import { comparesAnswers, type OwnTaskSettings } from '../envs/own-task/settings.ts';
import { identityOf, textOf, type Question, type QuestionSet } from '../envs/questions/set.ts';
import { environmentNamed, taskFilesOf } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { createAgent } from '../training/agent.ts';
import { describeSample, heldOutCount } from '../training/batches.ts';
import { valueAt, withSettings, type Change } from '../training/config-edits.ts';
import { parseConfig, type Config } from '../training/config.ts';
import { withModels } from '../training/hosts.ts';
import { outcomeOf, type Outcome } from '../training/outcome.ts';
import { policyKind } from '../training/roles.ts';
import { readAssignment, withChanges } from './config-flags.ts';
import { readUnsplit } from './content.ts';
import { findFiles, readText } from './files.ts';
import { withHosts } from './hosts.ts';
import { nodePlatform } from './platform.ts';
import { sandboxFor } from './plugin-flag.ts';
import { RunFolder } from './run-folder.ts';

interface EvaluateOptions {
  games?: string;
  skipUnplayable?: boolean;
  set?: string[];
  plugin?: string;
  allowTests?: boolean;
  best?: boolean;
  json?: boolean;
  device: DeviceChoice;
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

async function withTestSettings(config: Config, changes: readonly Change[]): Promise<Config> {
  const fixed = changes.find(([path]) => !/^(env|evaluation|chat|cast)\.(?!name$)|^pretrained\.model$/.test(path));
  if (fixed) {
    throw new InputError(
      `${quote(fixed[0])} is fixed once a run is trained. Set only env.…, evaluation.…, chat.… and pretrained.model here.`,
    );
  }
  const changed = await withChanges(config, changes);
  if (policyKind(changed) === policyKind(config)) return changed;
  throw new InputError('pretrained.model can only say where a LoRA run’s base model is now. Leave it out.');
}

function printRates(rates: Record<string, number> = {}, label = (name: string): string => name): void {
  for (const [name, rate] of Object.entries(rates)) {
    console.log(`  ${label(name).padEnd(14)}${percent(rate).padStart(4)}`);
  }
}

/** The tasks of other files, and which of them the run was trained on. */
interface Games {
  config: Config;
  tasks: Task[];
  wasTrainedOn?(task: Task): boolean;
}

/** The run keeps its own rows, since its labels, its instructions and its rewards follow from them. */
async function rowsAt(path: string, config: Config, setting: string, columns: unknown): Promise<Games> {
  const { env } = config;
  const { source, notes, questions } = await readUnsplit(
    setting,
    path,
    valueAt(env, setting) as QuestionSet | undefined,
    columns,
  );
  const isOwnTask = env.name === ownTask.name;
  const unanswered = questions.find(({ answer, tests }) => !answer && !tests);
  if (unanswered && (!isOwnTask || (env as OwnTaskSettings).rewards.some(comparesAnswers))) {
    throw new InputError(
      `${source}, row ${unanswered.row} has no answer, and this run is scored by one. Add a column named answer.`,
    );
  }
  const unknown = isOwnTask ? describeUnknownLabels(env as OwnTaskSettings, questions) : undefined;
  for (const note of [...notes, unknown]) if (note) console.error(note);
  // Generated sums have no rows of their own.
  const own = environmentNamed(env.name).rowTexts?.(env)?.rows;
  const set: QuestionSet = { source, notes, train: questions, heldOut: questions };
  const trained = new Set(own?.flatMap(({ split, prompt }) => (split === 'train' ? identityOf(prompt) : [])));
  return {
    config: own ? config : parseConfig(withSettings(config, [[`env.${setting}`, set]]), source),
    tasks: questions,
    wasTrainedOn: (task) => trained.has(identityOf(textOf(task as Question))),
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

async function gamesFor(
  stored: Config,
  { games, set = [], skipUnplayable }: EvaluateOptions,
): Promise<Partial<Games> & { config: Config }> {
  const { name, content: [setting] = [], rowTexts, everyTask } = environmentNamed(stored.env.name);
  const changes = set.map(readAssignment);
  // Naming other rows with --set means the same as --games.
  const aboutRows = changes.filter(([path]) => rowTexts && new RegExp(`^env\\.(${setting}$|columns)`).test(path));
  const named = withSettings({}, aboutRows);
  const config = await withTestSettings(
    stored,
    changes.filter((change) => !aboutRows.includes(change)),
  );
  const path = games ?? valueAt(named, `env.${setting}`)?.toString();
  if (path === undefined) {
    if (aboutRows.length > 0) throw new InputError('env.columns says how to read a file. Name one with --games.');
    return { config };
  }
  if (rowTexts) return rowsAt(path, config, setting, valueAt(named, 'env.columns'));
  if (everyTask) return worldAt(path, config, setting);
  return { config, tasks: readTasks(path, taskFilesOf(name), skipUnplayable) };
}

type Result = { episodes: number } & Pick<Outcome, 'success' | 'byKind'>;

const resultOf = (episodes: readonly Episode[]): Result => ({ episodes: episodes.length, ...outcomeOf(episodes) });

function printGames(episodes: readonly Episode[], { wasTrainedOn }: Partial<Games>, json = false): void {
  const parts = groupBy(episodes, ({ task }) => (wasTrainedOn?.(task) ? 'seen' : 'unseen'));
  const [seen, unseen] = (['seen', 'unseen'] as const).map((part) =>
    parts.has(part) ? resultOf(parts.get(part)!) : undefined,
  );
  if (json) return console.log(JSON.stringify({ ...resultOf(episodes), ...(seen && { seen, unseen }) }));
  for (const result of [unseen, seen]) {
    if (!result) continue;
    const which = result === seen ? ' that it was trained on' : seen ? ' that it was not trained on' : '';
    console.log(`Success on ${result.episodes} games${which}: ${percent(result.success)}`);
    printRates(result.byKind);
  }
}

function printHeldOut(outcome: Outcome, config: Config, json = false): void {
  const { success, byKind, sampledFrom } = outcome;
  const count = heldOutCount(config);
  if (sampledFrom) console.error(describeSample(config));
  if (json)
    return console.log(JSON.stringify({ episodes: count * config.evaluation.samples, success, byKind, sampledFrom }));
  console.log(`Success on ${count}${sampledFrom ? ` of ${sampledFrom}` : ''} held-out tasks: ${percent(success)}`);
  if (outcome.score !== undefined) console.log(`Mean score: ${outcome.score.toFixed(2)}`);
  printRates(byKind);
  printRates(outcome.byLength, (length) => `${length} third`);
  printRates(outcome.passAtK, (k) => `pass@${k}`);
  printRates(outcome.byMode, (mode) => `mode ${mode}`);
}

export async function evaluate(path: string, options: EvaluateOptions): Promise<void> {
  const folder = new RunFolder(path);
  const policy = folder.readPolicy(options.best ? 'best' : 'last');
  const games = await gamesFor(policy.config, options);
  const { config, tasks } = games;
  const openSandbox = sandboxFor(config, options, folder.pluginPath, 'play');
  await withHosts(options.device, (bare) =>
    withModels(bare, config, 'play', { ...nodePlatform(), openSandbox }, async (hosts) => {
      const agent = createAgent(hosts, { ...policy, config });
      if (tasks) printGames(await agent.playFiles(tasks), games, options.json);
      else printHeldOut(await agent.evaluate(), config, options.json);
    }),
  );
}
