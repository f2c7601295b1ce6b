/** The sentences that methods' `explain` functions share. Tests hold each result to its estimator's, and redo each line. */
import { groupBy, mean, sum } from '../../core/arrays.ts';
import { scoreOf, type PerStep, type Trajectory } from '../../core/episode.ts';
import type { Pooling } from '../update/settings.ts';
import type { Cell, Line, Working } from './estimator.ts';
import { given, givenList, worked, type Figure } from './figures.ts';
import { centre, centringOf, divisor, penaltyOf, type Centring, type PoolKey } from './pools.ts';

type Part = Pick<Working, 'lines' | 'term' | 'pool' | 'reason'>;

export const LISTED = 12;
const ADDED = 4;

/** A term of 0, for the reason in `sentence`. The figures that were worked out on the way must still be true. */
export function zeroTerm(sentence: string, ...onTheWay: Figure[]): Part {
  return { lines: () => [sentence], term: worked(onTheWay, () => 0) };
}

/** A long list is tallied, from the largest value down, and given in its order on request. */
export function listed(opening: string, figures: readonly Figure[]): Line {
  const whole = figures.join(', ');
  if (figures.length <= LISTED) return `${opening} ${whole}.`;
  const falling = figures.toSorted((a, b) => b.value - a.value);
  const tallies = [...groupBy(falling, String)];
  const more = sum(tallies.slice(LISTED).map(([, { length }]) => length));
  const shown = tallies.slice(0, LISTED).map(([text, { length }]) => (length > 1 ? `${text} (${length}×)` : text));
  return { brief: `${opening} ${shown.join(', ')}${more ? ` and ${more} more` : ''}.`, whole };
}

/** A long sum is cut short, and given whole on request. */
export function added(name: string, addends: readonly string[], result: Figure): Line {
  const line = (shown: readonly string[]): string => `${name} = ${shown.join(' + ')} = ${result}`;
  return addends.length <= ADDED
    ? line(addends)
    : { brief: line([...addends.slice(0, ADDED), '…']), whole: line(addends) };
}

/** The difference from the mean, scaled. */
function scaled(own: Figure, pool: readonly Figure[], average: Figure, { scaling, epsilon }: Centring): Part {
  const count = pool.length;
  const difference = (): string => `${own} − ${average.operand}`;
  if (scaling === 'none') {
    const term = worked([own, average], ([x, m]) => x - m);
    return { term, lines: () => [`${difference()} = ${term}`] };
  }
  if (scaling === 'leaveOneOut') {
    const term = worked([own, average], ([x, m]) => ((x - m) * count) / (count - 1));
    const reason = 'The factor takes its own value out of the mean.';
    return { term, lines: () => [reason, `(${difference()}) × ${count} ÷ ${count - 1} = ${term}`] };
  }
  const tiny = given(epsilon);
  const squares = worked([average, ...pool], ([m, ...values]) => sum(values.map((value) => (value - m) ** 2)));
  const spread = worked([squares, tiny], ([s, e]) => divisor(s / (count - 1), count, { scaling, epsilon: e }));
  const term = worked([own, average, spread], ([x, m, s]) => (x - m) / s);
  return {
    term,
    lines: () => [
      `Their squared distances from the mean add up to ${squares}.`,
      `sd = √(${squares} ÷ ${count - 1}${scaling === 'whiten' ? ` + ${tiny})` : `) + ${tiny}`} = ${spread}`,
      `(${difference()}) ÷ ${spread} = ${term}`,
    ],
  };
}

/** The caller lists the pool just before these lines. */
export function compared(own: Figure, pool: readonly Figure[], centring: Centring): Part {
  const values = pool.map(({ value }) => value);
  if (centre(values, centring).every((value) => value === 0)) {
    return zeroTerm(`${pool.length > 1 ? 'They are all equal' : 'It is alone there'}, so the term is 0.`, own);
  }
  const total = worked(pool, sum);
  const average = worked([total], ([all]) => all / pool.length);
  const { term, lines } = scaled(own, pool, average, centring);
  return {
    term,
    lines: () => [
      `These ${pool.length} values add up to ${total}.`,
      `mean = ${total} ÷ ${pool.length} = ${average}`,
      ...lines(),
    ],
  };
}

/** A value less the penalty for `invalid` of `count` actions. */
function penalised(value: Figure, { invalidPenalty }: Pooling, invalid: number, count = 1): Part {
  if (!invalid || !invalidPenalty) return { term: value, lines: () => [] };
  const penalty = given(invalidPenalty);
  const term = worked([value, penalty], ([x, p]) => x - (p * invalid) / count);
  const [which, share] =
    count === 1
      ? ['The action was', '']
      : [`Of its ${count} actions, ${invalid} ${invalid === 1 ? 'was' : 'were'}`, ` × ${invalid} ÷ ${count}`];
  return { term, lines: () => [`${which} invalid, which costs a penalty.`, `${value} − ${penalty}${share} = ${term}`] };
}

