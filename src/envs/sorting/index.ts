/** Name the kind of a word. Held-out words never occur in training, so only a model that knows the language can win. */
import { z } from 'zod';
import type { Environment, Split, Task } from '../../core/env.ts';
import { deriveSeed } from '../../core/random.ts';
import { OneStepEnv, plainView } from '../one-step.ts';
import { quotedWord } from '../prompt-forms.ts';

/** Model-labelled: a language model chose and sorted these words. Stored runs depend on them and on their order. */
const LISTS = {
  animal:
    'dog cat horse cow sheep goat pig rabbit tiger lion bear wolf fox deer monkey zebra giraffe elephant mouse ' +
    'squirrel eagle owl sparrow parrot shark whale dolphin frog snake turtle beetle spider',
  food:
    'bread cheese butter rice pasta soup pizza sausage bacon omelette pancake biscuit cake honey yogurt ' +
    'sandwich salad noodles porridge burger pudding chocolate cereal steak pie toast jam muffin waffle stew ' +
    'dumpling pretzel',
  clothing:
    'shirt coat jacket dress skirt sweater scarf glove sock hat cap boot sandal blouse vest apron raincoat ' +
    'cardigan jeans trousers shorts mitten slipper gown robe uniform hoodie tuxedo pajamas bikini kimono ' +
    'poncho',
  vehicle:
    'car bus truck train tram bicycle motorcycle scooter van taxi tractor ambulance boat ship ferry yacht ' +
    'canoe submarine airplane helicopter glider jeep limousine wagon sled kayak locomotive bulldozer minivan ' +
    'moped trolley rickshaw',
  tool:
    'hammer saw drill wrench screwdriver pliers chisel shovel rake axe spade hoe crowbar mallet trowel ' +
    'scissors clamp sandpaper pickaxe sickle shears hatchet tweezers spanner hacksaw pitchfork scraper vise ' +
    'awl tongs ladder paintbrush',
  place:
    'school hospital library museum airport harbor village city beach forest desert island valley castle ' +
    'church market park stadium farm factory hotel prison theater zoo canyon meadow palace temple cafe office ' +
    'campus suburb',
};

export const WORDS = Object.entries(LISTS).flatMap(([kind, list]) => list.split(' ').map((word) => ({ kind, word })));

export const KINDS = Object.keys(LISTS);

const settings = z.strictObject({ name: z.literal('sorting') });

interface Card extends Task {
  word: string;
}

const HELD_OUT_ONE_IN = 4;
const POOLS: Record<Split, Card[]> = {
  train: WORDS.filter((_, i) => i % HELD_OUT_ONE_IN !== 0),
  heldOut: WORDS.filter((_, i) => i % HELD_OUT_ONE_IN === 0),
};

/** Evaluation takes the kinds in turn, so that a short one still has them all. */
function task(split: Split, seed: number): Card {
  if (split === 'train') return POOLS.train[deriveSeed('sorting', seed) % POOLS.train.length];
  const ofKind = POOLS.heldOut.filter(({ kind }) => kind === KINDS[seed % KINDS.length]);
  return ofKind[Math.floor(seed / KINDS.length) % ofKind.length];
}

export const sorting: Environment<z.infer<typeof settings>, Card> = {
  name: 'sorting',
  settings,
  task: (_, split, seed) => task(split, seed),
  briefing: () => `Sort each word as one of: ${KINDS.join(', ')}.`,
  create: () =>
    new OneStepEnv<Card>({
      actions: KINDS,
      weights: [1],
      prompt: ({ word }) => `Sort the word "${word}".`,
      judge({ kind }, choice) {
        const success = KINDS[choice] === kind;
        const text = success ? 'That is right.' : `That is wrong. The right answer is "${kind}".`;
        return { text, rewards: [Number(success)], success };
      },
    }),
  // It knows the words, as a person does.
  scriptedPlayer:
    () =>
    ({ text }) =>
      WORDS.find(({ word }) => word === quotedWord(text))!.kind,
  asking: () => ({ form: 'sorting', choices: KINDS, preface: '' }),
  view: () => ({ ...plainView([...KINDS, ...WORDS.map(({ word }) => word)]), observation: quotedWord }),
};
