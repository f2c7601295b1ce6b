/** What is measured on held-out tasks. */
import { z } from 'zod';
import { groupBy, mean, range, sum } from '../core/arrays.ts';
import { agentsOf, scoringOf, type EnvSettings } from '../core/env.ts';
import { scoreOf, type Episode } from '../core/episode.ts';
import { environmentNamed } from '../envs/registry.ts';

const rates = z.record(z.string(), z.number());

export const outcomeSchema = z.object({
  success: z.number(),
  byKind: rates,
  /** Where the held-out tasks are a list: how many were played, and of how many if they are a sample. */
  tasks: z.int().optional(),
  sampledFrom: z.int().optional(),
  /** A team's mean reward. */
  score: z.number().optional(),
  /** Success on the short, medium and long third of the tasks. */
  byLength: rates.optional(),
  /** These four need several samples of each task. */
  passAtK: rates.optional(),
  answerEntropy: z.number().optional(),
  modesCovered: z.number().optional(),
  byMode: rates.optional(),
  /** Each action's probability, in a stateless environment. */
  policy: z.array(z.number()).optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

const successRate = (episodes: readonly Episode[]): number => mean(episodes.map(({ success }) => Number(success)));

export function outcomeOf(episodes: readonly Episode[]): Outcome {
  const kinds = [...groupBy(episodes, ({ task }) => task.kind)].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    success: successRate(episodes),
    byKind: Object.fromEntries(kinds.map(([kind, some]) => [kind, successRate(some)])),
  };
}

/** The unbiased estimate 1 − C(samples − wins, k) / C(samples, k), of Chen et al. (arXiv 2107.03374). */
export function passAt(k: number, samples: number, wins: number): number {
  return 1 - range(k).reduce((allLose, i) => (allLose * Math.max(0, samples - wins - i)) / (samples - i), 1);
}

/** Of the distinct episodes among the samples, in nats. */
function entropyOf(samples: readonly Episode[]): number {
  const alike = groupBy(samples, ({ steps }) => steps.map(({ action }) => action).join('\n'));
  return sum([...alike.values()].map(({ length }) => (length / samples.length) * Math.log(samples.length / length)));
}

function diversityOf(groups: readonly Episode[][], modes?: readonly string[]): Partial<Outcome> {
  const samples = groups[0].length;
  const ks = [...range(Math.ceil(Math.log2(samples))).map((power) => 2 ** power), samples];
  const wins = groups.map((group) => group.filter(({ success }) => success).length);
  const covered = (group: Episode[]): number => new Set(group.flatMap(({ mode }) => mode ?? [])).size;
  const share = (wanted: string): number => mean(groups.flat().map(({ mode }) => Number(mode === wanted)));
  return {
    passAtK: Object.fromEntries(ks.map((k) => [k, mean(wins.map((won) => passAt(k, samples, won)))])),
    answerEntropy: mean(groups.map(entropyOf)),
    ...(modes && {
      modesCovered: mean(groups.map(covered)),
      byMode: Object.fromEntries(modes.map((mode) => [mode, share(mode)])),
    }),
  };
}

/** `episodes` has equally many samples of each task. */
export function detailedOutcome(episodes: readonly Episode[], settings: EnvSettings): Outcome {
  const environment = environmentNamed(settings.name);
  const groups = [...groupBy(episodes, ({ group }) => group).values()];
  const outcome = outcomeOf(episodes);
  if (agentsOf(environment, settings).length > 1) outcome.score = mean(episodes.map(scoreOf));
  const { horizon } = environment;
  if (horizon && groups.length >= 3) {
    const sorted = groups.toSorted(([a], [b]) => horizon(a.task) - horizon(b.task));
    const edge = (i: number): number => Math.round((i * sorted.length) / 3);
    const third = (i: number): number => successRate(sorted.slice(edge(i), edge(i + 1)).flat());
    outcome.byLength = { short: third(0), medium: third(1), long: third(2) };
  }
  return groups[0].length > 1
    ? { ...outcome, ...diversityOf(groups, scoringOf(environment, settings).modes) }
    : outcome;
}
