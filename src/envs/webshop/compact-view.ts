/** A result goes by its place on the page, and a price by the next multiple of 10, as every limit is one. */
import { groupBy, range } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { cachedFor, memoised } from '../../core/memo.ts';
import type { Catalogue } from './catalogue.ts';
import { GENERATED_WORDS, generatedCatalogue } from './generated.ts';
import { BUTTONS, click, PAGE_SIZE, readPage, TABS } from './pages.ts';
import { contentWords, readInstruction } from './words.ts';

const MAX_WORDS = 3000;
const WORDS_OF_A_TITLE = 6;
const WORDS_OF_A_PAGE = 40;
const TOP_PRICE = 150;

const BUTTON_WORDS = new Map([
  ...Object.entries(BUTTONS).map(([word, label]): [string, string] => [click(label), word]),
  ...TABS.map((tab): [string, string] => [click(tab), tab.toLowerCase()]),
]);

const place = (i: number): string => `#${i + 1}`;
const priceWord = (price: number): string => `$${Math.min(TOP_PRICE, 10 * Math.ceil(price / 10))}`;

function commonestWords({ products }: Catalogue): string[] {
  const texts = products.flatMap(({ title, options, requests }) => [
    title,
    ...options.flat(2),
    ...requests.map(({ text }) => text),
  ]);
  const alike = [...groupBy(texts.flatMap(contentWords), (word) => word).values()];
  return alike
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_WORDS)
    .map(([word]) => word);
}

export const compactViewOf = cachedFor((catalogue: Catalogue): CompactView => {
  const known = new Set(catalogue === generatedCatalogue() ? GENERATED_WORDS : commonestWords(catalogue));
  const ids = new Set(catalogue.products.map(({ id }) => click(id)));
  const kept = (text: string, most: number): string[] =>
    contentWords(text)
      .filter((word) => known.has(word))
      .slice(0, most);

  function shorten(text: string): string[] {
    const { instruction, strings, rows, item } = readPage(text);
    if (rows) {
      return rows.flatMap(({ title, price }, i) => [place(i), ...kept(title, WORDS_OF_A_TITLE), priceWord(price)]);
    }
    // Its options are left to the admissible actions.
    if (item) return [...kept(item.title, WORDS_OF_A_TITLE), priceWord(item.price)];
    if (!text.startsWith('WebShop')) return kept(strings.join(' '), WORDS_OF_A_PAGE);
    const { words, limit } = readInstruction(instruction);
    return [...kept(words.join(' '), WORDS_OF_A_PAGE), ...(limit ? [priceWord(limit)] : [])];
  }

  function actions(commands: readonly string[]): string[] {
    let results = 0;
    return commands.map((command) =>
      ids.has(command) ? place(results++) : (BUTTON_WORDS.get(command) ?? command.slice(command.indexOf('[') + 1, -1)),
    );
  }

  const prices = range(TOP_PRICE / 10 + 1).map((i) => priceWord(10 * i));
  return {
    words: [...new Set([...BUTTON_WORDS.values(), ...range(PAGE_SIZE).map(place), ...prices, ...known])],
    observation: memoised((text) => shorten(text).join(' ')),
    actions,
  };
});
