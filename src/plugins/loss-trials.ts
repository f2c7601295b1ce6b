/** Tries a loss on the minibatches that training will sooner or later give it. */
import type { ScoredAction } from '../algorithms/update/own-loss.ts';
import { range } from '../core/arrays.ts';
import { Random } from '../core/random.ts';
import type { Plugin } from './plugin.ts';
import { PluginError } from './sandbox.ts';

/** One group, with wins and losses. Each episode has two actions. */
function minibatch(tokens: number, advantages: number[]): ScoredAction[] {
  const random = new Random('loss trial');
  return advantages.flatMap((advantage, episode) =>
    range(2).map((step) => {
      const logprobs = range(tokens).map(() => -0.1 - random.uniform());
      const entropies = logprobs.map(() => 0.1 + random.uniform());
      const vectors = { logprobs, oldLogprobs: logprobs, referenceLogprobs: logprobs, entropies };
      return { ...vectors, tokens: range(tokens), advantage, group: '0', episode, step };
    }),
  );
}

const MIXED = [1.5, -0.25, -0.5, -1];

const CASES: [where: string, actions: ScoredAction[]][] = [
  ['', minibatch(3, MIXED)],
  ['It fails on a group in which every advantage is 0, as is common in training: ', minibatch(3, [0, 0, 0, 0])],
  ['It fails on actions of one token, as are common in training: ', minibatch(1, MIXED)],
];

/** Throws the first fault. */
export async function tryLoss(plugin: Plugin, name: string): Promise<void> {
  for (const [where, actions] of CASES) {
    try {
      await plugin.loss.evaluate(actions);
    } catch (error) {
      throw error instanceof PluginError ? new PluginError(name, where + error.problem, error.line) : error;
    }
  }
}
