/** A team that does maths. The problem and each speech are one line, so that a tiny model's view can tell them apart. */
import type { CompactView, Env, Task } from '../../core/env.ts';
import { SpeakingTeam } from '../speaking-team.ts';

const MAX_SPEECH = 1000;

/** A listed answer as it is, or else the last number, in the first style. */
function answerIn(speech: string, actions: readonly string[]): string {
  if (actions.length === 0) return speech;
  const said = speech.trim().toLowerCase();
  const total = String(Number(said.match(/(?<![\d.,])(?:(?<!\d)-)?\d+(?:[.,]\d+)*/g)?.at(-1)));
  return actions.includes(said) ? said : (actions.find((action) => action.split(' ').at(-1) === total) ?? said);
}

export function mathsTeam<T extends Task>(alone: Env<T>, agents: number): Env<T> {
  return new SpeakingTeam(alone, {
    agents,
    posed: (text) => text.replaceAll('\n', ' '),
    heard: (speech) => speech.replace(/\s+/g, ' ').trim().slice(0, MAX_SPEECH),
    answerIn,
  });
}

/** Each thing heard is its last number, after `said`. */
export function teamView(lone: CompactView): CompactView {
  function observation(text: string): string {
    const [problem, ...rest] = text.split('\n');
    const heard = rest.slice(0, -1).map((line) => `said ${lone.observation(line).split(' ').at(-1)}`);
    return [lone.observation(problem), ...heard].join(' ');
  }
  return { ...lone, words: [...lone.words, 'said'], observation };
}
