import type { Task, TaskFiles } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { percent } from '../core/format.ts';
import { environmentNamed, taskFilesOf } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { createAgent } from '../training/agent.ts';
import type { Config } from '../training/config.ts';
import { withModels } from '../training/hosts.ts';
import { outcomeOf } from '../training/outcome.ts';
import { policyKind } from '../training/roles.ts';
import { readAssignment, withChanges } from './config-flags.ts';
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

async function withTestSettings(config: Config, assignments: readonly string[]): Promise<Config> {
  const changes = assignments.map(readAssignment);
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

export async function evaluate(path: string, options: EvaluateOptions): Promise<void> {
  const { games, skipUnplayable, set = [], json, device } = options;
  const folder = new RunFolder(path);
  const policy = folder.readPolicy();
  const { name, content, everyTask } = environmentNamed(policy.config.env.name);
  const loaded = games !== undefined && everyTask ? [`env.${content![0]}=${JSON.stringify(games)}`] : [];
  const config = await withTestSettings(policy.config, [...set, ...loaded]);
  const tasks =
    games === undefined ? undefined : (everyTask?.(config.env) ?? readTasks(games, taskFilesOf(name), skipUnplayable));
  const openSandbox = sandboxFor(config, options, folder.pluginPath, 'play');
  const outcome = await withHosts(device, (bare) =>
    withModels(bare, config, 'play', { ...nodePlatform(), openSandbox }, async (hosts) => {
      const agent = createAgent(hosts, { ...policy, config });
      return tasks ? outcomeOf(await agent.playFiles(tasks)) : agent.evaluate();
    }),
  );

  const { success, byKind } = outcome;
  const count = tasks?.length ?? config.evaluation.episodes;
  const episodes = tasks ? count : count * config.evaluation.samples;
  if (json) return console.log(JSON.stringify({ episodes, success, byKind }));
  console.log(`Success on ${count} ${tasks ? 'games' : 'held-out tasks'}: ${percent(success)}`);
  if (outcome.score !== undefined) console.log(`Mean score: ${outcome.score.toFixed(2)}`);
  printRates(byKind);
  printRates(outcome.byLength, (length) => `${length} third`);
  printRates(outcome.passAtK, (k) => `pass@${k}`);
  printRates(outcome.byMode, (mode) => `mode ${mode}`);
}
