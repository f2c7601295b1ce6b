/** NLAC's replay buffer. Each transition is learned alone. They lie in episodes only because a state is its whole history. */
import { z } from 'zod';
import { groupBy, range, sum } from '../../core/arrays.ts';
import { scoreOf, seenAfter, seenBefore, type Rollout } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import type { Random } from '../../core/random.ts';

const decisionSchema = z.object({ action: z.string(), thought: z.string().optional() });

const replayEpisodeSchema = z.object({
  /** One more than there are decisions. */
  seen: z.array(z.string()),
  decisions: z.array(decisionSchema),
  won: z.boolean(),
});

/** One agent's way through one episode. */
export interface ReplayEpisode extends z.infer<typeof replayEpisodeSchema> {
  offered: string[][];
}

/** The state before decision `t`. With that decision and what was seen next, it is a transition. */
export interface Situation {
  episode: ReplayEpisode;
  t: number;
}

/** A win is a score above a failure's. As for every method, the success flag is only measured. */
export function checkListed(menus: readonly string[][]): void {
  if (menus.some(({ length }) => length === 0)) {
    throw new InputError(
      'NLAC refines among listed actions, and here the answers are written. Choose another algorithm.',
    );
  }
}

export function replayEpisodesOf({ episode, offered }: Rollout, floor: number): ReplayEpisode[] {
  checkListed(offered!);
  const { steps } = episode;
  return [...groupBy(steps.keys(), (t) => steps[t].agent).values()].map((turns) => ({
    seen: [seenBefore(episode, turns[0]), ...turns.map((t) => seenAfter(episode, t))],
    decisions: turns.map((t) => ({ action: steps[t].action, thought: steps[t].thought })),
    offered: turns.map((t) => offered![t]),
    won: scoreOf(episode) > floor,
  }));
}

/** The latest episodes that hold at most `capacity` transitions, and always the last one. */
export function newest(episodes: readonly ReplayEpisode[], capacity: number): ReplayEpisode[] {
  let first = 0;
  let size = sum(episodes.map(({ decisions }) => decisions.length));
  while (size > capacity && first < episodes.length - 1) size -= episodes[first++].decisions.length;
  return episodes.slice(first);
}

export const situationsOf = (episodes: readonly ReplayEpisode[]): Situation[] =>
  episodes.flatMap((episode) => episode.decisions.map((_, t) => ({ episode, t })));

/** Neighbours are drawn together, because their states start alike and are then computed once. */
const RUN = 4;

export function draw<T>(items: readonly T[], count: number, random: Random): T[] {
  const starts = range(Math.ceil(count / RUN)).map(() => random.between(0, items.length - 1));
  return range(count).map((i) => items[(starts[Math.floor(i / RUN)] + (i % RUN)) % items.length]);
}

const storedSchema = z
  .object({
    menus: z.array(z.array(z.string())),
    trails: z.array(replayEpisodeSchema.extend({ offered: z.array(z.int().min(0)) })),
  })
  .refine(({ menus, trails }) =>
    trails.every(
      ({ seen, decisions, offered }) =>
        seen.length === offered.length + 1 &&
        decisions.length === offered.length &&
        offered.every((i) => i < menus.length),
    ),
  );

/** Stored with each list of actions once, since a long one is offered at every step. */
export const replaySchema = z.codec(storedSchema, z.custom<ReplayEpisode[]>(), {
  decode: ({ menus, trails }) =>
    trails.map((episode) => ({ ...episode, offered: episode.offered.map((i) => menus[i]) })),
  encode(trails) {
    const menus: string[][] = [];
    const indices = new Map<string, number>();
    function indexOf(menu: string[]): number {
      const key = JSON.stringify(menu);
      if (!indices.has(key)) indices.set(key, menus.push(menu) - 1);
      return indices.get(key)!;
    }
    return { trails: trails.map((episode) => ({ ...episode, offered: episode.offered.map(indexOf) })), menus };
  },
});
