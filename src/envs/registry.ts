import type { Environment, Task, TaskFiles } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { alfworld } from './alfworld/index.ts';
import { bandit } from './bandit/index.ts';
import { maths } from './maths/index.ts';
import { openEnv } from './openenv.ts';
import { overcooked } from './overcooked/index.ts';
import { ownTask } from './own-task/index.ts';
import { pistonball } from './pistonball/index.ts';
import { pluginEnvironment } from './plugin.ts';
import { scienceworld } from './scienceworld/index.ts';
import { sorting } from './sorting/index.ts';
import { tauBench } from './tau-bench/index.ts';
import { twentyQuestions } from './twenty-questions/index.ts';
import { webshop } from './webshop/index.ts';

export const ENVIRONMENTS: readonly Environment[] = [
  alfworld,
  twentyQuestions,
  bandit,
  maths,
  sorting,
  overcooked,
  pistonball,
  webshop,
  scienceworld,
  tauBench,
  ownTask,
];

/** With the two that stand in for a plugin's and a server's. */
export const ALL_ENVIRONMENTS: readonly Environment[] = [...ENVIRONMENTS, pluginEnvironment, openEnv];

export function environmentNamed(name: string): Environment {
  const environment = ALL_ENVIRONMENTS.find((candidate) => candidate.name === name.toLowerCase());
  if (environment) return environment;
  const names = ENVIRONMENTS.map((known) => known.name).join(', ');
  throw new InputError(`There is no environment ${quote(name)}. Use one of: ${names}.`);
}

export function taskFilesOf(name: string): TaskFiles<Task> {
  const { files } = environmentNamed(name);
  if (files) return files;
  throw new InputError(`The environment ${name} has no game files. Use its generated tasks.`);
}
