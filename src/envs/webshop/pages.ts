/** WebShop's pages, in its plain text form: the visible strings, joined by a separator. */
import type { Product } from './catalogue.ts';

export const SEPARATOR = ' [SEP] ';
export const PAGE_SIZE = 10;
export const BUTTONS = { home: 'Back to Search', next: 'Next >', back: '< Prev', buy: 'Buy Now' };
export const TABS = ['Description', 'Features', 'Reviews'] as const;

export interface Results {
  query: string;
  found: Product[];
  /** From 1. */
  number: number;
}

export interface Item {
  from: Results;
  product: Product;
  /** By option name. */
  chosen: ReadonlyMap<string, string>;
}

export type Page =
  { name: 'search' } | ({ name: 'results' } & Results) | ({ name: 'item' | (typeof TABS)[number] | 'done' } & Item);

export const shownResults = ({ found, number }: Results): Product[] =>
  found.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE);

export function tabText(tab: (typeof TABS)[number], product: Product): string[] {
  return { Description: [product.description], Features: product.features, Reviews: [] }[tab];
}

/** Each label, and where it leads. */
export function linksOf(page: Page): [label: string, target: Page][] {
  if (page.name === 'search' || page.name === 'done') return [];
  const home: [string, Page] = [BUTTONS.home, { name: 'search' }];
  if (page.name === 'results') {
    const turns = { [BUTTONS.back]: page.number - 1, [BUTTONS.next]: page.number + 1 };
    return [
      home,
      ...Object.entries(turns)
        .filter(([, number]) => shownResults({ ...page, number }).length > 0 && number > 0)
        .map(([label, number]): [string, Page] => [label, { ...page, number }]),
      ...shownResults(page).map((product): [string, Page] => [
        product.id,
        { name: 'item', from: page, product, chosen: new Map() },
      ]),
    ];
  }
  if (page.name !== 'item') return [home, [BUTTONS.back, { ...page, name: 'item' }]];
  return [
    home,
    [BUTTONS.back, { ...page.from, name: 'results' }],
    ...TABS.map((tab): [string, Page] => [tab, { ...page, name: tab }]),
    [BUTTONS.buy, { ...page, name: 'done' }],
    ...page.product.options.flatMap(([option, values]) =>
      values.map((value): [string, Page] => [value, { ...page, chosen: new Map(page.chosen).set(option, value) }]),
    ),
  ];
}

function stringsOf(page: Exclude<Page, { name: 'search' }>): string[] {
  if (page.name === 'results') {
    const turns = linksOf(page).flatMap(([label, { name }]) => (name === 'results' ? label : []));
    const rows = shownResults(page).flatMap(({ id, title, priceTag }) => [id, title, priceTag]);
    return [`Page ${page.number} (Total results: ${page.found.length})`, ...turns, ...rows];
  }
  const { options, title, priceTag } = page.product;
  if (page.name === 'item' || page.name === 'done') {
    return [BUTTONS.back, ...options.flat(2), title, `Price: ${priceTag}`, 'Rating: N.A.', ...TABS, BUTTONS.buy];
  }
  return [BUTTONS.back, ...tabText(page.name, page.product)];
}

export function pageText(page: Page, instruction: string, reward: number): string {
  const strings =
    page.name === 'search'
      ? ['WebShop', 'Instruction:', instruction, 'Search']
      : page.name === 'done'
        ? ['Thank you for shopping with us!', 'Your score (min 0.0, max 1.0)', String(Number(reward.toFixed(4)))]
        : ['Instruction:', instruction, BUTTONS.home, ...stringsOf(page)];
  return strings.filter(Boolean).join(SEPARATOR);
}

/** A page as its text gives it, for those who have nothing else. */
interface Reading {
  instruction: string;
  /** What follows the instruction and the buttons above. */
  strings: string[];
  rows?: { id: string; title: string; price: number }[];
  item?: { title: string; price: number; options: string[] };
}

const lowestPrice = (tag: string): number => Number(/[\d.]+/.exec(tag));

export function readPage(text: string): Reading {
  const all = text.split(SEPARATOR);
  const at = all.indexOf('Instruction:') + 1;
  const instruction = at ? all[at] : '';
  const strings =
    at === 1 ? all.slice(2).filter((some) => ![BUTTONS.home, BUTTONS.back, BUTTONS.next].includes(some)) : [];
  if (/^Page \d+ \(Total/.test(strings[0])) {
    const rows = [];
    for (let i = 1; i < strings.length; i += 3) {
      rows.push({ id: strings[i], title: strings[i + 1], price: lowestPrice(strings[i + 2]) });
    }
    return { instruction, strings, rows };
  }
  if (strings.at(-1) !== BUTTONS.buy) return { instruction, strings };
  const [title, tag] = strings.slice(-7);
  return { instruction, strings, item: { title, price: lowestPrice(tag), options: strings.slice(0, -7) } };
}

export const click = (label: string): string => `click[${label.toLowerCase()}]`;
