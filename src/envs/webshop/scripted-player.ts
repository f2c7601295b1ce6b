/** Searches for the instruction's words, opens the likeliest results, and buys the one that has the most of them. */
import type { Player } from '../../core/env.ts';
import { playerOf, type Script, type Seen } from '../script.ts';
import { BUTTONS, click, readPage } from './pages.ts';
import { contentWords, readInstruction } from './words.ts';

/** The step limit leaves room to look at this many, and then to buy one. */
const LOOKS = 2;

type Result = NonNullable<ReturnType<typeof readPage>['rows']>[number];

/** The options on the item's page that the instruction names. */
function wantedOptions(seen: Seen, words: readonly string[]): string[] {
  return readPage(seen.text).item!.options.filter((label) => {
    const own = contentWords(label);
    return seen.actions.includes(click(label)) && own.length > 0 && own.every((word) => words.includes(word));
  });
}

/** Whether the instruction names more kinds of option, such as "size", than the item's page has fitting values. */
function lacksOption(seen: Seen, words: readonly string[]): boolean {
  const { instruction, item } = readPage(seen.text);
  const kinds = item!.options.filter((label) => !seen.actions.includes(click(label)) && instruction.includes(label));
  return wantedOptions(seen, words).length < kinds.length;
}

function* buy(seen: Seen, words: readonly string[]): Script {
  yield* wantedOptions(seen, words).slice(0, 4).map(click);
  yield click(BUTTONS.buy);
}

function* shop(seen: Seen): Script {
  const { words, limit = Infinity } = readInstruction(readPage(seen.text).instruction);
  const missingFrom = (text: string): string[] => words.filter((word) => !contentWords(text).includes(word));
  const flaws = (text: string, { price }: Result): number =>
    missingFrom(text).length + (price > limit ? words.length : 0);
  yield seen.actions.toSorted((a, b) => b.length - a.length)[0];

  const results = (readPage(seen.text).rows ?? []).sort((a, b) => flaws(a.title, a) - flaws(b.title, b));
  // An instruction also has words that no product shows, such as the name of its department.
  const inNoTitle = missingFrom(results.map(({ title }) => title).join(' '));
  const opened: { result: Result; options: string; flaws: number }[] = [];
  for (const result of results.slice(0, LOOKS)) {
    yield click(result.id);
    const options = wantedOptions(seen, words).join(' ');
    const shown = `${result.title} ${options}`;
    if (missingFrom(shown).length === 0 || results.length === 1) return yield* buy(seen, words);
    const isUnfit = lacksOption(seen, words);

    yield click('Features');
    const known = `${shown} ${readPage(seen.text).strings.join(' ')}`;
    yield click(BUTTONS.back);
    const missing = missingFrom(known);
    const isExplained = !isUnfit && missing.every((word) => inNoTitle.includes(word));
    if (missing.length === 0 || (isExplained && missing.length < missingFrom(shown).length)) {
      return yield* buy(seen, words);
    }
    opened.push({ result, options, flaws: flaws(known, result) + (isUnfit ? words.length : 0) });
    yield click(BUTTONS.back);
  }

  const [best] = opened.toSorted((a, b) => a.flaws - b.flaws);
  if (!best) return;
  // The next result may offer the same options, and its features may have one more of the words.
  const next = results.at(LOOKS);
  const hope = next ? flaws([next.title, ...opened.map(({ options }) => options)].join(' '), next) - 1 : Infinity;
  yield click((next && hope < best.flaws ? next : best.result).id);
  yield* buy(seen, words);
}

export const scriptedPlayer = (): Player => playerOf(shop, click(BUTTONS.buy));
