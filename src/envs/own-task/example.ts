/** What `own-task` holds until a person loads a file: made-up messages to a help desk, and the team for each. */
import type { Question, QuestionSet } from '../questions/set.ts';

const OPENINGS = ['Hello,', 'Hi,', 'Sorry, but', 'Since Monday'];
const TROUBLES = {
  billing: [
    'my card was charged twice',
    'the invoice shows a wrong amount',
    'my refund has not come',
    'the price on my bill went up',
  ],
  delivery: [
    'my parcel has not come',
    'the courier left the box outside',
    'the tracking page shows nothing',
    'my order went to a wrong street',
  ],
  account: [
    'my password does not work',
    'the login page shows an error',
    'my profile has a wrong name',
    'I am locked out',
  ],
};
const CLOSINGS = ['Please help.', 'What can I do?', 'Thank you.', 'It is urgent.', 'Can you check?'];
const HELD_OUT_ONE_IN = 7;

const questions = CLOSINGS.flatMap((closing) =>
  OPENINGS.flatMap((opening) =>
    [0, 1, 2, 3].flatMap((i) =>
      Object.entries(TROUBLES).map(([answer, some]) => ({ prompt: `${opening} ${some[i]}. ${closing}`, answer })),
    ),
  ),
).map((some, i): Question => ({ row: i + 2, kind: 'task', ...some }));

export const EXAMPLE: QuestionSet = {
  source: 'The example',
  notes: [],
  train: questions.filter((_, i) => i % HELD_OUT_ONE_IN !== 0),
  heldOut: questions.filter((_, i) => i % HELD_OUT_ONE_IN === 0),
};
