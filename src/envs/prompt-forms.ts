/** How a trained model is shown a new prompt, without the environment that trained it. */
import type { Asking, CompactView } from '../core/env.ts';
import { standaloneView } from './questions/row-pieces.ts';
import { pieceView } from './questions/word-pieces.ts';

export const quotedWord = (text: string): string => /"(.*)"/.exec(text)?.[1] ?? '';

export const numbersIn = (text: string): string => (text.match(/\d+/g) ?? []).join(' ');

const shortenedBy = (observation: CompactView['observation']): CompactView => ({
  words: [],
  observation,
  actions: (actions) => [...actions],
});

/** For a tiny model. */
export const PROMPT_VIEWS: Record<Asking['form'], CompactView> = {
  pieces: standaloneView(false),
  lowercase: standaloneView(true),
  words: pieceView([], []),
  sorting: shortenedBy(quotedWord),
  sums: shortenedBy(numbersIn),
};

/** A bare word or sum is put in the sentence that training put it in. */
export function inTrainedForm(form: Asking['form'] | undefined, text: string): string {
  if (form === 'sorting' && !text.includes('"')) return `Sort the word "${text}".`;
  return form === 'sums' && /^\d[\d\s+]*$/.test(text) ? `What is ${text.match(/\d+/g)!.join(' + ')}?` : text;
}