/** The reference code takes μ = 0 and sd = 1. */
function loneScore(own: Figure, centring: Centring): Part {
  const scale = given(divisor(1, 1, centring));
  const term = worked([own, scale], ([x, s]) => x / s);
  return { term, lines: () => ['A lone score is compared with 0.', `${own} ÷ ${scale} = ${term}`] };
}

export function episodeWorking(group: readonly Trajectory[], pooling: Pooling, { i, t }: Cell): Working {
  const bySteps = pooling.statsOver === 'steps';
  const lengths = group.map(({ steps }) => steps.length);
  const invalid = group.map(({ steps }) => steps.filter((step) => penaltyOf(step, pooling)).length);
  const hasPenalty = invalid.some(Boolean);
  const score = given(scoreOf(group[i]));
  const scores = givenList(group.map(scoreOf), score);
  const own = bySteps
    ? penalised(score, pooling, Number(group[i].steps[t].valid === false))
    : penalised(score, pooling, invalid[i], lengths[i]);
  const stepValues = group.map(({ steps }, j) => steps.map((step) => scores[j].value - penaltyOf(step, pooling)));
  const isPlain = !bySteps && !hasPenalty;
  const pool = isPlain ? scores : givenList(bySteps ? stepValues.flat() : stepValues.map(mean), own.term);
  const centring = centringOf(pooling);
  const { lines, term } = pool.length === 1 ? loneScore(own.term, centring) : compared(own.term, pool, centring);
  const penalty = `A penalty of ${given(pooling.invalidPenalty)} comes off each invalid step.`;
  const subject = `its episode’s score${hasPenalty ? ', less any penalty,' : ''}`;
  const counting = bySteps ? 'With a score for every step' : 'With the mean over each episode’s steps';
  return {
    title: 'Episode term',
    lines: () => [
      `This episode scored ${score}.`,
      ...own.lines(),
      listed('The group scored', scores),
      ...(isPlain ? [] : [listed('The episodes’ lengths are', givenList(lengths))]),
      ...(hasPenalty ? [listed('Their invalid actions number', givenList(invalid)), penalty] : []),
      ...(isPlain ? [] : [listed(`${counting}, that makes`, pool)]),
      ...lines(),
    ],
    term,
    weight: 1,
    reason: pool.length > 1 ? `${subject} is ${term.value > 0 ? 'above' : 'below'} the group’s mean` : undefined,
  };
}

/** `own` is the cell's entry in `values`. */
export function pooled(
  group: readonly Trajectory[],
  { own, values, keys }: { own: Figure; values: PerStep; keys: PoolKey[][] },
  pooling: Pooling,
  { i, t }: Cell,
  members: string,
): Part {
  if (keys[i][t] === undefined) return zeroTerm('Its segment was never finished, so the term is 0.', own);
  const penaltyAt = (cell: Cell): number => penaltyOf(group[cell.i].steps[cell.t], pooling);
  const pool = keys.flatMap((row, j) => row.flatMap((key, u) => (key === keys[i][t] ? { i: j, t: u } : [])));
  const net = penalised(own, pooling, Number(group[i].steps[t].valid === false));
  const figures = givenList(
    pool.map((cell) => values[cell.i][cell.t] - penaltyAt(cell)),
    net.term,
  );
  const { lines, term } = compared(net.term, figures, centringOf(pooling));
  const less = pool.some(penaltyAt) ? `, less ${given(pooling.invalidPenalty)} where invalid,` : '';
  return {
    lines: () => [...net.lines(), listed(`The steps ${members}${less} have`, figures), ...lines()],
    term,
    pool,
    reason: `it does ${term.value > 0 ? 'better' : 'worse'} than the mean of the steps ${members}`,
  };
}

export const stepCount = (count: number): string => (count === 1 ? '1 step' : `${count} steps`);

export interface Explanation {
  workings: (Omit<Working, 'lines' | 'term'> & { lines: Line[]; value: number })[];
  /** `A = 0.5 + 10 × (−0.02) = 0.3`. */
  total: string;
}

/** Adds up the terms, and prints every line with the digits that the total needs. */
export function writtenOut(workings: readonly Working[]): Explanation {
  const weights = workings.map(({ weight }) => given(weight));
  const total = worked([...workings.map(({ term }) => term), ...weights], (numbers) =>
    sum(workings.map((_, k) => numbers[k] * numbers[workings.length + k])),
  );
  total.settle();
  const parts = workings.map(({ term, weight }, k) => `${weight === 1 ? '' : `${weights[k]} × `}${term.operand}`);
  return {
    workings: workings.map(({ lines, term, ...rest }) => ({ ...rest, lines: lines(), value: term.value })),
    total: parts.length > 1 ? `A = ${parts.join(' + ')} = ${total}` : `A = ${total}`,
  };
}
