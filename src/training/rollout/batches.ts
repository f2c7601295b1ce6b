/** Which episodes a run plays. A batch depends on its seed and index, and on nothing else that the metrics do not hold. */
import type { Batch } from '../../algorithms/method.ts';
import { groupBy, range } from '../../core/arrays.ts';
import type { EnvSettings, RunState, Task } from '../../core/env.ts';
import { scoreOf, type Rollout } from '../../core/episode.ts';
import { deriveSeed, Random } from '../../core/random.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Config } from '../config/config.ts';
import type { Assignment } from './rollouts.ts';

export function trainingBatch(
  { seed, env }: Config,
  stream: string,
  index: number,
  { tasks, groupSize }: Batch,
  state?: RunState,
): Assignment[] {
  const first = deriveSeed(seed, stream) + index * tasks;
  return range(tasks).flatMap((i) => {
    const task = environmentNamed(env.name).task(env, 'train', first + i, state);
    return range(groupSize).map((member) => ({
      task,
      group: `${stream} ${i}`,
      random: new Random(seed, stream, index, i, member),
    }));
  });
}

/** Every evaluation of a run plays them again. */
const heldOutTasks = new WeakMap<EnvSettings, Task[]>();

/** A list of held-out tasks is never gone through twice. */
export function heldOutCount({ env, evaluation }: Config): number {
  return Math.min(evaluation.episodes, environmentNamed(env.name).heldOutTasks?.(env)?.length ?? Infinity);
}

/** How many held-out tasks there are, where an evaluation plays only some of them. */
export function sampledFrom(config: Config): number | undefined {
  const all = environmentNamed(config.env.name).heldOutTasks?.(config.env)?.length ?? 0;
  return all > heldOutCount(config) ? all : undefined;
}

export function describeSample(config: Config): string | undefined {
  const all = sampledFrom(config);
  if (!all) return;
  const [some, every] = [heldOutCount(config), all].map((count) => count.toLocaleString('en'));
  return `An evaluation plays a seeded sample of ${some} of the ${every} held-out tasks. For all of them, set evaluation.episodes=${all}.`;
}

/** The same tasks whatever the run's seed, so that runs can be compared. A task's samples are a group. */
export function heldOutBatch(config: Config): Assignment[] {
  const { seed, env, evaluation } = config;
  const environment = environmentNamed(env.name);
  const known = heldOutTasks.get(env) ?? [...(environment.heldOutTasks?.(env) ?? [])];
  heldOutTasks.set(env, known);
  return range(heldOutCount(config)).flatMap((i) => {
    const task = (known[i] ??= environment.task(env, 'heldOut', i));
    return range(evaluation.samples).map((sample) => ({
      task,
      group: String(i),
      random: new Random(seed, 'evaluation', sample ? `${i}/${sample}` : i),
    }));
  });
}

/** A lone episode was never meant to be compared, so it is kept. */
function teaches(group: readonly Rollout[]): boolean {
  const scores = group.map(({ episode }) => String(episode.rewards ?? scoreOf(episode)));
  return group.length === 1 || scores.some((score) => score !== scores[0]);
}

/** Dynamic sampling: groups whose scores are all equal give way to new tasks, except in the last round. */
export async function playInRounds(
  config: Config,
  iteration: number,
  batch: Batch,
  play: (assignments: Assignment[]) => Promise<Rollout[]>,
  state?: RunState,
): Promise<Rollout[]> {
  const kept: Rollout[] = [];
  const wanted = batch.tasks * batch.groupSize;
  for (let round = 1; kept.length < wanted; round++) {
    const stream = round === 1 ? 'rollout' : `round ${round}`;
    const rollouts = await play(trainingBatch(config, stream, iteration, batch, state).slice(0, wanted - kept.length));
    const groups = [...groupBy(rollouts, ({ episode }) => episode.group).values()];
    kept.push(...(round < config.rollout.rounds ? groups.filter(teaches) : groups).flat());
  }
  return kept;
}
