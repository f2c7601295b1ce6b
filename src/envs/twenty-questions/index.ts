import { z } from 'zod';
import { range } from '../../core/arrays.ts';
import type { CompactView, Environment, Player, Split } from '../../core/env.ts';
import { memoised } from '../../core/memo.ts';
import { deriveSeed, type Random } from '../../core/random.ts';
import { integer, word } from '../../core/settings.ts';
import { BUILT_IN } from './built-in.ts';
import { chatOracle, Quiz, readReply, revealing, TwentyQuestionsEnv, type Secret } from './game.ts';
import { keyOf, LIMITS, tableSchema, withBestQuestions } from './table.ts';

const settings = z.strictObject({
  name: z.literal('twenty-questions'),
  objects: integer([0, LIMITS.objects], 0, 'Objects', 'How many to play with, spread over the table. 0 takes all.'),
  questions: integer(
    [0, LIMITS.questions],
    0,
    'Questions',
    'How many to play with: those that best tell the objects apart. 0 takes all.',
  ),
  maxSteps: integer([1, 100], 20, 'Question limit', 'A guess counts as a question.'),
  oracle: word(['table', 'chat']).default('table').meta({
    title: 'Oracle',
    description: 'Who answers a question that is not in the table: nobody, which counts as no, or the chat model.',
  }),
  /** A person's own, in place of the built-in one. */
  table: tableSchema.optional(),
});
export type QuizSettings = z.infer<typeof settings>;

/** A batch's environments share their settings, and so one index of the table. */
const quizzes = new WeakMap<QuizSettings, Quiz>();

export function quizOf(chosen: QuizSettings): Quiz {
  if (!quizzes.has(chosen)) {
    const { objects, questions, answers } = chosen.table ?? BUILT_IN;
    const count = Math.min(chosen.objects || Infinity, objects.length);
    const spread = (all: string[]): string[] => range(count).map((i) => all[Math.floor((i * all.length) / count)]);
    const table = { objects: spread(objects), questions, answers: spread(answers) };
    quizzes.set(chosen, new Quiz(chosen.questions ? withBestQuestions(table, chosen.questions) : table));
  }
  return quizzes.get(chosen)!;
}

/** It knows the table, as a person knows the world, and asks what splits the candidates most evenly. */
function scriptedPlayer(random: Random, chosen: QuizSettings): Player {
  const quiz = quizOf(chosen);
  const { questions, answers } = quiz.table;
  let candidates = quiz.everything;
  return ({ text }) => {
    const reply = readReply(text);
    if (reply) candidates = quiz.narrow(candidates, reply.question, reply.yes);
    const smallerSides = questions.map((_, column) => {
      const yeses = candidates.filter((object) => answers[object][column] === '1').length;
      return Math.min(yeses, candidates.length - yeses);
    });
    const best = Math.max(...smallerSides);
    // A guess also splits off one candidate, and may win.
    return best > 1 ? questions[smallerSides.indexOf(best)] : quiz.guesses[random.pick(candidates)];
  };
}

/** A closed world: both splits have every object. Training draws them, and evaluation takes them in turn. */
function task(chosen: QuizSettings, split: Split, seed: number): Secret {
  const count = quizOf(chosen).table.objects.length;
  return { kind: 'guess', object: (split === 'train' ? deriveSeed('secret', seed) : seed) % count };
}

const wordFor = (question: string): string => keyOf(question).replaceAll(' ', '_');

/** A question is one word, and so is a question with its answer. The secret, once it is out, has the word of its guess. */
function view(chosen: QuizSettings): CompactView {
  const { actions, table, guesses } = quizOf(chosen);
  function observation(text: string): string {
    const reply = readReply(text);
    if (!reply) return 'questions';
    const { question, yes, revealed } = reply;
    if (yes && guesses.includes(question)) return wordFor(question);
    const answer = `${wordFor(question)}:${yes ? 'yes' : 'no'}`;
    return revealed ? `${answer} ${wordFor(guesses[table.objects.indexOf(revealed)])}` : answer;
  }
  const replies = [
    ...table.questions.flatMap((question) => [`${question} Yes.`, `${question} No.`]),
    ...guesses.map((guess) => `${guess} No.`),
  ];
  const sentences = new Map([
    ...table.questions.map((question): [string, string] => [wordFor(question), question]),
    ...replies.map((text): [string, string] => [observation(text), text]),
    ...guesses.map((guess, i): [string, string] => [wordFor(guess), revealing(table.objects[i])]),
  ]);
  return {
    words: ['questions', ...actions.map(wordFor), ...replies.map(observation)],
    observation: memoised(observation),
    inWords: (words) =>
      words
        .split(' ')
        .map((one) => sentences.get(one) ?? one)
        .join(' '),
    actions: (offered) => offered.map(wordFor),
  };
}

export const twentyQuestions: Environment<QuizSettings, Secret> = {
  name: 'twenty-questions',
  settings,
  task,
  create: (chosen, chat) =>
    new TwentyQuestionsEnv(
      quizOf(chosen),
      chosen.maxSteps,
      chosen.oracle === 'chat' ? chat && chatOracle(chat) : undefined,
    ),
  needsChat: ({ oracle }) => oracle === 'chat',
  briefing: ({ maxSteps }) =>
    `Find the secret object with at most ${maxSteps} yes-or-no questions, one at a time. To guess it, ask "Is it the OBJECT?"`,
  scriptedPlayer,
  view,
  scoring: ({ maxSteps }) => ({ floor: -maxSteps, weights: [1] }),
  content: ['table'],
  describe: ({ table }) =>
    table &&
    [
      `The table has ${table.objects.length} objects and ${table.questions.length} questions.`,
      ...(table.notes ?? []),
    ].join(' '),
};
