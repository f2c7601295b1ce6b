/** EnvRL's two tasks, made from the tokens of an episode: `<s> task <act> action observation <act> action …`. */
import { range } from '../../core/arrays.ts';
import type { Sequence } from '../../core/episode.ts';
import type { Row, Target } from '../../core/learner.ts';
import { START } from '../../models/tokenizer.ts';

/** State prediction: each observation after its action, with the `<act>` that ends it. */
export function observationTargets({ replies }: Sequence): Target[] {
  return replies.slice(1).flatMap(({ start }, t) => {
    const { end } = replies[t];
    return range(start - end).map((offset) => ({ position: end + offset }));
  });
}

/**
 * Inverse dynamics: the same episode with each observation before the action that caused it, as
 * `<s> task observation <s> action observation <s> action …`. With `<act>` there, it would teach the policy to expect
 * hindsight. An observation loses the words that it shares with its action, or the task would be copying.
 */
export function inverseRow({ tokens, replies }: Sequence): Row {
  const row = { tokens: tokens.slice(0, replies[0].start - 1), targets: [] as Target[] };
  replies.slice(0, -1).forEach(({ start, end, targets }, t) => {
    const action = tokens.slice(start, end);
    const observation = tokens.slice(end, replies[t + 1].start - 1);
    row.tokens.push(...observation.filter((token) => !action.includes(token)), START);
    const shift = row.tokens.length - start;
    row.targets.push(...targets.map(({ position, allowed }) => ({ position: position + shift, allowed })));
    row.tokens.push(...action);
  });
  return row;
}
