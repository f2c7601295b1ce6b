/** A row of metrics.jsonl: what the loop measures of every method, and whatever the method itself reports. */
import { z } from 'zod';
import type { AuxiliaryLoss, Metric, MetricValues } from '../algorithms/method.ts';
import { algorithmNamed, ALL_ALGORITHMS, AUXILIARY_LOSSES } from '../algorithms/registry.ts';
import { mean, sum } from '../core/arrays.ts';
import { episodesOf, scoreOf, type Episode, type Rollout, type Step } from '../core/episode.ts';
import { decimal, figure, percent } from '../core/format.ts';
import type { Config } from './config/config.ts';
import { usesOwnLoss } from './config/own-loss.ts';
import { auxiliaryLossesOf, policyKind } from './config/roles.ts';
import { outcomeOf, outcomeSchema } from './evaluation.ts';
import { runScoring } from './rollout/judges.ts';

const rowSchema = z
  .object({
    iteration: z.int(),
    /** Where there is a curriculum. */
    stage: z.int().optional(),
    ...outcomeSchema.pick({ success: true, byKind: true }).shape,
    episodes: z.int().optional(),
    envSteps: z.int(),
    calls: z.int().optional(),
    logprobGap: z.number(),
    tokens: z.int(),
    heldOut: outcomeSchema.optional(),
  })
  .loose();

/** It holds no timings, so that equal runs give equal files. `seriesOf` reads its other metrics by name. */
export type Metrics = z.infer<typeof rowSchema>;

const openRowSchema = rowSchema.catchall(z.number().nullish());

/** Checks a row and leaves it as it is, since parsing would put its keys in another order than a fresh run's. */
export const metricsSchema = z.custom<Metrics>().superRefine((row, context) => {
  const issues = openRowSchema.safeParse(row).error?.issues ?? [];
  for (const { path, message } of issues) context.addIssue({ code: 'custom', path, message });
});

/** Every row has these, also where nothing was trained. */
const NO_UPDATE = { loss: 0, entropy: 0, clipFraction: 0, gradNorm: 0, logprobGap: 0, tokens: 0 };

/** A metric that the loop takes from all that the policy played in an iteration. */
interface RolloutMetric extends Metric {
  of(rollouts: readonly Rollout[]): number;
}

const overEpisodes = (value: (episode: Episode) => number) => (rollouts: readonly Rollout[]) =>
  mean(episodesOf(rollouts).map(value));

const overSteps = (value: (step: Step) => number) => (rollouts: readonly Rollout[]) =>
  mean(episodesOf(rollouts).flatMap(({ steps }) => steps.map(value)));

function rewardFunctionMetrics(config: Config): Record<string, RolloutMetric> {
  const { weights } = runScoring(config);
  if (weights.length === 1) return {};
  const metricFor = (k: number): RolloutMetric => ({
    title: `Reward ${k + 1}`,
    description: `Mean of reward function ${k + 1}.`,
    format: decimal,
    of: overEpisodes(({ rewards }) => rewards?.[k] ?? 0),
  });
  return Object.fromEntries(weights.map((_, k) => [`reward.${k + 1}`, metricFor(k)]));
}

const REPLY_TOKENS: RolloutMetric = {
  title: 'Reply length',
  description: 'Tokens in a reply.',
  format: figure,
  of: (rollouts) =>
    mean(
      rollouts
        .flatMap(({ sequences }) => sequences)
        .flatMap(({ replies }) => replies.map(({ start, end }) => end - start)),
    ),
};

/** A chat model gives text, and not its tokens. */
const REPLY_CHARACTERS: RolloutMetric = {
  title: 'Reply length',
  description: 'Characters in a reply, with its reasoning.',
  format: figure,
  of: overSteps(({ action, thought = '' }) => action.length + thought.length),
};

const CUT_OFF: RolloutMetric = {
  title: 'Cut off',
  description: 'Replies that the reply limit ended.',
  format: percent,
  of: (rollouts) =>
    sum(rollouts.map(({ cutReplies = 0 }) => cutReplies)) / sum(episodesOf(rollouts).map(({ steps }) => steps.length)),
};

