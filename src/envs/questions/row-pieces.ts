/** A file's rows for a tiny model whose tokenizer.json does all of the preprocessing. */
import { rollup } from 'd3-array';
import type { CompactView } from '../../core/env.ts';
import { folded, JOINER, withJoins, withoutJoins } from '../../core/joins.ts';
import { UNSPACED, wordsOf } from '../../core/words.ts';

const MAX_WORDS = 4000;
/** A word that fewer rows hold is cut into parts, so that training teaches the parts that an unseen word will have. */
const FEWEST_ROWS = 2;
const MAX_PARTS = 300;
const PART_LENGTHS = [2, 3, 4];
const IDEOGRAPH = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]`;
/** A character that is as good as a word, other text without spaces, a word, a digit, or a few marks. */
const PIECE = new RegExp(
  String.raw`${IDEOGRAPH}|[${UNSPACED}]+| ?(?:(?:(?![${UNSPACED}])[\p{L}\p{M}]){1,24}|\p{N}|[^\s\p{L}\p{M}\p{N}]{1,4})`,
  'gu',
);
const UNSPACED_RUN = new RegExp(`^[${UNSPACED}]{3}`, 'u');
const DIGITS = [...'0123456789'].map((digit) => ` ${digit}`);

const piecesOf = (text: string): string[] =>
  (` ${text}`.match(PIECE) ?? []).flatMap((piece) => (UNSPACED_RUN.test(piece) ? wordsOf(piece) : piece));

/** With their counts. */
function commonest(items: readonly string[], worth = (_: string): number => 1): [string, number][] {
  const counts = rollup(
    items,
    ({ length }) => length,
    (item) => item,
  );
  return [...counts].sort(([a, some], [b, others]) => others * worth(b) - some * worth(a));
}

function partsOf(word: string): string[] {
  const letters = [...word];
  return PART_LENGTHS.flatMap((length) =>
    letters.slice(length - 1).map((_, i) => letters.slice(i, i + length).join('')),
  );
}

/** Each row is given as its texts. A letter outside ASCII is a piece too, or it would take several bytes. */
function vocabularyOf(rows: readonly (readonly string[])[], labels: readonly string[]): string[] {
  const counted = commonest(rows.flatMap((texts) => [...new Set(texts.flatMap(piecesOf))]));
  const all = counted.slice(0, 10 * MAX_WORDS).map(([piece]) => piece);
  const words = counted.flatMap(([piece, count]) => (count >= FEWEST_ROWS ? piece : []));
  const parts = commonest(
    all.filter((piece) => /^ ?[\p{L}\p{M}]+$/u.test(piece)).flatMap(partsOf),
    (part) => part.length,
  );
  const letters = commonest(all.flatMap((piece) => piece.match(/[^ -~]/gu) ?? []));
  return [
    ...new Set([
      JOINER,
      ...DIGITS,
      ...labels.map((label) => ` ${withJoins(label)}`),
      ...words.slice(0, MAX_WORDS),
      ...[...parts.slice(0, MAX_PARTS), ...letters.slice(0, MAX_WORDS)].map(([piece]) => piece),
    ]),
  ];
}

/** For a model that has its vocabulary already. */
export function standaloneView(lowercase: boolean): CompactView {
  return {
    words: [],
    inPieces: true,
    standalone: { lowercase },
    observation: (text) => withJoins(lowercase ? folded(text) : text),
    actions: (actions) => actions.map(withJoins),
    spell: withoutJoins,
  };
}

/** From training rows alone. A label is one token. A model that answers in labels copies nothing, so it reads in lower case. */
export function rowView(rows: readonly { prompt: string; reply: string }[], labels: readonly string[]): CompactView {
  const view = standaloneView(labels.length > 0);
  const textsOf = ({ prompt, reply }: (typeof rows)[number]): string[] =>
    labels.length > 0 ? [view.observation(prompt)] : [view.observation(prompt), withJoins(reply)];
  let words: string[] | undefined;
  return {
    ...view,
    // Only a new model asks for them.
    get words() {
      return (words ??= vocabularyOf(rows.map(textsOf), labels));
    },
  };
}
