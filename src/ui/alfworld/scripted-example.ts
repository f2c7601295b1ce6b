import type { EnvSettings } from '../../core/env.ts';
import type { Episode } from '../../core/episode.ts';
import { Random } from '../../core/random.ts';
import { AlfworldEnv } from '../../envs/alfworld/engine.ts';
import { alfworld } from '../../envs/alfworld/index.ts';

/** Something to look at before there is an agent. */
export function scriptedExample(settings: EnvSettings): Episode {
  const task = alfworld.task(alfworld.settings.parse(settings), 'train', 3);
  const env = new AlfworldEnv(settings.maxSteps);
  const player = alfworld.scriptedPlayer(new Random('example'));
  let observation = env.reset(task);
  const episode: Episode = { task, group: 'example', intro: observation.text, steps: [], success: false };
  for (;;) {
    const action = player(observation);
    const { reward, valid, milestone, success, done, truncated, observation: next } = env.step(action);
    episode.steps.push({ stateKey: observation.stateKey, action, observation: next.text, reward, valid, milestone });
    if (done || truncated) return { ...episode, success };
    observation = next;
  }
}
