/** Calls a plugin's loss on a minibatch, and differentiates it. */
import type { LossValue, ScoredAction } from '../algorithms/update/own-loss.ts';
import { Vector } from './vectors.ts';

type PerToken = 'logprobs' | 'oldLogprobs' | 'referenceLogprobs' | 'entropies';
export type Action = Omit<ScoredAction, PerToken> & Record<PerToken, Vector>;

const MAX_METRICS = 16;

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** One that is NaN or undefined was not measured. */
function metricValues(metrics: unknown = {}): LossValue['metrics'] {
  if (!isPlainObject(metrics) || Object.keys(metrics).length > MAX_METRICS) {
    throw new Error(`Give metrics as an object of up to ${MAX_METRICS} numbers, such as { ratio: 1 }.`);
  }
  const measured = Object.entries(metrics).flatMap(([name, given = NaN]) => {
    const value = given instanceof Vector && given.length === 1 ? given.values[0] : given;
    if (typeof value !== 'number') throw new Error(`The metric ${name} is not one number. Take its mean().`);
    return Number.isFinite(value) ? [[name, value]] : [];
  });
  return Object.fromEntries(measured);
}

export function evaluateLoss(loss: (actions: Action[]) => unknown, scored: readonly ScoredAction[]): LossValue {
  let metrics: unknown;
  const inputs = scored.map(({ logprobs }) => logprobs);
  const { value, gradients } = Vector.differentiate(inputs, (vectors) => {
    const actions = scored.map((action, i) => ({
      logprobs: vectors[i],
      oldLogprobs: new Vector(action.oldLogprobs),
      referenceLogprobs: (action.referenceLogprobs && new Vector(action.referenceLogprobs))!,
      entropies: new Vector(action.entropies),
      tokens: action.tokens,
      advantage: action.advantage,
      group: action.group,
      episode: action.episode,
      step: action.step,
    }));
    const result = loss(actions);
    if (result instanceof Promise) throw new Error('It returned a promise. Remove `async`.');
    if (!isPlainObject(result)) return result;
    if (!('loss' in result)) throw new Error('loss returned an object with no `loss`. Return { loss, metrics }.');
    metrics = result.metrics;
    return result.loss;
  });
  return { loss: value, gradients, metrics: metricValues(metrics) };
}
