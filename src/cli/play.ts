import { createInterface } from 'node:readline';
import type { Env, Observation, StepResult, Task } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { isPluginEnv } from '../envs/plugin.ts';
import { environmentNamed, taskFilesOf } from '../envs/registry.ts';
import type { Config } from '../training/config.ts';
import { openRole } from '../training/hosts.ts';
import { describedEnv, PluginEnvBatch } from '../training/plugin-env.ts';
import { openPlugin } from '../training/plugin-use.ts';
import { runnerFor } from '../training/script-runner.ts';
import { readAssignment, withChanges } from './config-flags.ts';
import { readText } from './files.ts';
import { withDevice } from './hosts.ts';
import { nodePlatform } from './platform.ts';
import { readPluginFile, sandboxFor, type PluginFile } from './plugin-flag.ts';
import { openVmSandbox } from './sandbox.ts';

interface PlayOptions {
  game?: string;
  seed?: number;
  set?: string[];
  plugin?: string;
  allowTests?: boolean;
  json?: boolean;
}

/** `game` is a task file, or for an environment that has none, its content. */
function setUp(
  name: string,
  { game, seed, set = [] }: PlayOptions,
  plugin?: PluginFile,
): { config: Config; task: Task } {
  const environment = environmentNamed(name);
  const changes = set.map(readAssignment);
  const foreign = changes.find(([path]) => !/^(env|chat|plugin\.settings)\.(?!name$)/.test(path));
  if (foreign) {
    throw new InputError(`${quote(foreign[0])} is not a setting of the environment. Set only env.… and chat.… here.`);
  }

  const { content } = environment;
  const files = game === undefined || content ? undefined : taskFilesOf(name);
  if (files && seed !== undefined) throw new InputError('--game cannot be used with --seed here. Leave one out.');
  const defaults = files ? { maxSteps: files.maxSteps } : content && { [content[0]]: game };
  const config = withChanges({ env: { name, ...defaults } }, [...(plugin?.changes ?? []), ...changes]);
  const task = files
    ? files.read(readText(game!, files.maxBytes), game!)
    : environment.task(config.env, 'heldOut', seed ?? 0);
  return { config, task };
}

async function converse(world: Env, task: Task, options: PlayOptions): Promise<void> {
  function print({ text, actions, agent }: Observation, result?: StepResult): void {
    const done = Boolean(result?.done || result?.truncated);
    const ending = result?.success ? 'You won.' : result?.truncated ? 'Out of steps.' : 'You lost.';
    if (options.json) {
      console.log(JSON.stringify({ observation: text, reward: result?.reward ?? 0, done, actions, agent }));
    } else {
      console.log(
        `${text}\n\n${done ? ending : actions.length > 0 ? `You can: ${actions.join(', ')}` : 'Write your answer.'}`,
      );
    }
  }

  print(await world.reset(task));
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (!line.trim()) continue;
    const result = await world.step(line);
    print(result.observation, result);
    if (result.done || result.truncated) break;
  }
  process.stdin.destroy();
}

export async function play(name: string, options: PlayOptions): Promise<void> {
  const environment = environmentNamed(name);
  if (options.plugin !== undefined && !isPluginEnv(environment)) {
    throw new InputError(`${environment.name} needs no --plugin. To play the plugin's environment, name it as plugin.`);
  }
  const { config, task } = setUp(name, options, await readPluginFile(options.plugin));
  if (isPluginEnv(config.env)) {
    const plugin = await openPlugin(config, ['environment'], openVmSandbox);
    return converse(new PluginEnvBatch(plugin).single(await describedEnv(plugin, config.env)), task, options);
  }
  const runScript = runnerFor(config, sandboxFor(config, options, 'the settings', 'play'));
  if (!environment.needsChat?.(config.env)) {
    return converse(environment.create(config.env, undefined, runScript), task, options);
  }
  return withDevice('auto', async (device) => {
    const chat = await openRole(device, config, 'oracle', nodePlatform());
    return converse(environment.create(config.env, chat, runScript), task, options);
  });
}