export function rolloutMetrics(config: Config): Record<string, RolloutMetric> {
  return {
    reward: { title: 'Reward', description: 'Mean score of an episode.', format: decimal, of: overEpisodes(scoreOf) },
    ...(policyKind(config) === 'chat'
      ? { replyCharacters: REPLY_CHARACTERS }
      : { replyTokens: REPLY_TOKENS, cutOff: CUT_OFF }),
    truncated: {
      title: 'Truncated',
      description: 'Episodes cut by the step or reply limit.',
      format: percent,
      of: overEpisodes(({ truncated }) => Number(truncated === true)),
    },
    invalid: {
      title: 'Invalid',
      description: 'Steps whose action was refused.',
      format: percent,
      of: overSteps(({ valid }) => Number(!valid)),
    },
    ...rewardFunctionMetrics(config),
  };
}

const byName = (losses: readonly AuxiliaryLoss[]): Record<string, Metric> =>
  Object.fromEntries(losses.map(({ name, metric }) => [name, metric]));

/** Those that the config's method and its auxiliary losses declare. */
export function methodMetrics(config: Config): Record<string, Metric> {
  return { ...algorithmNamed(config.algorithm.name).metrics, ...byName(auxiliaryLossesOf(config)) };
}

/** The same of all methods. A name has one meaning among them. */
export const ALL_METHOD_METRICS: Record<string, Metric> = Object.assign(
  {},
  ...ALL_ALGORITHMS.map(({ metrics }) => metrics),
  byName(AUXILIARY_LOSSES),
);

/** Every name that Gymlet gives a column of metrics.jsonl or results.csv, except those with a number in them. */
const TAKEN_NAMES = new Set([
  ...[rowSchema.shape, NO_UPDATE, ALL_METHOD_METRICS].flatMap(Object.keys),
  ...['kl', 'reward', 'replyTokens', 'replyCharacters', 'cutOff', 'truncated', 'invalid', 'method', 'seed', 'score'],
  ...[
    'repeatedSteps',
    'longestThird',
    'modesCovered',
    'answerEntropy',
    'rewritesKept',
    'iterations',
    'steps',
    'seconds',
  ],
]);

/** Only a plugin's loss knows what it has clipped, so it may report `clipFraction`. */
const isTaken = (name: string): boolean =>
  name !== 'clipFraction' && (TAKEN_NAMES.has(name) || name in Object.prototype || /^(reward\.|pass@)\d/.test(name));

/** So that a plugin's metric never replaces one of Gymlet's. */
export const ownMetricName = (name: string): string => (isTaken(name) ? `plugin.${name}` : name);

/** Those that a plugin's loss has reported in these rows. */
export function ownMetrics(config: Config, rows: readonly Metrics[]): Record<string, Metric> {
  if (!usesOwnLoss(config)) return {};
  const names = [...new Set(rows.flatMap(Object.keys))].filter(
    (name) => !isTaken(name) && (name !== 'clipFraction' || rows.some((row) => row[name])),
  );
  const description = `From the loss of ${config.plugin!.name}.`;
  return Object.fromEntries(names.map((name) => [name, { title: name, description, format: figure }]));
}

/** A metric's values, in the iterations that measured it. */
export function seriesOf(rows: readonly Metrics[], name: string): number[] {
  return rows.map((row) => row[name]).filter((value): value is number => Number.isFinite(value));
}

/** `played` is all that the policy played, kept or not. `spent` is what counts against the budget. */
export function metricsOf(
  config: Config,
  iteration: number,
  { played, spent }: { played: readonly Rollout[]; spent: readonly Episode[] },
  reported: MetricValues = {},
): Metrics {
  return {
    iteration,
    ...outcomeOf(episodesOf(played)),
    episodes: spent.length,
    envSteps: sum(spent.map(({ steps }) => steps.length)),
    ...Object.fromEntries(Object.entries(rolloutMetrics(config)).map(([name, { of }]) => [name, of(played)])),
    ...NO_UPDATE,
    ...reported,
  };
}
