import { createInterface } from 'node:readline';
import type { Observation } from '../core/env.ts';
import { validate } from '../core/parse.ts';
import { environmentNamed } from '../envs/registry.ts';
import { readText } from './files.ts';

interface PlayOptions {
  game?: string;
  seed: number;
  json?: boolean;
}

export async function play(env: string, { game, seed, json }: PlayOptions): Promise<void> {
  const environment = environmentNamed(env);
  const { name, files } = environment;
  const settings = validate(
    environment.settings,
    game === undefined ? { name } : { name, maxSteps: files.maxSteps },
    name,
  );
  const task =
    game === undefined ? environment.task(settings, 'heldOut', seed) : files.read(readText(game, files.maxBytes), game);
  const world = environment.create(settings);

  function print({ text, actions }: Observation, reward: number, done: boolean): void {
    if (json) console.log(JSON.stringify({ observation: text, reward, done, actions }));
    else {
      console.log(
        `${text}\n\n${done ? (reward > 0 ? 'You won.' : 'Out of steps.') : `You can: ${actions.join(', ')}`}`,
      );
    }
  }

  print(await world.reset(task), 0, false);
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (!line.trim()) continue;
    const { observation, reward, done, truncated } = await world.step(line);
    print(observation, reward, done || truncated);
    if (done || truncated) break;
  }
  process.stdin.destroy();
}
