/** Whether a file's answers are labels, which the model can choose among. */
import { groupBy } from '../../core/arrays.ts';
import { quote } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { identityOf, type Question, type QuestionSet } from '../questions/set.ts';
import { comparesAnswers, rewardsOf, tasksOf, type OwnTaskSettings } from './settings.ts';

const MAX_LABELS = 100;
const MAX_LABEL_LENGTH = 60;
/** Fewer rows for each, and they are no labels but answers that happen to recur. */
const ROWS_PER_LABEL = 2;
const NAMED_LABELS = 5;

/** Of the training rows alone. */
export const labelsOf = cachedFor(({ train }: QuestionSet): string[] => {
  const labels = [...groupBy(train, ({ answer }) => identityOf(answer)).values()].map(([{ answer }]) => answer);
  const areFew = labels.length > 1 && labels.length <= Math.min(MAX_LABELS, train.length / ROWS_PER_LABEL);
  return areFew && labels.every((label) => label.length <= MAX_LABEL_LENGTH && !label.includes('\n'))
    ? labels.sort()
    : [];
});

/** None where the model writes. A further reward, such as a length, changes nothing here. */
export function choicesOf(chosen: OwnTaskSettings): string[] {
  return chosen.choose && rewardsOf(chosen).some(comparesAnswers) ? labelsOf(tasksOf(chosen)) : [];
}

export const labelAmong = (labels: readonly string[], text: string): string | undefined =>
  labels.find((label) => identityOf(label) === identityOf(text));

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
