import type { Task, TaskFiles } from '../core/env.ts';
import { InputError } from '../core/errors.ts';
import { percent } from '../core/format.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/open-device.ts';
import { Agent } from '../training/agent.ts';
import { outcomeOf } from '../training/metrics.ts';
import { findFiles, readText } from './files.ts';
import { withHosts } from './hosts.ts';
import { RunFolder } from './run-folder.ts';

interface EvaluateOptions {
  games?: string;
  skipUnplayable?: boolean;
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

export async function evaluate(path: string, { games, skipUnplayable, json, device }: EvaluateOptions): Promise<void> {
  const policy = new RunFolder(path).readPolicy();
  const tasks =
    games === undefined ? undefined : readTasks(games, environmentNamed(policy.config.env.name).files, skipUnplayable);
  const episodes = await withHosts(device, (hosts) => {
    const agent = new Agent(hosts, policy);
    return tasks ? agent.playFiles(tasks) : agent.playHeldOut();
  });

  const { success, byKind } = outcomeOf(episodes);
  if (json) return console.log(JSON.stringify({ episodes: episodes.length, success, byKind }));
  console.log(`Success on ${episodes.length} ${tasks ? 'games' : 'held-out tasks'}: ${percent(success)}`);
  for (const [kind, rate] of Object.entries(byKind)) console.log(`  ${kind.padEnd(10)}${percent(rate).padStart(4)}`);
}
