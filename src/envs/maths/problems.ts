/** Problems from a file such as GSM8K's or MATH-500's. Answers are written, and checked by meaning. */
import { cachedFor } from '../../core/memo.ts';
import { QuestionEnv } from '../questions/game.ts';
import { rowTextsOf } from '../questions/row-texts.ts';
import { textOf, type QuestionSet } from '../questions/set.ts';

export const PROBLEM_BRIEFING = 'Solve the problem. End with the answer in \\boxed{}.';

export function problemEnv(): QuestionEnv {
  return new QuestionEnv({
    choices: [],
    weights: [1],
    async mark(problem, reply) {
      const { answer, accepted = [] } = problem;
      const { sameValue } = await import('../answers/same-value.ts');
      const success = [answer, ...accepted].some((reference) => sameValue(reply, reference, textOf(problem)));
      return {
        text: success ? 'That is right.' : `That is wrong: it is ${answer}.`,
        rewards: [Number(success)],
        success,
      };
    },
  });
}

export const problemTexts = cachedFor((set: QuestionSet) => rowTextsOf(set));
