import type {
  Env,
  Environment,
  EnvSettings,
  ExternalEnvSettings,
  Player,
  RunScript,
  Task,
  TaskFiles,
} from '../core/env.ts';
import type { ChatModel } from '../core/chat.ts';
import type { Random } from '../core/random.ts';
import { InputError, quote } from '../core/errors.ts';
import { alfworld } from './alfworld/index.ts';
import { bandit } from './bandit/index.ts';
import { maths } from './maths/index.ts';
import { openEnv } from './openenv.ts';
import { overcooked } from './overcooked/index.ts';
import { ownTask } from './own-task/index.ts';
import { passphrase } from './passphrase/index.ts';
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
  passphrase,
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

export const isExternal = (env: EnvSettings): env is ExternalEnvSettings => !environmentNamed(env.name).create;

export function createEnv(env: EnvSettings, chat?: ChatModel, runScript?: RunScript): Env {
  const created = environmentNamed(env.name).create?.(env, chat, runScript);
  if (!created) throw new Error(`The environment ${env.name} runs only in its sandbox, or on its server.`);
  return created;
}

/** It picks at random where the environment has no script. */
export function scriptedPlayerOf(env: EnvSettings, random: Random): Player {
  return environmentNamed(env.name).scriptedPlayer?.(random, env) ?? (({ actions }) => random.pick(actions));
}
