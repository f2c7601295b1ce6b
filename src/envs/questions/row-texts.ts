/** What a model reads and writes of a file's rows, which sets its vocabulary and its context. */
import type { CompactView, RowText } from '../../core/env.ts';
import { textOf, type QuestionSet } from './set.ts';
import { pieceView } from './word-pieces.ts';

export interface RowTexts {
  rows: RowText[];
  view: CompactView;
}

/** `shown` are demonstrations, which are trained on too. */
export function rowTextsOf(set: QuestionSet, shown: readonly RowText[] = []): RowTexts {
  const [train, heldOut] = (['train', 'heldOut'] as const).map((split) =>
    set[split].map((question): RowText => {
      return { source: set.source, row: question.row, split, prompt: textOf(question), reply: question.answer };
    }),
  );
  const learned = [...train, ...shown];
  return {
    rows: [...learned, ...heldOut],
    view: pieceView(
      learned.map(({ prompt }) => prompt),
      learned.map(({ reply }) => reply),
    ),
  };
}
