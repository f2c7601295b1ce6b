import { Random } from '../../src/core/random.ts';
import { readContent } from '../../src/envs/readers.ts';
import { environmentNamed } from '../../src/envs/registry.ts';
import { parseConfig } from '../../src/training/config/config.ts';

export const envOf = (env) => parseConfig({ env }, 'test').env;

/** Takes `{ name: text }`, where anything but text is written as JSON. */
export function contentOf(setting, files, columns) {
  const texts = Object.entries(files).map(([name, text]) => ({
    name,
    text: typeof text === 'string' ? text : JSON.stringify(text),
  }));
  return readContent(setting, { files: texts }, columns);
}

/** Plays a list of actions, or without one lets the scripted player play to the end. */
export async function playThrough(settings, task, actions, ...helpers) {
  const environment = environmentNamed(settings.name);
  const [env, script] = [environment.create(settings, ...helpers), environment.scriptedPlayer(new Random(0), settings)];
  const [opening, steps] = [await env.reset(task), []];
  while (actions ? steps.length < actions.length : !steps.at(-1)?.done && !steps.at(-1)?.truncated) {
    const action = actions ? actions[steps.length] : script(steps.at(-1)?.observation ?? opening);
    const result = await env.step(action);
    steps.push({ action, text: result.observation.text, ...result });
  }
  return { env, opening, steps, last: steps.at(-1), milestones: steps.flatMap(({ milestone }) => milestone ?? []) };
}
