/** Whether a file's answers are labels, which the model can choose among. */
import { groupBy } from '../../core/arrays.ts';
import { quote } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { identityOf, type Question, type QuestionSet } from '../questions/set.ts';
import { comparesAnswers, rewardsOf, tasksOf, type OwnTaskSettings } from './settings.ts';

/** By the settings' format. */
const MAX_LABELS = { 2: 100, 3: 1000 };
const MAX_LABEL_LENGTH = 60;
/** Fewer rows for each, and they are no labels but answers that happen to recur. */
const ROWS_PER_LABEL = 2;
const NAMED_LABELS = 5;

const NO_LABELS: string[] = [];

const shortAnswersOf = cachedFor(({ train }: QuestionSet): string[] => {
  const labels = [...groupBy(train, ({ answer }) => identityOf(answer)).values()].map(([{ answer }]) => answer);
  const recur = labels.length > 1 && labels.length <= train.length / ROWS_PER_LABEL;
  return recur && labels.every((label) => label.length <= MAX_LABEL_LENGTH && !label.includes('\n'))
    ? labels.sort()
    : NO_LABELS;
});

/** Of the training rows alone. */
export function labelsOf(chosen: OwnTaskSettings): string[] {
  const answers = shortAnswersOf(tasksOf(chosen));
  return answers.length <= MAX_LABELS[chosen.format] ? answers : NO_LABELS;
}

/** None where the model writes. A further reward, such as a length, changes nothing here. */
export function choicesOf(chosen: OwnTaskSettings): string[] {
  return chosen.choose && rewardsOf(chosen).some(comparesAnswers) ? labelsOf(chosen) : NO_LABELS;
}

const byIdentity = cachedFor(
  (labels: readonly string[]) => new Map(labels.toReversed().map((label) => [identityOf(label), label])),
);

export const labelAmong = (labels: readonly string[], text: string): string | undefined =>
  byIdentity(labels).get(identityOf(text));

/** Names the answers of these rows that the model is never offered. */
export function describeUnknownLabels(chosen: OwnTaskSettings, questions: readonly Question[]): string | undefined {
  const known = new Set(choicesOf(chosen).map(identityOf));
  const lost = questions.filter(
    ({ answer, accepted = [] }) => ![answer, ...accepted].some((some) => known.has(identityOf(some))),
  );
  if (known.size === 0 || lost.length === 0) return;
  const labels = [...new Set(lost.map(({ answer }) => answer))];
  const named = labels.slice(0, NAMED_LABELS).map((label) => quote(label));
  const rest = labels.length > NAMED_LABELS ? ` and ${labels.length - NAMED_LABELS} more` : '';
  return `Rows that count as failures, because no training row has their label (${named.join(', ')}${rest}): ${lost.length}.`;
}
