import { z } from 'zod';
import { groupBy, sum } from '../../core/arrays.ts';
import { quote } from '../../core/errors.ts';

/** These keep a config with its table under the limit of 1 MB. */
export const LIMITS = { objects: 1500, questions: 300, objectLength: 60, questionLength: 120 };

/** What two texts must share to be the same question or name: case, spacing and closing punctuation do not count. */
export function keyOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[\s_]+/g, ' ')
    .replace(/[ ?.!]{1,20}$/, '')
    .trim();
}

function names(what: string, least: number, most: number, length: number): z.ZodType<string[]> {
  const name = z
    .string(`write the ${what} as text`)
    .max(length, `shorten it to ${length} characters`)
    .refine((text) => keyOf(text) && !/\p{Cc}/u.test(text), `write the ${what} as one line of text`);
  return z
    .array(name)
    .min(least, `give at least ${least}`)
    .max(most, `give at most ${most}`)
    .superRefine((all, context) => {
      const keys = all.map(keyOf);
      const repeated = all.find((_, i) => keys.indexOf(keys[i]) < i);
      if (repeated) context.addIssue(`the ${what} ${quote(repeated)} is there twice. Remove or rename one`);
    });
}

export const tableSchema = z
  .strictObject({
    objects: names('object', 2, LIMITS.objects, LIMITS.objectLength),
    questions: names('question', 1, LIMITS.questions, LIMITS.questionLength),
    /** For each object, a digit per question: 1 for yes and 0 for no. */
    answers: z.array(z.string().regex(/^[01]*$/, 'use the digits 0 and 1')),
    /** What the reader left out. */
    notes: z.array(z.string()).optional(),
  })
  .refine(
    ({ objects, questions, answers }) =>
      answers.length === objects.length && answers.every(({ length }) => length === questions.length),
    'answers needs a row for each object, with a digit for each question',
  );
export type Table = z.infer<typeof tableSchema>;

/** Takes each time the question that leaves the fewest pairs of objects with the same answers. */
export function withBestQuestions(table: Table, count: number): Table {
  if (count >= table.questions.length) return table;
  const left = [...table.questions.keys()];
  const questions: string[] = [];
  let answers = table.objects.map(() => '');
  const extended = (column: number): string[] => answers.map((row, i) => row + table.answers[i][column]);
  while (questions.length < count) {
    const pairs = left.map((column) =>
      sum([...groupBy(extended(column), String).values()].map(({ length }) => length ** 2)),
    );
    const [best] = left.splice(pairs.indexOf(Math.min(...pairs)), 1);
    answers = extended(best);
    questions.push(table.questions[best]);
  }
  return { ...table, questions, answers };
}

/** Over the objects and questions that both tables have, by their wording. */
export function agreement(a: Table, b: Table): { objects: number; questions: number; cells: Record<string, number> } {
  const overlap = (ours: string[], theirs: string[]): number[][] =>
    ours.map((text, i) => [i, theirs.map(keyOf).indexOf(keyOf(text))]).filter(([, j]) => j >= 0);
  const rows = overlap(a.objects, b.objects);
  const columns = overlap(a.questions, b.questions);
  const cells: Record<string, number> = { '11': 0, '10': 0, '01': 0, '00': 0 };
  for (const [i, j] of rows) for (const [p, q] of columns) cells[a.answers[i][p] + b.answers[j][q]]++;
  return { objects: rows.length, questions: columns.length, cells };
}
