import type { Player } from './env.ts';
import type { Random } from './random.ts';

/** Where no action is listed, it says back a word that it has read. */
export const randomPlayer =
  (random: Random): Player =>
  ({ text, actions }) =>
    random.pick(actions.length > 0 ? actions : (text.match(/[\p{L}\p{N}]+/gu) ?? ['?']));
