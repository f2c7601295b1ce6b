/** Reads what a person typed as the move that they meant. An environment's own rules stay as strict as in training. */
import type { EnvSettings, Observation, StepResult } from '../../core/env.ts';
import { quizOf, type QuizSettings } from '../../envs/twenty-questions/index.ts';
import { click } from '../../envs/webshop/pages.ts';

export interface Refusal {
  reason: string;
  /** Moves to offer in its place. */
  near: string[];
}

/** These take an unlisted move as a wait or a loss, without a word of why. */
const LISTED_ONLY = ['bandit', 'maths', 'overcooked', 'passphrase', 'pistonball', 'sorting'];
const NEAR_QUESTIONS = 6;

export const plainly = (text: string): string => text.trim().toLowerCase().replace(/\s+/g, ' ');

const triplesOf = (text: string): Set<string> =>
  new Set([...plainly(text).matchAll(/(?=(.{3}))/g)].map(([, triple]) => triple));

/** By the share of their runs of three letters that they have in common. */
function nearest(text: string, candidates: readonly string[]): string[] {
  const wanted = triplesOf(text);
  const likeness = (candidate: string): number => {
    const own = triplesOf(candidate);
    return [...own].filter((triple) => wanted.has(triple)).length / (own.size + wanted.size);
  };
  return candidates.toSorted((a, b) => likeness(b) - likeness(a)).slice(0, NEAR_QUESTIONS);
}

function readQuestion(env: QuizSettings, question: string): string | Refusal {
  const quiz = quizOf(env);
  if (env.oracle === 'chat' || quiz.understand(question)) return question;
  return {
    reason: 'The table cannot answer that, so no question was used. These are the nearest that it can answer.',
    near: nearest(question, quiz.actions),
  };
}

export function readMove(env: EnvSettings, { actions, open }: Observation, typed: string): string | Refusal {
  const text = typed.trim();
  const plain = plainly(text);
  const listed = actions.find((action) => action === text) ?? actions.find((action) => plainly(action) === plain);
  if (listed !== undefined || actions.length === 0) return listed ?? text;
  if (env.name === 'twenty-questions') return readQuestion(env as QuizSettings, text);
  if (env.name === 'webshop') {
    if (/^(search|click) ?\[.+\]$/.test(plain)) return plain;
    return actions.includes(click(plain)) ? click(plain) : `search[${plain}]`;
  }
  if (env.name === 'scienceworld') return plain;
  if (open || !LISTED_ONLY.includes(env.name)) return text;
  const total = env.name === 'maths' && actions.find((action) => action.split(' ').at(-1) === plain);
  return total || { reason: 'That is not a possible move here, so no step was used. Choose one below.', near: actions };
}

export const stepLimitOf = (env: EnvSettings): number | undefined => (env as { maxSteps?: number }).maxSteps;

/** Undefined while the episode goes on. */
export function endingOf(env: EnvSettings, player: string, steps: number, last?: StepResult): string | undefined {
  if (!last?.done && !last?.truncated) return;
  const limit = stepLimitOf(env);
  if (last.success) return limit && steps > 1 ? `${player} won in ${steps} steps.` : `${player} won.`;
  if (!last.truncated) return `${player} lost.`;
  return limit ? `${player} lost: all ${limit} steps are used.` : `${player} lost: the time is up.`;
}
