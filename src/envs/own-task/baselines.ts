/** What a person could have had without a language model. Both baselines learn from every training row. */
import { greatest, maxIndex, rollup } from 'd3-array';
import { groupBy, sum } from '../../core/arrays.ts';
import type { Baselines } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { wordsOf } from '../../core/words.ts';
import { identityOf, spreadOver, textOf, type Question } from '../questions/set.ts';

const MAX_TERMS = 20_000;
const PASSES = 20;
const LEARNING_RATE = 2;
/** In products of a term and a label, which keeps a large file to a few seconds. */
const MAX_WORK = 2e9;
const MAX_NEIGHBOURS = 20_000;

/** The weight of each term that a text has. */
type Vector = [term: number, weight: number][];

const termsOf = (text: string): string[] => (text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap(wordsOf);

const countsOf = <T>(items: readonly T[]): Map<T, number> =>
  rollup(
    items,
    ({ length }) => length,
    (item) => item,
  );

/** TF-IDF, scaled to length 1. */
function vectoriser(texts: readonly string[]): { size: number; vectorOf(text: string): Vector } {
  const holders = [...countsOf(texts.flatMap((text) => [...new Set(termsOf(text))]))].sort((a, b) => b[1] - a[1]);
  const terms = new Map(
    holders
      .slice(0, MAX_TERMS)
      .map(([term, count], id) => [term, { id, rarity: 1 + Math.log((1 + texts.length) / (1 + count)) }]),
  );
  function vectorOf(text: string): Vector {
    const known = countsOf(termsOf(text).flatMap((term) => terms.get(term) ?? []));
    const vector: Vector = [...known].map(([{ id, rarity }, count]) => [id, rarity * (1 + Math.log(count))]);
    const length = Math.sqrt(sum(vector.map(([, weight]) => weight ** 2)));
    return vector.map(([id, weight]) => [id, weight / length]);
  }
  return { size: terms.size, vectorOf };
}

/** Multinomial, by stochastic gradient descent. The last term is a bias. */
function logisticRegression(rows: readonly Question[], labels: readonly string[]): (text: string) => string {
  const { size, vectorOf } = vectoriser(rows.map(textOf));
  const withBias = (text: string): Vector => [...vectorOf(text), [size, 0.3]];
  const places = new Map(labels.map((label, i) => [identityOf(label), i]));
  const examples = rows.map((row) => ({ vector: withBias(textOf(row)), label: places.get(identityOf(row.answer))! }));
  const count = labels.length;
  const weights = new Float32Array((size + 1) * count);
  function logitsOf(vector: Vector): Float32Array {
    const logits = new Float32Array(count);
    for (const [term, weight] of vector) {
      for (let k = 0; k < count; k++) logits[k] += weight * weights[term * count + k];
    }
    return logits;
  }

  const work = 2 * count * sum(examples.map(({ vector }) => vector.length));
  const steps = Math.ceil(examples.length * Math.min(PASSES, MAX_WORK / work));
  const order = new Random('baseline').shuffled(examples);
  for (let step = 0; step < steps; step++) {
    const { vector, label } = order[step % order.length];
    const logits = logitsOf(vector);
    const top = logits[maxIndex(logits)];
    const odds = logits.map((logit) => Math.exp(logit - top));
    const total = sum(odds);
    const errors = odds.map((own, k) => (own / total - Number(k === label)) * LEARNING_RATE * (1 - step / steps));
    for (const [term, weight] of vector) {
      for (let k = 0; k < count; k++) weights[term * count + k] -= weight * errors[k];
    }
  }
  return (text) => labels[maxIndex(logitsOf(withBias(text)))];
}

function nearestRow(all: readonly Question[]): (text: string) => string {
  const rows = spreadOver(all, MAX_NEIGHBOURS);
  const { vectorOf } = vectoriser(rows.map(textOf));
  const entries = rows.flatMap((row, i) => vectorOf(textOf(row)).map(([term, weight]) => ({ term, weight, row: i })));
  const byTerm = groupBy(entries, ({ term }) => term);
  return (text) => {
    const cosines = new Float32Array(rows.length);
    for (const [term, own] of vectorOf(text)) {
      for (const { row, weight } of byTerm.get(term)!) cosines[row] += own * weight;
    }
    return rows[maxIndex(cosines)].answer;
  };
}

export function baselinesOf(rows: readonly Question[], labels: readonly string[]): Baselines<(text: string) => string> {
  const [{ answer }] = greatest(groupBy(rows, (row) => identityOf(row.answer)).values(), ({ length }) => length)!;
  return {
    commonest: () => answer,
    wordCounts: labels.length > 0 ? logisticRegression(rows, labels) : nearestRow(rows),
  };
}
