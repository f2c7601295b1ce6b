/** Problems from a file such as GSM8K's or MATH-500's. Answers are written, and checked by meaning. */
import type { CompactView } from '../../core/env.ts';
import { cachedFor } from '../../core/memo.ts';
import { QuestionEnv } from '../questions/game.ts';
import { textOf, type QuestionSet } from '../questions/set.ts';
import { pieceView } from '../questions/word-pieces.ts';

export const PROBLEM_BRIEFING = 'Solve the problem. End with the answer in \\boxed{}.';

export function problemEnv(): QuestionEnv {
  return new QuestionEnv({
    choices: [],
    weights: [1],
    async mark({ answer }, reply) {
      const success = (await import('../questions/same-answer.ts')).sameAnswer(reply, answer);
      return {
        text: success ? 'That is right.' : `That is wrong: it is ${answer}.`,
        rewards: [Number(success)],
        success,
      };
    },
  });
}

export const problemView = cachedFor(({ train }: QuestionSet): CompactView =>
  pieceView(
    train.map(textOf),
    train.map(({ answer }) => answer),
  ),
);
