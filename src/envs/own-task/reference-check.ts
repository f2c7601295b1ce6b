/** Before training: whether each row's own answer earns the rewards that were chosen. */
import { groupBy } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { keyOf } from '../answers/final-answer.ts';
import type { Question } from '../questions/set.ts';
import { wordsOf } from '../../core/words.ts';
import { choicesOf } from './labels.ts';
import { markFor } from './rewards.ts';
import { comparesAnswers, rewardsOf, tasksOf, type OwnTaskSettings, type RewardName } from './settings.ts';

const REMEDIES: Partial<Record<RewardName, string>> = {
  length: 'Change env.minWords and env.maxWords',
  pattern: 'Change env.pattern',
  json: 'Change env.shape, or choose another reward',
};

async function earns(name: RewardName, question: Question, settings: OwnTaskSettings): Promise<boolean> {
  // A worked answer stands for its key, which must be found in it.
  const reply = comparesAnswers(name) ? keyOf(question.answer) : question.answer;
  if (comparesAnswers(name) && reply === question.answer) return true;
  return (await markFor(name, { reply, question, settings })).isMet;
}

/** Whether a reply could still earn every reward, by saying more than the answer does. */
function canBeEarned(name: RewardName, { answer }: Question, settings: OwnTaskSettings): boolean {
  if (comparesAnswers(name) || choicesOf(settings).length > 0) return false;
  const needsWholeAnswer = rewardsOf(settings).some((other) => other === 'exact' || other === 'contains');
  return !(name === 'length' && needsWholeAnswer && wordsOf(keyOf(answer)).length > settings.maxWords);
}

/** Refuses a row that no reply can win, and returns notes on answers that a reply must improve on. */
export async function checkReferences(settings: OwnTaskSettings): Promise<string[]> {
  const { source, train, heldOut } = tasksOf(settings);
  const answered = [...train, ...heldOut].filter(({ answer }) => answer).sort((a, b) => a.row - b.row);
  const byAnswer = [...groupBy(answered, ({ answer }) => answer).values()];
  const notes: string[] = [];
  // A judge and tests would cost calls, and need consent.
  for (const name of rewardsOf(settings).filter((some) => some !== 'judge' && some !== 'tests')) {
    const failing: Question[][] = [];
    for (const alike of byAnswer) if (!(await earns(name, alike[0], settings))) failing.push(alike);
    if (failing.length === 0) continue;
    const rows = failing.flat();
    const lost = rows.find((question) => !canBeEarned(name, question, settings));
    const { row, answer } = lost ?? rows[0];
    const others = rows.length > 1 ? `, nor do ${rows.length - 1} others` : '';
    const fault = `${source}, row ${row}: the answer ${quote(answer)} does not earn the reward ${name}${others}.`;
    if (!lost) {
      notes.push(`${fault} The warm start teaches these answers as they are.`);
      continue;
    }
    const writing = choicesOf(settings).length > 0 ? ', or let the model write its replies (env.choose=false)' : '';
    throw new InputError(`${fault} ${REMEDIES[name] ?? 'Mend the answer, or choose another reward'}${writing}.`);
  }
  return notes;
}
