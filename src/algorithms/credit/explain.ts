/** One step's advantage, worked out in words and real numbers. A test holds each result to its estimator's. */
import { dot, groupBy, mean, sum, variance } from '../../core/arrays.ts';
import type { Trajectory } from '../../core/episode.ts';
import { figure } from '../../core/format.ts';
import { isMilestone, segmentKeys, shapedRewards } from '../beacon/estimator.ts';
import { discountedReturns, stateKeys } from '../gigpo/estimator.ts';
import type { PerStep } from '../method.ts';
import { generalisedAdvantages, WHITENING } from '../ppo.ts';
import { leaveOneOutPooling } from '../rloo.ts';
import { rewardsOf } from '../rosa/index.ts';
import { marginalGains, type SetFunction } from '../rosa/set-functions.ts';
import type { Pooling } from '../update/settings.ts';
import { centre, centringOf, divisor, penaltyOf, scoreOf, type Centring, type PoolKey } from './pools.ts';

/** Step `t` of episode `i`. */
export interface Cell {
  i: number;
  t: number;
}

export interface Working {
  title: string;
  lines: string[];
  /** Before the weight. */
  value: number;
  weight: number;
  /** The steps that it was compared with, where that is not the whole group. */
  pool?: Cell[];
}

type Part = Pick<Working, 'lines' | 'value' | 'pool'>;
type Explain<Params> = (group: readonly Trajectory[], params: Params, cell: Cell) => Working[];

const LISTED = 12;

/** A long list is tallied, from the largest value down. */
function listed(values: readonly number[]): string {
  if (values.length <= LISTED) return values.map(figure).join(', ');
  const tallies = [
    ...groupBy(
      values.toSorted((a, b) => b - a),
      figure,
    ),
  ];
  const more = sum(tallies.slice(LISTED).map(([, { length }]) => length));
  const shown = tallies.slice(0, LISTED).map(([text, { length }]) => (length > 1 ? `${text} (${length}×)` : text));
  return shown.join(', ') + (more ? ` and ${more} more` : '');
}

const operand = (value: number): string => (value < 0 ? `(${figure(value)})` : figure(value));

function compared(own: number, pool: readonly number[], centring: Centring): Part {
  if (centre(pool, centring).every((value) => value === 0)) {
    return {
      lines: [pool.length > 1 ? 'They are all equal, so the term is 0.' : 'It is alone there, so the term is 0.'],
      value: 0,
    };
  }
  const [average, scale] = [mean(pool), divisor(variance(pool), pool.length, centring)];
  const value = (own - average) / scale;
  const difference = `${figure(own)} − ${operand(average)}`;
  const [statistics, formula] = {
    none: ['', difference],
    spread: [`, and their standard deviation ${figure(scale)}`, `(${difference}) ÷ ${figure(scale)}`],
    whiten: [`, and their standard deviation ${figure(scale)}`, `(${difference}) ÷ ${figure(scale)}`],
    leaveOneOut: [', and its own is taken out again', `(${difference}) × ${pool.length}/${pool.length - 1}`],
  }[centring.scaling];
  return { lines: [`Their mean is ${figure(average)}${statistics}.`, `${formula} = ${figure(value)}`], value };
}

function episodeWorking(group: readonly Trajectory[], pooling: Pooling, { i, t }: Cell): Working {
  const scores = group.map((episode) => episode.steps.map((step) => scoreOf(episode) - penaltyOf(step, pooling)));
  const bySteps = pooling.statsOver === 'steps';
  const [own, pool] = bySteps ? [scores[i][t], scores.flat()] : [mean(scores[i]), scores.map(mean)];
  const penalty = scoreOf(group[i]) - own;
  const penalised = penalty > 1e-9 ? `, less ${figure(penalty)} for invalid actions` : '';
  const centring = centringOf(pooling);
  const { lines, value } =
    pool.length === 1
      ? { lines: ['A lone score is compared with 0.'], value: own / divisor(1, 1, centring) }
      : compared(own, pool, centring);
  const counting = bySteps ? `, each counted once for every step: ${pool.length} in all` : '';
  return {
    title: 'Episode term',
    lines: [
      `This episode scored ${figure(scoreOf(group[i]))}${penalised}.`,
      `The group scored ${listed(group.map(scoreOf))}${counting}.`,
      ...lines,
    ],
    value,
    weight: 1,
  };
}

function pooled(
  group: readonly Trajectory[],
  values: PerStep,
  keys: PoolKey[][],
  pooling: Pooling,
  { i, t }: Cell,
  members: string,
): Part {
  if (keys[i][t] === undefined) return { lines: ['Its segment was never finished, so the term is 0.'], value: 0 };
  const valueAt = (cell: Cell): number => values[cell.i][cell.t] - penaltyOf(group[cell.i].steps[cell.t], pooling);
  const pool = keys.flatMap((row, j) => row.flatMap((key, u) => (key === keys[i][t] ? { i: j, t: u } : [])));
  const penalty = penaltyOf(group[i].steps[t], pooling);
  const { lines, value } = compared(valueAt({ i, t }), pool.map(valueAt), centringOf(pooling));
  return {
    lines: [
      ...(penalty ? [`The action was invalid, which takes off ${figure(penalty)}.`] : []),
      `The steps ${members} have ${listed(pool.map(valueAt))}.`,
      ...lines,
    ],
    value,
    pool,
  };
}

const steps = (count: number): string => (count === 1 ? '1 step' : `${count} steps`);

