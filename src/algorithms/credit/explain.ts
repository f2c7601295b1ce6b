/** The sentences that methods' `explain` functions share. A test holds each result to its estimator's. */
import { groupBy, mean, sum, variance } from '../../core/arrays.ts';
import { scoreOf, type PerStep, type Trajectory } from '../../core/episode.ts';
import { figure } from '../../core/format.ts';
import type { Pooling } from '../update/settings.ts';
import type { Cell, Working } from './estimator.ts';
import { centre, centringOf, divisor, penaltyOf, type Centring, type PoolKey } from './pools.ts';

type Part = Pick<Working, 'lines' | 'value' | 'pool'>;

export const LISTED = 12;

/** A long list is tallied, from the largest value down. */
export function listed(values: readonly number[]): string {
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

export const operand = (value: number): string => (value < 0 ? `(${figure(value)})` : figure(value));

export function compared(own: number, pool: readonly number[], centring: Centring): Part {
  if (centre(pool, centring).every((value) => value === 0)) {
    return {
      lines: [pool.length > 1 ? 'They are all equal, so the term is 0.' : 'It is alone there, so the term is 0.'],
      value: 0,
    };
  }
  const average = mean(pool);
  const scale = divisor(variance(pool), pool.length, centring);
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

export function episodeWorking(group: readonly Trajectory[], pooling: Pooling, { i, t }: Cell): Working {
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

export function pooled(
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

export const stepCount = (count: number): string => (count === 1 ? '1 step' : `${count} steps`);

/** `A = 0.5 + 10 × (−0.02) = 0.3`. */
export function totalLine(workings: readonly Pick<Working, 'value' | 'weight'>[]): string {
  const parts = workings.map(({ value, weight }) =>
    weight === 1 ? operand(value) : `${figure(weight)} × ${operand(value)}`,
  );
  const total = figure(sum(workings.map(({ value, weight }) => value * weight)));
  return parts.length > 1 ? `A = ${parts.join(' + ')} = ${total}` : `A = ${total}`;
}
