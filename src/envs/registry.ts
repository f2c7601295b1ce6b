import type { Environment, Task, TaskFiles } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { alfworld } from './alfworld/index.ts';
import { bandit } from './bandit/index.ts';
import { maths } from './maths/index.ts';
import { overcooked } from './overcooked/index.ts';
import { pistonball } from './pistonball/index.ts';
import { sorting } from './sorting/index.ts';
import { twentyQuestions } from './twenty-questions/index.ts';

export const ENVIRONMENTS: readonly Environment[] = [
  alfworld,
  twentyQuestions,
  bandit,
  maths,
  sorting,
  overcooked,
  pistonball,
];

export function environmentNamed(name: string): Environment {
  const environment = ENVIRONMENTS.find((candidate) => candidate.name === name.toLowerCase());
  if (environment) return environment;
  const names = ENVIRONMENTS.map((known) => known.name).join(', ');
  throw new InputError(`There is no environment ${quote(name)}. Use one of: ${names}.`);
}

export function taskFilesOf(name: string): TaskFiles<Task> {
  const { files } = environmentNamed(name);
  if (files) return files;
  throw new InputError(`The environment ${name} has no game files. Use its generated tasks.`);
}
