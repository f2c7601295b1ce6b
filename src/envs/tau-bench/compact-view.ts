/** An order goes by its id's last digit, and other ids and amounts are deleted. Calls that look alike are numbered. */
import { groupBy, range } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { memoised } from '../../core/memo.ts';
import { SERVED } from './generated-airline.ts';
import { COLOURS, PRODUCTS, STATUSES } from './generated-retail.ts';
import { factsIn, PHRASES } from './notes.ts';
import { RECORD_ID } from './people.ts';

const KEPT = new Set([
  ...PRODUCTS,
  ...COLOURS,
  ...STATUSES,
  ...SERVED.map((code) => code.toLowerCase()),
  ...'credit gift paypal needed mistake basic economy business keep color pay elsewhere status cancel bag upgrade'.split(
    ' ',
  ),
  ...'email id address yes follow error cancelled requested modified'.split(' '),
]);

/** By what a tool's name ends or starts with. */
const TOOL_WORDS = Object.entries({
  find: /^find/,
  user: /^get_user/,
  product: /^get_product/,
  read: /^get_/,
  cancel: /^cancel/,
  return: /^return/,
  exchange: /^exchange/,
  modify: /items$/,
  pay: /payment$/,
  address: /address$/,
  bag: /baggages$/,
  cabin: /flights$/,
  transfer: /^transfer/,
});

const kept = (text: string): string[] =>
  [...new Set(text.toLowerCase().match(/[a-z]+/g))].filter((word) => KEPT.has(word));

const lastDigit = (text: string): string[] => RECORD_ID.exec(text)?.slice(1) ?? [];

function shorten(text: string): string[] {
  const { user, order, product, reservation } = factsIn(text);
  if (order) return kept([...order.items.map(({ name }) => name), order.status].join(' '));
  if (!reservation) return user ? ['user'] : product ? ['product'] : [...lastDigit(text), ...kept(text)];
  const { destination, cabin, insurance, status } = reservation;
  return [...kept(`${destination} ${cabin} ${status}`), ...(insurance === 'yes' ? ['insurance'] : [])];
}

const shortAction = memoised((action): string => {
  const [, tool, given] = /^(\w+)\((.*)/.exec(action) ?? [];
  if (!tool) return Object.entries(PHRASES).find(([, phrase]) => phrase === action)?.[0] ?? kept(action).join(' ');
  const values = given.match(/"[^"]*"/g) ?? [];
  const [word] = TOOL_WORDS.find(([, pattern]) => pattern.test(tool))!;
  return [word, ...(word === 'read' ? lastDigit(given) : kept(values.join(' ')))].join(' ');
});

function actions(listed: readonly string[]): string[] {
  const short = listed.map(shortAction);
  const alike = groupBy(short.keys(), (i) => short[i]);
  return short.map((form, i) => {
    const all = alike.get(form)!;
    return all.length > 1 ? [form, ...String(all.indexOf(i) + 1)].join(' ') : form;
  });
}

export const compactView: CompactView = {
  words: [
    ...new Set([
      ...KEPT,
      ...TOOL_WORDS.map(([word]) => word),
      ...Object.keys(PHRASES),
      'insurance',
      ...range(10).map(String),
    ]),
  ],
  observation: memoised((text) => shorten(text).join(' ')),
  actions,
};
