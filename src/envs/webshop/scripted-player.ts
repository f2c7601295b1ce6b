/** Searches for the instruction's words, and opens results until one has every word that it asks for. */
import type { Player } from '../../core/env.ts';
import { playerOf, type Script, type Seen } from '../script.ts';
import { BUTTONS, click, readPage } from './pages.ts';
import { contentWords, readInstruction } from './words.ts';

/** After this many it buys what it has before it, so that a hard search still earns something. */
const PATIENCE = 3;

function* shop(seen: Seen): Script {
  const { words, limit = Infinity } = readInstruction(readPage(seen.text).instruction);
  const missingFrom = (text: string): string[] => words.filter((word) => !contentWords(text).includes(word));
  yield seen.actions.toSorted((a, b) => b.length - a.length)[0];

  const flaws = ({ title, price }: { title: string; price: number }): number =>
    missingFrom(title).length + (price > limit ? words.length : 0);
  const likeliest = (readPage(seen.text).rows ?? []).sort((a, b) => flaws(a) - flaws(b)).slice(0, PATIENCE);
  for (const row of likeliest) {
    yield click(row.id);
    const wanted = readPage(seen.text).item!.options.filter((label) => {
      const own = contentWords(label);
      return seen.actions.includes(click(label)) && own.length > 0 && own.every((word) => words.includes(word));
    });
    let known = [row.title, ...wanted].join(' ');
    if (missingFrom(known).length > 0 && row !== likeliest.at(-1)) {
      yield click('Features');
      known += ` ${readPage(seen.text).strings.join(' ')}`;
      yield click(BUTTONS.back);
      if (missingFrom(known).length > 0) {
        yield click(BUTTONS.back);
        continue;
      }
    }
    yield* wanted.slice(0, 4).map(click);
    yield click(BUTTONS.buy);
  }
}

export const scriptedPlayer = (): Player => playerOf(shop, click(BUTTONS.buy));
