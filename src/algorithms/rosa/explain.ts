import { dot } from '../../core/arrays.ts';
import { rewardsOf, type Trajectory } from '../../core/episode.ts';
import type { Cell, Line, Working } from '../credit/estimator.ts';
import { added, listed, LISTED, zeroTerm } from '../credit/explain.ts';
import { Figure, given, givenList, worked } from '../credit/figures.ts';
import { marginalGains, setValue, type SetFunction } from './set-functions.ts';

function definition({ setFunction, temperature, hitValues }: SetFunction): string {
  return {
    max: 'A set is worth its largest reward.',
    softmax: `A set is worth the mean of its rewards r, each weighted by exp(r ÷ ${temperature}).`,
    concave: `A set with 1, 2, … rewards above 0 is worth ${hitValues.join(', ')}, and no more after that.`,
  }[setFunction];
}

export function explain(
  group: readonly Trajectory[],
  { weights = [1], ...f }: SetFunction & { weights?: number[] },
  { i }: Cell,
): Working[] {
  if (group.length < 2) return [{ title: 'Set term', ...zeroTerm('A set of one has nothing to lose.'), weight: 1 }];
  const functions = weights.map((weight, k) => {
    const rewards = group.map((episode) => rewardsOf(episode)[k]);
    const paid = givenList(rewards);
    const [all, rest] = [paid, paid.toSpliced(i, 1)].map((set) => worked(set, (values) => setValue(values, f)));
    const gain = new Figure(marginalGains(rewards, f)[i], [all, rest], ([a, b]) => a - b);
    const lines = (): Line[] => [
      listed(`Reward function ${k + 1} paid`, paid),
      `with − without this episode = ${all} − ${rest.operand} = ${gain}`,
    ];
    return { share: given(weight), gain, lines };
  });
  const term = worked([...functions.map(({ share }) => share), ...functions.map(({ gain }) => gain)], (numbers) =>
    dot(numbers.slice(0, weights.length), numbers.slice(weights.length)),
  );
  function lines(): Line[] {
    const further = functions.slice(LISTED).flatMap((one) => one.lines());
    const whole = further.map((line) => (typeof line === 'string' ? line : `${line.brief} In order: ${line.whole}.`));
    const products = functions.map(({ share, gain }) => `${share} × ${gain.operand}`);
    return [
      definition(f),
      ...functions.slice(0, LISTED).flatMap((one) => one.lines()),
      ...(whole.length ? [{ brief: `There are ${weights.length} reward functions.`, whole: whole.join('\n') }] : []),
      added('weighted', products, term),
    ];
  }
  return [{ title: 'Set term', lines, term, weight: 1 }];
}
