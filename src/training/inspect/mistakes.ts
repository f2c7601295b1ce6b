/** What a model replied to each held-out row, and where it goes wrong. */
import Papa from 'papaparse';
import { groupBy, mean } from '../../core/arrays.ts';
import type { Episode } from '../../core/episode.ts';
import { identityOf, type Question } from '../../envs/questions/set.ts';

export interface Attempt {
  prompt: string;
  /** Empty where the task has no written answer. */
  expected: string;
  /** An episode of several steps has a line for each. */
  reply: string;
  success: boolean;
}

export const attemptOf = ({ task, intro, steps, success }: Episode): Attempt => ({
  prompt: intro,
  expected: (task as Partial<Question>).answer ?? '',
  reply: steps.map(({ action }) => action).join('\n'),
  success,
});

/** A cell that a spreadsheet would take for a formula gets an apostrophe. A plain number needs none. */
const FORMULA = /^(?![-+]?\d+([.,]\d+)?$)[=+\-@\t\r]/;

export function attemptsCsv(attempts: readonly Attempt[]): string {
  const columns = ['prompt', 'expected', 'reply', 'success'];
  return `${Papa.unparse([...attempts], { columns, newline: '\n', escapeFormulae: FORMULA })}\n`;
}

/** The worst first. */
export function successByLabel(attempts: readonly Attempt[]): { label: string; rows: number; success: number }[] {
  return [...groupBy(attempts, ({ expected }) => identityOf(expected)).values()]
    .map((own) => ({
      label: own[0].expected,
      rows: own.length,
      success: mean(own.map(({ success }) => Number(success))),
    }))
    .sort((a, b) => a.success - b.success || b.rows - a.rows);
}

/** The commonest first. A row that had the right label and missed another reward is no confusion. */
export function confusionsIn(attempts: readonly Attempt[]): { expected: string; reply: string; rows: number }[] {
  const wrong = attempts.filter(
    ({ expected, reply, success }) => !success && identityOf(expected) !== identityOf(reply),
  );
  return [...groupBy(wrong, ({ expected, reply }) => JSON.stringify([expected, reply].map(identityOf))).values()]
    .map(([{ expected, reply }, ...others]) => ({ expected, reply, rows: 1 + others.length }))
    .sort((a, b) => b.rows - a.rows);
}