const beacon: Explain<Parameters<typeof shapedRewards>[1]> = (group, params, cell) => {
  const { i, t } = cell;
  const shaped = group.map((episode) => shapedRewards(episode, params));
  const keys = group.map((episode) => segmentKeys(episode, params));
  const wait = group[i].steps.slice(t).findIndex(isMilestone);
  const formula = `X = ${figure(params.milestoneReward)} × ${figure(params.gamma)}^${wait} = ${figure(shaped[i][t])}`;
  const opening =
    wait < 0
      ? ['No milestone follows, so X = 0.']
      : [wait ? `A milestone comes ${steps(wait)} later.` : 'It reaches a milestone.', formula];
  const behind = `with ${keys[i][t]} ${keys[i][t] === 1 ? 'milestone' : 'milestones'} behind them`;
  const part = pooled(group, shaped, keys, params, cell, behind);
  return [
    episodeWorking(group, params, cell),
    { ...part, title: 'Segment term', lines: [...opening, ...part.lines], weight: params.stepWeight },
  ];
};

const gigpo: Explain<Pooling & { gamma: number; stepWeight: number }> = (group, params, cell) => {
  const { i, t } = cell;
  const returns = group.map((episode) => discountedReturns(episode, params.gamma));
  const paid = group[i].steps
    .slice(t)
    .flatMap(({ reward }, wait) => (reward ? `${operand(reward)} × ${figure(params.gamma)}^${wait}` : []));
  const formula = `X = ${paid.slice(0, 4).join(' + ')}${paid.length > 4 ? ' + …' : ''} = ${figure(returns[i][t])}`;
  const opening = paid.length
    ? ['The rewards from here on are discounted.', formula]
    : ['No reward follows, so X = 0.'];
  const part = pooled(group, returns, group.map(stateKeys), params, cell, 'taken from this state');
  return [
    episodeWorking(group, params, cell),
    { ...part, title: 'State term', lines: [...opening, ...part.lines], weight: params.stepWeight },
  ];
};

const grpo: Explain<Pooling> = (group, params, cell) => [episodeWorking(group, params, cell)];

const rloo: Explain<Parameters<typeof leaveOneOutPooling>[0]> = (group, params, cell) =>
  grpo(group, leaveOneOutPooling(params), cell);

const rft: Explain<{ threshold: number | null }> = (group, { threshold }, { i }) => {
  const [score, bar] = [scoreOf(group[i]), threshold ?? 0];
  const verdict = score > bar ? `over ${figure(bar)}, so it is imitated` : `not over ${figure(bar)}, so it is left out`;
  return [
    {
      title: 'Acceptance',
      lines: [`This episode scored ${figure(score)}, which is ${verdict}.`],
      value: Number(score > bar),
      weight: 1,
    },
  ];
};

const rosa: Explain<SetFunction & { weights?: number[] }> = (group, { weights = [1], ...f }, { i }) => {
  if (group.length < 2) {
    return [{ title: 'Set term', lines: ['A set of one has nothing to lose.'], value: 0, weight: 1 }];
  }
  const columns = weights.map((_, k) => group.map((episode) => rewardsOf(episode)[k]));
  const gains = columns.map((column) => marginalGains(column, f)[i]);
  const lines = columns
    .slice(0, LISTED)
    .map(
      (column, k) =>
        `Reward function ${k + 1} paid ${listed(column)}. Without this episode’s ${figure(column[i])}, their ${f.setFunction} falls by ${figure(gains[k])}.`,
    );
  const value = dot(weights, gains);
  const products = gains.slice(0, LISTED).map((gain, k) => `${figure(weights[k])} × ${operand(gain)}`);
  return [
    {
      title: 'Set term',
      lines: [...lines, `${products.join(' + ')}${gains.length > LISTED ? ' + …' : ''} = ${figure(value)}`],
      value,
      weight: 1,
    },
  ];
};

const ppo: Explain<{ gamma: number; lambda: number; whiten: boolean }> = (group, params, { i, t }) => {
  const { gamma, lambda } = params;
  const all = group.map((episode) => generalisedAdvantages(episode, params));
  const [{ reward, value = 0 }, next = 0, later = 0] = [group[i].steps[t], group[i].steps[t + 1]?.value, all[i][t + 1]];
  const delta = (reward ?? 0) + gamma * next - value;
  const own = delta + gamma * lambda * later;
  const whitened = params.whiten ? compared(own, all.flat(), WHITENING) : { lines: [], value: own };
  const lines = [
    `δ = r + γ · V′ − V = ${figure(reward ?? 0)} + ${figure(gamma)} × ${operand(next)} − ${operand(value)} = ${figure(delta)}`,
    `Â = δ + γλ · Â′ = ${figure(delta)} + ${figure(gamma * lambda)} × ${operand(later)} = ${figure(own)}`,
    ...(params.whiten ? [`It is whitened among all ${steps(all.flat().length)} here.`] : []),
    ...whitened.lines,
  ];
  return [{ title: 'GAE', lines, value: whitened.value, weight: 1 }];
};

/** By algorithm, in the order to offer them. Every episode of the group must have all of its rewards. */
export const EXPLANATIONS: Record<string, Explain<never>> = { grpo, gigpo, beacon, drgrpo: grpo, rloo, rft, rosa, ppo };

/** `A = 0.5 + 10 × (−0.02) = 0.3`. */
export function totalLine(workings: readonly Pick<Working, 'value' | 'weight'>[]): string {
  const parts = workings.map(({ value, weight }) =>
    weight === 1 ? operand(value) : `${figure(weight)} × ${operand(value)}`,
  );
  const total = figure(sum(workings.map(({ value, weight }) => value * weight)));
  return parts.length > 1 ? `A = ${parts.join(' + ')} = ${total}` : `A = ${total}`;
}
