/** ALFWorld's own text, of which nothing is left out. As in any tokenizer, what recurs is one token. */
import { range } from '../../core/arrays.ts';
import { piecesIn, textView } from '../text-view.ts';
import { RECEPTACLE_NAMES, WORDS } from './compact-view.ts';
import { LAMPS, ROOMS } from './household.ts';
import { HELP, REFUSAL } from './wording.ts';

const PHRASES = [
  ' -= Welcome to TextWorld, ALFRED! =-\n\n',
  'You are in the middle of a room. Looking quickly around you, you see a',
  ' You are in the middle of a room. Looking quickly around you, you see nothing.',
  '.\n\nYour task is to:',
  ...['go to', 'You arrive at', 'You pick up the', 'You turn on the', 'You are facing the', 'This is a'].map(
    (start) => ` ${start}`,
  ),
  ...['open', 'close', 'move', 'clean', 'heat', 'cool'].map((verb) => ` You ${verb} the`),
  ...[' You are carrying: a', ' You are not carrying anything.', " There's nothing special about", ` ${REFUSAL}`],
  ...[
    '. On the',
    '. The',
    ', you see a',
    ', you see nothing.',
    '. Next to it, you see nothing.',
    ', a',
    ', and a',
    ', and',
  ],
  ...[' In it, you see a', ' In it, you see nothing.'],
  ...[
    ' is closed.',
    ' is open. In it, you see a',
    ' is open. In it, you see nothing.',
    ' from the',
    ' to the',
    ' using the',
  ],
  ...HELP.split(/(?=\n)/).map((line, i) => (i === 0 ? ` ${line}` : line)),
];

const MOST_OF_AN_ITEM = 4;
const ITEM_TYPES = new Set([...Object.values(ROOMS).flatMap(({ items }) => Object.keys(items)), ...LAMPS]);
const ITEM_NAMES = [...ITEM_TYPES].flatMap((type) => range(MOST_OF_AN_ITEM).map((i) => `${type} ${i + 1}`));
/**
 * As one token, "take egg 2" gains from the task's "egg" and from the "egg 2" in sight, and wins where both hold. A model
 * that had to write "take" first would have to compare the two, which a tiny one hardly learns.
 */
const TAKES = ITEM_NAMES.map((name) => `take ${name}`);

const SMALL_WORDS = 'a some the at in on it them and put find under with take from to The On normal';

export const wholeView = textView({
  pieces: [
    ...new Set([
      ...PHRASES,
      ...[...WORDS, ...RECEPTACLE_NAMES, ...ITEM_NAMES, ...TAKES].map((word) => ` ${word}`),
      ...piecesIn(SMALL_WORDS),
    ]),
  ],
});
