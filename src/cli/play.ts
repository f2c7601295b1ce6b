import { createInterface } from 'node:readline';
import type { Env, Observation, StepResult, Task } from '../core/env.ts';
import { InputError } from '../core/errors.ts';
import { isPluginEnv } from '../envs/plugin.ts';
import { environmentNamed, taskFilesOf } from '../envs/registry.ts';
import type { Config } from '../training/config/config.ts';
import type { PluginFile } from '../training/config/plugin-use.ts';
import { withDescribedEnv } from '../training/rollout/external-envs.ts';
import { withChanges } from './config-flags.ts';
import { readText } from './files.ts';
import { readPluginFile, sandboxFor } from './plugin-flag.ts';
import { withWorlds, worldChanges } from './world.ts';

interface PlayOptions {
  game?: string;
  seed?: number;
  set?: string[];
  plugin?: string;
  allowTests?: boolean;
  json?: boolean;
}

/** `game` is a task file, or for an environment that has none, its content. */
async function setUp(
  name: string,
  { game, seed, set }: PlayOptions,
  plugin?: PluginFile,
): Promise<{ config: Config; task: Task }> {
  const environment = environmentNamed(name);
  const changes = worldChanges(set);
  const { content } = environment;
  const files = game === undefined || content ? undefined : taskFilesOf(name);
  if (files && seed !== undefined) throw new InputError('--game cannot be used with --seed here. Leave one out.');
  const defaults = files ? { maxSteps: files.maxSteps } : content && { [content[0]]: game };
  const config = await withChanges({ env: { name, ...defaults } }, [...(plugin?.changes ?? []), ...changes]);
  const task = files
    ? files.read(readText(game!, files.maxBytes), game!)
    : environment.task(config.env, 'heldOut', seed ?? 0);
  return { config, task };
}

function offer(actions: readonly string[]): string {
  if (actions.length === 0) return 'Write your answer.';
  // A tool call has commas of its own.
  if (actions.some((action) => action.includes(','))) return ['You can:', ...actions].join('\n  ');
  return `You can: ${actions.join(', ')}`;
}

async function converse(world: Env, task: Task, options: PlayOptions): Promise<void> {
  function print({ text, actions, agent }: Observation, result?: StepResult): void {
    const done = Boolean(result?.done || result?.truncated);
    const ending = result?.success ? 'You won.' : result?.truncated ? 'Out of steps.' : 'You lost.';
    if (options.json) {
      console.log(JSON.stringify({ observation: text, reward: result?.reward ?? 0, done, actions, agent }));
    } else {
      console.log(`${text}\n\n${done ? ending : offer(actions)}`);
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
  const { config, task } = await setUp(name, options, await readPluginFile(options.plugin));
  const content = environment.describe?.(config.env);
  if (content) console.error(content);
  const openSandbox = sandboxFor(config, options, 'the settings', 'play');
  return withWorlds(
    isPluginEnv(config.env) ? await withDescribedEnv(config, openSandbox) : config,
    openSandbox,
    async (open) => {
      const world = await open();
      return converse(world, task, options).finally(() => world.close?.());
    },
  );
}
