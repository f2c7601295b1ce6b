/** Episodes for estimates, by a player who acts at random, as an untrained one nearly does. */
import { range } from '../../core/arrays.ts';
import type { Observation } from '../../core/env.ts';
import { environmentNamed, isExternal } from '../../envs/registry.ts';
import type { Config } from '../config/config.ts';
import { trainingBatch } from '../rollout/batches.ts';
import { LocalEnvBatch } from '../rollout/env-batch.ts';
import { playTogether } from '../rollout/rollouts.ts';

/** `action` is absent where the reply is written. */
export type SampleTurn = Observation & { action?: string };

const USUAL_TURN: SampleTurn = {
  text: 'x'.repeat(80),
  stateKey: '',
  actions: ['x'.repeat(20)],
  action: 'x'.repeat(20),
};

/** It runs nobody's code, and calls no server or model. Where it would have to, it takes the step limit in usual turns. */
export async function sampleEpisodes(config: Config, count: number): Promise<SampleTurn[][]> {
  const { env } = config;
  if (isExternal(env)) return [range(env.maxSteps).map(() => USUAL_TURN)];
  const assignments = trainingBatch(config, 'forecast', 0, { tasks: count, groupSize: 1 });
  const envs = new LocalEnvBatch();
  if (environmentNamed(env.name).scoredOutside?.(env)) {
    return (
      await envs.reset(
        env,
        assignments.map(({ task }) => task),
      )
    ).map((opening) => [opening]);
  }
  const episodes = assignments.map((): SampleTurn[] => []);
  await playTogether({ envs, settings: env }, assignments, (turns) =>
    turns.map(({ slot, observation }) => {
      const action: string | undefined = assignments[slot].random.pick(observation.actions);
      episodes[slot].push({ ...observation, action });
      return { action: action ?? '' };
    }),
  );
  return episodes;
}
